//! The checks of `burn-spline`. Each runs on every device that this build has, under the name
//! `device::topic::check`. They are a library so that the GPU pack can carry them.

mod checks;
mod support;

use std::ffi::OsString;
use std::process::ExitCode;

use graph_classification::device::DeviceName;
use libtest_mimic::{Arguments, Trial};

/// Runs the checks that `arguments` select, as `cargo test` would, on `only` or on all devices.
pub fn main(arguments: impl IntoIterator<Item = OsString>, only: Option<DeviceName>) -> ExitCode {
    let mut arguments = Arguments::from_iter(arguments);
    let targets = support::Target::all(only);
    if targets.iter().any(|target| target.is_gpu()) {
        // What a GPU launches is watched, and its tiling forced, for the whole process.
        arguments.test_threads = Some(1);
    }
    let trials = targets.into_iter().flat_map(|target| {
        checks::all(target).into_iter().map(move |(name, check)| {
            Trial::test(format!("{}::{name}", target.name()), move || {
                let on = target.open();
                check(&on);
                // What a check left unread would be fused into the next one's first kernel.
                Ok(on.device.sync()?)
            })
        })
    });
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

/// The trainer's checks start this same binary, which then has to be the trainer. Call this first.
pub fn act_as_trainer_if_asked() -> Option<ExitCode> {
    std::env::var_os(support::AS_TRAINER)
        .map(|_| graph_classification::cli::main(std::env::args_os()))
}
