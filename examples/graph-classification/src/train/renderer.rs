//! Takes an epoch's loss and accuracy from `burn-train`, and moves the bar.

use std::sync::mpsc::{Receiver, Sender, channel};

use burn::train::logger::{EvaluationProgressLogger, TrainingProgressLogger};
use burn::train::metric::{LossMetric, Metric, MetricDefinition, MetricId};
use burn::train::renderer::{
    EvaluationName, MetricState, MetricsRenderer, MetricsRendererEvaluation,
    MetricsRendererTraining,
};
use indicatif::ProgressBar;

pub struct Renderer {
    bar: ProgressBar,
    loss_id: Option<MetricId>,
    /// The latest loss and accuracy, which at the end are their means.
    latest: [f64; 2],
    means: Sender<[f64; 2]>,
}

impl Renderer {
    pub fn new(bar: ProgressBar) -> (Self, Receiver<[f64; 2]>) {
        let (means, receiver) = channel();
        (Self { bar, loss_id: None, latest: [f64::NAN; 2], means }, receiver)
    }
}

impl MetricsRenderer for Renderer {
    fn register_metric(&mut self, definition: MetricDefinition) {
        if definition.name == LossMetric::new().name() {
            self.loss_id = Some(definition.metric_id);
        }
    }

    fn manual_close(&mut self) {}
}

impl MetricsRendererTraining for Renderer {
    fn update_train(&mut self, state: MetricState) {
        match state {
            MetricState::Numeric(entry, Some(value))
                if Some(&entry.metric_id) == self.loss_id.as_ref() =>
            {
                self.latest[0] = value.current()
            }
            MetricState::Numeric(_, Some(percent)) => self.latest[1] = percent.current() / 100.0,
            _ => {}
        }
    }

    fn update_valid(&mut self, _: MetricState) {}
}

impl TrainingProgressLogger for Renderer {
    fn start_split(&mut self, split: &str, items: usize) {
        if split == "train" {
            self.bar.reset();
            self.bar.set_length(items as u64);
        }
    }

    fn update_split(&mut self, items: usize) {
        self.bar.set_position(items as u64);
        self.bar.set_message(format!("loss {:.4}", self.latest[0]));
    }

    fn end(&mut self) {
        // After a failure nobody waits for them.
        let _ = self.means.send(self.latest);
    }

    fn start(&mut self, _: usize, _: usize, _: Option<usize>, _: Option<&str>) {}
    fn update_epoch(&mut self, _: usize) {}
    fn end_split(&mut self) {}
    fn log_event_training(&mut self, _: String) {}
}

// Burn's renderer must also serve its evaluator, which is not used here.
impl MetricsRendererEvaluation for Renderer {
    fn update_test(&mut self, _: EvaluationName, _: MetricState) {}
}

impl EvaluationProgressLogger for Renderer {
    fn start_global_progress(&mut self, _: usize) {}
    fn start_test(&mut self, _: &str, _: usize) {}
    fn update_test_progress(&mut self, _: usize) {}
    fn end_test(&mut self) {}
    fn end_global_progress(&mut self) {}
    fn log_event_evaluation(&mut self, _: String) {}
}
