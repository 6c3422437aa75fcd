//! The command line.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};

use crate::data::Dataset;
use crate::device::DeviceName;
use crate::train::{Settings, train};

/// Trains a SplineConv network to classify graphs.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Trains on a data set, and reports the accuracy on its test part.
    Train(Train),
}

#[derive(Args)]
struct Train {
    /// The data set. `digits` is built in: 1,797 handwritten digits by E. Alpaydin and C. Kaynak
    /// (UCI optical digits, CC BY 4.0).
    #[arg(default_value = "digits")]
    dataset: String,
    #[command(flatten)]
    settings: Settings,
    /// Where to compute.
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
    /// Prints the result as one JSON object. Progress always goes to standard error.
    #[arg(long)]
    json: bool,
}

/// Runs the command line `arguments`, the program's name being the first.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let Command::Train(arguments) = Cli::parse_from(arguments).command;
    match run_train(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            crate::progress::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run_train(arguments: &Train) -> Result<()> {
    let dataset = Dataset::open(&arguments.dataset)?;
    let report = train(dataset, &arguments.settings, &arguments.device.open()?)?;
    let text = if arguments.json { serde_json::to_string(&report)? } else { report.to_string() };
    writeln!(std::io::stdout(), "{text}").context("cannot write the result")
}
