//! The trainer on each device.

use clap::ValueEnum;
use graph_classification::device::DeviceName;

use crate::support::*;

checks![learns_in_one_epoch, the_grid_network_learns_and_predicts, needs_a_device_that_is_there];

fn learns_in_one_epoch(on: &On) {
    let [report, progress] =
        Desk::new().run(&format!("train --epochs 1 --seed 1 --json --device {}", on.target.name()));
    assert!(progress.contains("epoch 1/1: loss"), "{progress}");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    // Guessing would score 0.1.
    assert!((0.3..=1.0).contains(&report["test_accuracy"].as_f64().unwrap()), "{report}");
    assert!(report["seconds_per_epoch"].as_f64().unwrap() > 0.0);
}

/// On images of 5 × 6 that are inked above in class 4 and below in class 9.
fn the_grid_network_learns_and_predicts(on: &On) {
    let (desk, device) = (Desk::new(), on.target.name());
    for (part, count) in [("train", 40_u8), ("t10k", 4)] {
        let pixels = (0..count).flat_map(|image| {
            (0..30).map(move |pixel| if pixel / 15 == image % 2 { 200 + image } else { pixel })
        });
        desk.write(
            &format!("images/raw/{part}-images-idx3-ubyte"),
            [0, 0, 8, 3, 0, 0, 0, count, 0, 0, 0, 5, 0, 0, 0, 6]
                .into_iter()
                .chain(pixels)
                .collect::<Vec<_>>(),
        );
        let labels = (0..count).map(|image| 4 + image % 2 * 5);
        desk.write(
            &format!("images/raw/{part}-labels.idx1-ubyte"),
            [0, 0, 8, 1, 0, 0, 0, count].into_iter().chain(labels).collect::<Vec<_>>(),
        );
    }
    let [report, progress] = desk.run(&format!(
        "train images --widths 4,4 --epochs 2 --batch-size 8 --out run --device {device}"
    ));
    assert!(
        progress.contains("40 to train on, 0 to validate, 4 to test")
            && progress.contains("network: Mnist"),
        "{progress}"
    );
    assert!(report.starts_with("test accuracy 100.00%"), "{report}");

    desk.remove("images/raw/t10k-labels.idx1-ubyte");
    desk.assert_refused("inspect images", "t10k-labels-idx1-ubyte is missing");
    desk.remove("images/raw/train-labels.idx1-ubyte");
    let [csv, _] = desk.run(&format!("predict run images --device {device}"));
    assert!(
        csv.lines().skip(1).map(|line| line.split(',').nth(1).unwrap()).eq(["4", "9"].repeat(22)),
        "{csv}"
    );
    desk.assert_refused(
        &format!("predict run digits --device {device}"),
        "its images are [8, 8], but the model takes [5, 6]",
    );
}

fn needs_a_device_that_is_there(on: &On) {
    let (desk, device) = (Desk::new(), on.target.name());
    for absent in DeviceName::value_variants().iter().filter(|name| name.constructor().is_none()) {
        desk.assert_refused(
            &format!("train --device {}", absent.name()),
            &format!("--features {}", absent.name()),
        );
    }
    if on.target.is_gpu() {
        desk.assert_refused(&format!("train --device {device} --workers 64"), "needs as many GPUs");
    }
    if on.target.is_gpu() && cfg!(target_os = "linux") {
        let mut command = desk.command(&format!("train data --device {device}"));
        command.envs([
            ("VK_DRIVER_FILES", "absent"),
            ("VK_ICD_FILENAMES", "absent"),
            ("__EGL_VENDOR_LIBRARY_FILENAMES", "absent"),
            ("CUDA_VISIBLE_DEVICES", ""),
        ]);
        assert_one_line(command, "no working");
    }
}
