//! The command line.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Inspect, Predict, Train};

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
    finish(match Command::parse_from(arguments) {
        Command::Train(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Inspect(command) => command.run(),
    })
}

/// The status for `result`, after one line for any error.
pub fn finish(result: anyhow::Result<()>) -> ExitCode {
    result.map_or_else(
        |error| {
            crate::progress::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
