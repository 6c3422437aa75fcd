//! A file that gives each graph's part in a split.

use std::path::Path;

use burn_spline::Error;

use super::text::{Line, Text};

/// What a graph is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// `train` or `training`.
    Train,
    /// `validation`, `valid` or `val`.
    Validation,
    /// `test` or `testing`.
    Test,
}

/// Reads a line for each of `graphs`, with the name of its [`Part`] in any case.
pub fn read_split(path: impl AsRef<Path>, graphs: usize) -> Result<Vec<Part>, Error> {
    let text = Text::read(path.as_ref())?;
    let part = |line: Line<'_>| match line.text.to_ascii_lowercase().as_str() {
        "train" | "training" => Ok(Part::Train),
        "validation" | "valid" | "val" => Ok(Part::Validation),
        "test" | "testing" => Ok(Part::Test),
        _ => Err(line.unexpected(line.text, "train, validation or test")),
    };
    let parts = text.lines().map(part).collect::<Result<Vec<_>, _>>()?;
    text.check_rows(parts.len(), graphs, "graphs").map(|()| parts)
}
