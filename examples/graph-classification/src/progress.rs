//! Progress on standard error: a line for each epoch and, on a terminal, a bar beneath them.

use std::fmt::Arguments;
use std::io::Write;

use burn::train::logger::{EvaluationProgressLogger, TrainingProgressLogger};
use burn::train::metric::MetricDefinition;
use burn::train::renderer::{
    EvaluationName, MetricState, MetricsRenderer, MetricsRendererEvaluation,
    MetricsRendererTraining,
};
use indicatif::ProgressBar;

/// Writes a line to standard error. Nobody reading it is no reason to stop.
pub(crate) fn note(line: Arguments<'_>) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub(crate) struct Progress {
    bar: ProgressBar,
    epochs: usize,
    /// The latest loss, which at the end of an epoch is its mean.
    loss: f64,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { bar: ProgressBar::no_length(), epochs: 0, loss: f64::NAN }
    }
}

impl MetricsRendererTraining for Progress {
    fn update_train(&mut self, state: MetricState) {
        if let MetricState::Numeric(_, Some(loss)) = state {
            self.loss = loss.current();
        }
    }

    fn update_valid(&mut self, _: MetricState) {}
}

impl TrainingProgressLogger for Progress {
    fn start(&mut self, epochs: usize, _: usize, _: Option<usize>, _: Option<&str>) {
        self.epochs = epochs;
    }

    fn start_split(&mut self, split: &str, items: usize) {
        if split == "train" {
            self.bar.set_length(items as u64);
        }
    }

    fn update_split(&mut self, items: usize) {
        self.bar.set_position(items as u64);
    }

    fn update_epoch(&mut self, epoch: usize) {
        self.bar
            .suspend(|| note(format_args!("epoch {epoch}/{}: loss {:.4}", self.epochs, self.loss)));
    }

    fn end(&mut self) {
        self.bar.finish_and_clear();
    }

    fn end_split(&mut self) {}
    fn log_event_training(&mut self, _: String) {}
}

// Burn's renderer must also serve its evaluator, which is not used here.
impl MetricsRenderer for Progress {
    fn manual_close(&mut self) {}
    fn register_metric(&mut self, _: MetricDefinition) {}
}

impl MetricsRendererEvaluation for Progress {
    fn update_test(&mut self, _: EvaluationName, _: MetricState) {}
}

impl EvaluationProgressLogger for Progress {
    fn start_global_progress(&mut self, _: usize) {}
    fn start_test(&mut self, _: &str, _: usize) {}
    fn update_test_progress(&mut self, _: usize) {}
    fn end_test(&mut self) {}
    fn end_global_progress(&mut self) {}
    fn log_event_evaluation(&mut self, _: String) {}
}
