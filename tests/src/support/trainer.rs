//! The trainer as a process, and data for it.

use std::fmt::Write;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use super::folder_of;

/// Set in the environment, this makes the test binary act as the trainer.
pub const AS_TRAINER: &str = "BURN_SPLINE_TESTS_AS_TRAINER";
/// Options that make a run take no time.
pub const SMALL: &str = "--widths 8 --epochs 2";

/// A working folder that holds a TU set `data`: 60 short paths, which run across in class 3 and up in class 7.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        let [mut edges, mut graphs, mut labels, mut positions] = [const { String::new() }; 4];
        for node in 1..=180 {
            let (graph, step) = ((node + 2) / 3, (node - 1) % 3);
            let [along, beside] = [
                f64::from(step) + f64::from(node * 37 % 31) / 64.0,
                f64::from(node * 53 % 29) / 64.0,
            ];
            let ([x, y], label) =
                if graph % 3 == 0 { ([along, beside], 3) } else { ([beside, along], 7) };
            writeln!(graphs, "{graph}").and(writeln!(positions, "{x}, {y}")).unwrap();
            if step == 0 {
                writeln!(labels, "{label}")
            } else {
                writeln!(edges, "{0}, {node}\n{node}, {0}", node - 1)
            }
            .unwrap();
        }
        let files = [
            ("A", edges),
            ("graph_indicator", graphs),
            ("graph_labels", labels),
            ("node_attributes", positions),
        ];
        Self(folder_of(files.map(|(part, text)| (format!("data/P_{part}.txt"), text))))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env(AS_TRAINER, "1").args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    /// Standard output and standard error of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let [out, error] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{arguments}: {error}");
        [out, error]
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))[0]).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, arguments: &str, words: &str) {
        assert_one_line(self.command(arguments), words);
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(file)).unwrap()
    }

    pub fn text(&self, file: &str) -> String {
        String::from_utf8(self.read(file)).unwrap()
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.0.path().join(file).parent().unwrap()).unwrap();
        std::fs::write(self.0.path().join(file), content).unwrap();
    }

    pub fn remove(&self, file: &str) {
        std::fs::remove_file(self.0.path().join(file)).unwrap();
    }
}

/// Asserts that `command` fails with nothing but one line that has `words`.
#[track_caller]
pub fn assert_one_line(mut command: Command, words: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        (output.status.code(), output.stdout.len(), message.lines().count()),
        (Some(1), 0, 1),
        "{command:?}: {message}"
    );
    assert!(message.contains(words), "{command:?}: {message}");
}
