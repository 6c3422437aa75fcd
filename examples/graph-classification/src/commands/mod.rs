//! One file for each command.

mod inspect;
mod predict;
mod train;

use std::fmt::Display;
use std::io::Write;

use anyhow::{Context, Result};
pub use inspect::Inspect;
pub use predict::Predict;
use serde::Serialize;
pub use train::Train;

fn print(result: &(impl Display + Serialize), json: bool) -> Result<()> {
    let text = if json { serde_json::to_string(result)? } else { result.to_string() };
    writeln!(std::io::stdout(), "{text}").context("cannot write the result")
}
