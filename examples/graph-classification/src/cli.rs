//! The command line.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Parser;
use signal_hook::consts::SIGINT;

use crate::commands::{Inspect, Predict, Train};
use crate::progress::note;

/// Trains SplineConv networks to classify graphs and images.
///
/// A data set is a TUDataset folder, a folder of MNIST's IDX files, or `digits`, which is built in:
/// 1,797 handwritten digits by E. Alpaydin and C. Kaynak (UCI optical digits, CC BY 4.0).
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Trains on a data set, and reports the accuracy on its test part.
    Train(Box<Train>),
    /// Writes the class and its probability for each graph of a data set, as CSV.
    Predict(Predict),
    /// Says what a data set's files hold.
    Inspect(Inspect),
}

/// Runs the command line `arguments`, the program's name being the first.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let command = Command::parse_from(arguments);
    finish(explain_interrupts().and_then(|()| match command {
        Command::Train(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Inspect(command) => command.run(),
    }))
}

/// Files are replaced whole, so Ctrl-C may end the program at any moment.
fn explain_interrupts() -> anyhow::Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, interrupted.clone())?;
    std::thread::spawn(move || {
        while !interrupted.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(20));
        }
        note(format_args!("\ninterrupted; a run that has --out goes on with --resume"));
        signal_hook::low_level::emulate_default_handler(SIGINT)
    });
    Ok(())
}

/// The status for `result`, after one line for any error.
pub fn finish(result: anyhow::Result<()>) -> ExitCode {
    result.map_or_else(
        |error| {
            note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
