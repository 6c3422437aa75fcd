//! How a run went.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// One epoch. The training figures are means over its steps, with dropout.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Epoch {
    pub epoch: usize,
    pub loss: f64,
    pub accuracy: f64,
    pub validation_loss: Option<f64>,
    pub validation_accuracy: Option<f64>,
    /// The time of training alone, batching included.
    pub seconds: f64,
}

/// One model; accuracies are from 0 to 1.
#[derive(Serialize)]
pub(crate) struct Figures {
    pub test_accuracy: Option<f64>,
    pub validation_accuracy: Option<f64>,
    pub seconds_per_epoch: f64,
}

#[derive(Serialize)]
pub(crate) struct Report {
    /// The mean over any folds.
    #[serde(flatten)]
    mean: Figures,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    folds: Vec<Figures>,
    epochs: u16,
    seed: u64,
}

/// The mean of `values` and their standard deviation; zeros if there are none.
pub fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

impl Report {
    pub fn new(runs: Vec<Figures>, settings: &Settings) -> Self {
        let mean = |figure: fn(&Figures) -> Option<f64>| {
            Some(mean_and_deviation(&runs.iter().map(figure).collect::<Option<Vec<_>>>()?).0)
        };
        let mean = Figures {
            test_accuracy: mean(|run| run.test_accuracy),
            validation_accuracy: mean(|run| run.validation_accuracy),
            seconds_per_epoch: mean(|run| Some(run.seconds_per_epoch)).unwrap_or_default(),
        };
        Self {
            mean,
            folds: if settings.folds.is_some() { runs } else { Vec::new() },
            epochs: settings.epochs,
            seed: settings.seed,
        }
    }

    fn write_accuracy(
        &self,
        f: &mut fmt::Formatter<'_>,
        part: &str,
        figure: fn(&Figures) -> Option<f64>,
    ) -> fmt::Result {
        let Some(mean) = figure(&self.mean) else { return Ok(()) };
        write!(f, "{part} accuracy {:.2}%", 100.0 * mean)?;
        if !self.folds.is_empty() {
            write!(
                f,
                " ± {:.2}",
                100.0
                    * mean_and_deviation(&self.folds.iter().filter_map(figure).collect::<Vec<_>>())
                        .1
            )?;
        }
        write!(f, ", ")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_accuracy(f, "validation", |run| run.validation_accuracy)?;
        self.write_accuracy(f, "test", |run| run.test_accuracy)?;
        write!(f, "{:.3} s per epoch", self.mean.seconds_per_epoch)
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loss {:.4}, accuracy {:.2}%", self.loss, 100.0 * self.accuracy)?;
        if let Some((loss, accuracy)) = self.validation_loss.zip(self.validation_accuracy) {
            write!(f, "; validation loss {loss:.4}, accuracy {:.2}%", 100.0 * accuracy)?;
        }
        write!(f, "; {:.2} s", self.seconds)
    }
}
