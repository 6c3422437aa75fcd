//! Predictions as CSV.

use std::io::Write;

use anyhow::Result;

use crate::scores::Scores;

/// Graphs are counted from 1, as in a TU set's files.
pub fn write_predictions(out: impl Write, scores: &Scores, classes: &[String]) -> Result<()> {
    let (mut csv, classes) = (
        csv::Writer::from_writer(out),
        classes.iter().map(|name| as_text(name)).collect::<Vec<_>>(),
    );
    csv.write_record(["graph", "class", "probability"])?;
    for (score, graph) in scores.0.iter().zip(1_usize..) {
        csv.serialize((graph, &classes[score.chosen], score.probability))?;
    }
    Ok(csv.flush()?)
}

/// An apostrophe keeps a spreadsheet from taking a name for a formula.
fn as_text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@'])
        && !name.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{name}") } else { name.to_owned() }
}
