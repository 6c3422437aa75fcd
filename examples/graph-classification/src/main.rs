//! The `graph-classification` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    graph_classification::cli::main(std::env::args_os())
}
