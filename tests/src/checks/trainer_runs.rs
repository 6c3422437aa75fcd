//! The trainer's files, resuming, and several workers.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

checks![
    keeps_a_model_that_predicts,
    never_overwrites_unasked,
    resumes_to_the_same_model,
    cross_validates,
    two_workers_equal_a_doubled_batch,
    refuses_what_a_model_cannot_take,
    opens_format_version_1,
];

fn classes(csv: &str) -> Vec<&str> {
    csv.lines().skip(1).map(|line| line.split(',').nth(1).unwrap()).collect()
}

fn keeps_a_model_that_predicts(_: &On) {
    let desk = Desk::new();
    let report =
        desk.json("train data --widths 8 --epochs 12 --batch-size 8 --validation --out run");
    assert_eq!([&report["test_accuracy"], &report["validation_accuracy"]], [1.0; 2]);
    let metrics = desk.text("run/metrics.csv");
    assert!(
        metrics.starts_with("epoch,loss,accuracy,validation_loss,validation_accuracy,seconds\n1,")
            && metrics.lines().count() == 13
    );
    ["curves", "confusion", "kernels"].iter().for_each(|name| {
        assert!(desk.text(&format!("run/{name}.svg")).trim_end().ends_with("</svg>"))
    });

    desk.remove("data/P_graph_labels.txt");
    let [csv, _] = desk.run("predict run data");
    assert!(
        csv.starts_with("graph,class,probability\n1,7,")
            && classes(&csv) == ["7", "7", "3"].repeat(20),
        "{csv}"
    );
    desk.write(
        "run/model.json",
        desk.text("run/model.json").replace("\"3\"", "\"=1+1\"").replace("\"7\"", "\"-1\""),
    );
    assert_eq!(classes(&desk.run("predict run data")[0])[..3], ["-1", "-1", "'=1+1"]);
}

fn never_overwrites_unasked(_: &On) {
    let desk = Desk::new();
    desk.write("run/notes.txt", "mine");
    desk.run(&format!("train data {SMALL} --out run"));
    let first = desk.read("run/model.safetensors");
    desk.assert_refused("train data --out run", "already holds a run");
    desk.assert_refused("train data --out run --overwrite --degree 0", "degree");
    desk.assert_refused("train data --out run --resume --seed 1", "started with --seed 0");
    desk.assert_refused("train digits --out run --resume", "not the data");
    assert!(desk.read("run/model.safetensors") == first);
    desk.run(&format!("train data {SMALL} --out run --overwrite --seed 1"));
    assert!(desk.read("run/model.safetensors") != first && desk.text("run/notes.txt") == "mine");
}

fn resumes_to_the_same_model(_: &On) {
    let (desk, train) = (
        Desk::new(),
        "train data --widths 8,8 --epochs 40 --batch-size 7 --jitter 0.1 --learning-rate 0.0031",
    );
    desk.run(&format!("{train} --out whole"));
    for stop in ["found", "epoch 2/", "epoch 9/"] {
        let mut child = desk
            .command(&format!("{train} --out parts --resume"))
            .stderr(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        BufReader::new(child.stderr.take().unwrap())
            .lines()
            .find(|line| line.as_ref().unwrap().starts_with(stop));
        child.kill().and(child.wait()).unwrap();
    }
    let [_, progress] = desk.run("train --out parts --resume");
    assert!(
        progress.contains("resuming after epoch") && !progress.contains("epoch 9/"),
        "{progress}"
    );
    assert!(desk.read("parts/model.safetensors") == desk.read("whole/model.safetensors"));
    assert_eq!(desk.text("parts/metrics.csv").lines().count(), 41);
}

fn cross_validates(_: &On) {
    let desk = Desk::new();
    let report = desk.json(&format!("train data {SMALL} --folds 3 --out run"));
    let folds: Vec<_> = report["folds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|fold| fold["test_accuracy"].as_f64().unwrap())
        .collect();
    assert!(
        folds.len() == 3
            && (report["test_accuracy"].as_f64().unwrap() - folds.iter().sum::<f64>() / 3.0).abs()
                < 1e-12
    );
    assert_eq!(classes(&desk.run("predict run/fold-3 data")[0]).len(), 60);
}

/// The last step of an epoch has one graph for two workers, or an odd number.
fn two_workers_equal_a_doubled_batch(on: &On) {
    let desk = Desk::new();
    for (share, optimizer) in [(0.18, "sgd"), (0.25, "adam")] {
        let [one, two] = [(1, 16), (2, 8)].map(|(workers, size)| {
            desk.run(&format!("train data {SMALL} --dropout 0 --test-share {share} --optimizer {optimizer} --workers {workers} --batch-size {size} --out run --overwrite"));
            tensors(&desk.read("run/model.safetensors"), "")
        });
        assert_results(optimizer, &two, &one, tolerance(on.dtype));
    }
}

fn refuses_what_a_model_cannot_take(_: &On) {
    let desk = Desk::new();
    desk.run(&format!("train data {SMALL} --out run"));
    desk.assert_refused("predict run digits", "it has images, but the model takes graphs");
    desk.assert_refused("predict data data", "model.json is missing");
    desk.write("run/checkpoint.safetensors", &desk.read("run/checkpoint.safetensors")[..500]);
    assert!(
        String::from_utf8(desk.command("train --out run --resume").output().unwrap().stderr)
            .unwrap()
            .contains("error: cannot read run/checkpoint")
    );
    desk.write("data/P_node_attributes.txt", "1, 2, 3\n".repeat(180));
    desk.assert_refused("predict run data", "3 columns of node attributes, but the model takes 2");
    desk.write("run/model.json", r#"{"format_version": 2, "unheard_of": []}"#);
    desk.assert_refused("predict run data", "format version 2");
}

/// The fixtures are of a run that was stopped, and of the same run finished. It has one
/// batch and no dropout, so it does not depend on a random generator. They must never be made anew.
fn opens_format_version_1(on: &On) {
    let desk = Desk::new();
    desk.write("data/split.txt", "test\n".repeat(3) + &"train\n".repeat(57));
    for file in ["model.json", "model.safetensors"] {
        desk.write(&format!("finished/{file}"), fixture_bytes(&format!("run-v1/{file}")));
    }
    for file in ["run.json", "checkpoint.safetensors"] {
        desk.write(&format!("stopped/{file}"), fixture_bytes(&format!("run-v1/{file}")));
    }
    assert_eq!(classes(&desk.run("predict finished data")[0]), ["7", "7", "3"].repeat(20));
    assert!(desk.run("train data --out stopped --resume")[1].contains("resuming after epoch"));
    let [ours, right] = ["stopped", "finished"]
        .map(|run| tensors(&desk.read(&format!("{run}/model.safetensors")), ""));
    assert_results("the resumed run", &ours, &right, tolerance(on.dtype));
}
