//! Running a check where no other can disturb what the whole process shares.

use std::process::Command;

use super::On;

const ALONE: &str = "BURN_SPLINE_TESTS_ALONE";

/// Runs `check`, which is called `name`, in a process of its own. On a GPU all checks take turns anyway.
pub fn alone(on: &On, name: &str, check: impl FnOnce()) {
    if on.target.is_gpu() || std::env::var_os(ALONE).is_some() {
        return check();
    }
    // The benchmark binary has the checks under a subcommand.
    let subcommand = std::env::args()
        .skip(1)
        .take(3)
        .filter(|_| std::env::args().nth(1).is_some_and(|first| first == "check"));
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command
        .env(ALONE, "1")
        .args(subcommand)
        .args(["--exact", &format!("{}::{name}", on.target.name())])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}
