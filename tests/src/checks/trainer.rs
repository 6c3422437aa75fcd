//! The trainer, as a process.

use std::process::{Command, Output};

use clap::ValueEnum;
use graph_classification::data::Dataset;
use graph_classification::device::DeviceName;

use crate::support::*;

checks![learns_in_one_epoch, has_pygs_graphs_and_split, ends_bad_input_with_one_line];

/// Set in the environment, this makes the test binary act as the trainer.
pub const AS_TRAINER: &str = "BURN_SPLINE_TESTS_AS_TRAINER";

fn train(arguments: &[&str], environment: &[(&str, &str)]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .env(AS_TRAINER, "1")
        .envs(environment.iter().copied())
        .arg("train")
        .args(arguments)
        .current_dir(&folder)
        .output()
        .unwrap()
}

fn learns_in_one_epoch(on: &On) {
    let output =
        train(&["--epochs", "1", "--seed", "1", "--json", "--device", &on.target.name()], &[]);
    let progress = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && progress.contains("epoch 1/1: loss"), "{progress}");
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    // Guessing would score 0.1.
    assert!((0.3..=1.0).contains(&report["test_accuracy"].as_f64().unwrap()), "{report}");
    assert!(report["seconds_per_epoch"].as_f64().unwrap() > 0.0);
}

/// The counts are those of `benches/peers/pyg_classifier.py`.
fn has_pygs_graphs_and_split(_: &On) {
    let Dataset { train, test, classes } = Dataset::open("digits").unwrap();
    let counts = [train, test].map(|part| {
        let sum = |count: fn(&burn_spline_graph::Graph) -> usize| {
            part.iter().map(|graph| count(graph)).sum::<usize>()
        };
        [part.len(), sum(|graph| graph.features().len()), sum(|graph| graph.edges().len())]
    });
    assert_eq!((counts, classes), ([[1437, 46894, 255220], [360, 11842, 64564]], 10));
}

fn ends_bad_input_with_one_line(on: &On) {
    let check = |arguments: &[&str], environment: &[(&str, &str)], words: &str| {
        let output = train(arguments, environment);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (output.status.code(), output.stdout.len(), message.lines().count()),
            (Some(1), 0, 1),
            "{message}"
        );
        assert!(message.contains(words), "{message}");
    };
    check(&["letters"], &[], "unknown data set \"letters\"");
    for absent in DeviceName::value_variants().iter().filter(|name| name.constructor().is_none()) {
        check(&["--device", &absent.name()], &[], &format!("--features {}", absent.name()));
    }
    if on.target.is_gpu() && cfg!(target_os = "linux") {
        let hidden = [
            ("VK_DRIVER_FILES", "absent"),
            ("VK_ICD_FILENAMES", "absent"),
            ("CUDA_VISIBLE_DEVICES", ""),
        ];
        check(&["--device", &on.target.name()], &hidden, "no working");
    }
}
