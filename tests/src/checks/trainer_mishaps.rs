//! What goes wrong around the trainer. Each ends with a message, and leaves earlier results whole.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::support::*;

checks![
    ctrl_c_leaves_a_run_to_resume,
    a_write_that_fails_keeps_the_last_checkpoint,
    a_closed_pipe_or_a_full_disk_ends_the_output,
    a_diverging_loss_ends_the_run,
    refuses_huge_input_in_little_memory,
];

const LONG: &str = "train data --widths 8 --epochs 60 --out run";

/// The trainer, after the shell's `commands`.
fn under(desk: &Desk, commands: &str, arguments: &str) -> Command {
    let (trainer, mut shell) = (desk.command(arguments), Command::new("sh"));
    shell.args(["-c", &format!("{commands}; exec \"$0\" \"$@\"")]).arg(trainer.get_program());
    shell.args(trainer.get_args()).env(AS_TRAINER, "1").current_dir(&desk.0);
    shell
}

/// The last line on standard error, of a command that must fail without a panic.
fn last_words(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message.lines().last().unwrap().to_owned()
}

/// Presses Ctrl-C after the second epoch, and returns what is then said.
fn interrupt(desk: &Desk) -> String {
    let mut child = desk.command(LONG).stderr(Stdio::piped()).spawn().unwrap();
    let (mut progress, mut rest) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    (&mut progress).lines().find(|line| line.as_ref().unwrap().starts_with("epoch 2/"));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    progress.read_to_string(&mut rest).unwrap();
    assert!(!child.wait().unwrap().success());
    rest
}

fn ctrl_c_leaves_a_run_to_resume(_: &On) {
    let desk = Desk::new();
    assert!(interrupt(&desk).contains("interrupted; a run that has --out goes on with --resume"));
    assert!(desk.run("train --out run --resume")[1].contains("resuming after epoch"));
}

/// A limit on the size of files fails a write halfway, as a full disk does.
fn a_write_that_fails_keeps_the_last_checkpoint(_: &On) {
    let desk = Desk::new();
    interrupt(&desk);
    let checkpoint = desk.read("run/checkpoint.safetensors");
    let message =
        last_words(&mut under(&desk, "trap '' XFSZ; ulimit -f 4", "train --out run --resume"));
    assert!(
        message.contains("checkpoint.safetensors") && message.contains("cannot be written"),
        "{message}"
    );
    assert!(desk.read("run/checkpoint.safetensors") == checkpoint);
    desk.run("train --out run --resume");
}

fn a_closed_pipe_or_a_full_disk_ends_the_output(_: &On) {
    let desk = Desk::new();
    let train = format!("train data {SMALL} --out run --overwrite");
    for arguments in [&train, "predict run data", "inspect data"] {
        let (_, closed) = std::io::pipe().unwrap();
        let full = File::create("/dev/full").unwrap();
        for (out, cause) in [(Stdio::from(closed), "Broken pipe"), (full.into(), "No space left")] {
            let message = last_words(desk.command(arguments).stdout(out));
            assert!(message.contains("cannot write") && message.contains(cause), "{message}");
        }
    }
}

fn a_diverging_loss_ends_the_run(_: &On) {
    let desk = Desk::new();
    let message = last_words(
        &mut desk.command(&format!("{LONG} --optimizer sgd --learning-rate 1 --weight-decay 1e6")),
    );
    assert!(message.contains("try a lower --learning-rate"), "{message}");
    assert!(!desk.0.path().join("run/model.safetensors").exists());
}

fn refuses_huge_input_in_little_memory(_: &On) {
    let desk = Desk::new();
    let refuse = |arguments, words| {
        assert_one_line(
            under(&desk, "ulimit -d 500000; export RAYON_NUM_THREADS=2", arguments),
            words,
        )
    };
    refuse("train data --widths 99999,99999", "over the limit");
    refuse("train data --kernel-size 60000", "kernel");
    desk.write("data/P_A.txt", "1, 2000000000\n");
    refuse("train data", "P_A.txt");
    let header = [[0, 0, 8, 3], [127, 255, 255, 255], [0, 0, 0, 28], [0, 0, 0, 28]];
    desk.write("images/train-images-idx3-ubyte", header.as_flattened());
    desk.write("images/train-labels-idx1-ubyte", [0, 0, 8, 1, 127, 255, 255, 255]);
    refuse("train images", "ubyte");
}
