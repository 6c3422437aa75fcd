//! Progress on standard error: a line for each epoch and, on a terminal, curves and a bar beneath.

use std::fmt::Arguments;
use std::io::Write;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use textplots::{Chart, Plot, Shape};

use crate::report::Epoch;

/// The size of a chart, in the dots of Braille characters.
const DOTS: [u32; 2] = [110, 24];

/// Writes a line to standard error. Nobody reading it is no reason to stop.
pub(crate) fn note(line: Arguments<'_>) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub(crate) struct Progress {
    /// Its message is for the figures of the current epoch.
    pub bar: ProgressBar,
    epochs: u16,
}

impl Progress {
    pub fn new(epochs: u16) -> Result<Self> {
        let style =
            ProgressStyle::with_template("{prefix}\n{bar:40} {pos}/{len}, {eta} left  {msg}")?;
        Ok(Self {
            bar: ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear),
            epochs,
        })
    }

    /// Shows the last of `history`.
    pub fn end_epoch(&self, history: &[Epoch]) {
        let Some(last) = history.last() else { return };
        self.bar.suspend(|| note(format_args!("epoch {}/{}: {last}", last.epoch, self.epochs)));
        if !self.bar.is_hidden() && history.len() > 1 {
            let (part, accuracy): (_, fn(&Epoch) -> f64) = match last.validation_accuracy {
                Some(_) => {
                    ("validation", |epoch| 100.0 * epoch.validation_accuracy.unwrap_or_default())
                }
                None => ("training", |epoch| 100.0 * epoch.accuracy),
            };
            self.bar.set_prefix(format!(
                "training loss\n{}{part} accuracy, %\n{}",
                self.chart(history, |epoch| epoch.loss),
                self.chart(history, accuracy)
            ));
        }
    }

    fn chart(&self, history: &[Epoch], figure: fn(&Epoch) -> f64) -> String {
        let points: Vec<_> =
            history.iter().map(|epoch| (epoch.epoch as f32, figure(epoch) as f32)).collect();
        let (line, mut chart) =
            (Shape::Lines(&points), Chart::new(DOTS[0], DOTS[1], 1.0, self.epochs.into()));
        let chart = chart.lineplot(&line);
        chart.figures();
        chart.to_string()
    }
}
