//! One training run.

use std::fmt;
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataset::InMemDataset;
use burn::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::module::Module;
use burn::optim::AdamConfig;
use burn::tensor::Device;
use burn::train::logger::InMemoryMetricLogger;
use burn::train::metric::LossMetric;
use burn::train::{Learner, SupervisedTraining};
use burn_spline_graph::{Batch, Graph, GraphBatcher};
use serde::Serialize;

use crate::data::Dataset;
use crate::model::Classifier;
use crate::progress::{Progress, note};

const BATCH_SIZE: usize = 32;
const LEARNING_RATE: f64 = 0.01;
/// PyTorch's default; Burn's is a thousand times larger.
const ADAM_EPSILON: f32 = 1e-8;
const TEST_BATCH_SIZE: usize = 512;

/// What a run can vary.
#[derive(Clone, Debug, clap::Args)]
pub struct Settings {
    /// How often to go through the training graphs.
    #[arg(long, default_value = "20")]
    pub epochs: NonZeroU16,
    /// Seeds the initial weights, the shuffling and the dropout.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

/// How a run went.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The share of the test graphs that are classified correctly, from 0 to 1.
    pub test_accuracy: f64,
    /// The mean time of an epoch, batching included.
    pub seconds_per_epoch: f64,
    /// The number of epochs.
    pub epochs: usize,
    /// The seed.
    pub seed: u64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "test accuracy {:.2}%, {:.3} s per epoch",
            100.0 * self.test_accuracy,
            self.seconds_per_epoch
        )
    }
}

/// Trains with Adam under a cosine schedule, and then scores the test part.
pub fn train(dataset: Dataset, settings: &Settings, device: &Device) -> Result<Report> {
    let (Dataset { train, test, classes }, epochs) = (dataset, usize::from(settings.epochs.get()));
    note(format_args!(
        "{} graphs to train on and {} to test on, in {classes} classes",
        train.len(),
        test.len()
    ));
    let first = train.first().context("the data set has no graphs to train on")?;
    device.seed(settings.seed);
    let model = Classifier::new(
        first.features().width(),
        first.pseudo().width(),
        classes,
        &device.clone().autodiff(),
    )?;

    let steps = epochs * train.len().div_ceil(BATCH_SIZE);
    let schedule = CosineAnnealingLrSchedulerConfig::new(LEARNING_RATE, steps)
        .init()
        .map_err(|error| anyhow!(error))?;
    let learner =
        Learner::new(model, AdamConfig::new().with_epsilon(ADAM_EPSILON).init(), schedule);
    let loader = |graphs: Vec<Arc<Graph>>| {
        let builder =
            DataLoaderBuilder::new(GraphBatcher).batch_size(BATCH_SIZE).shuffle(settings.seed);
        builder.set_device(device.clone()).build(InMemDataset::new(graphs))
    };

    let start = Instant::now();
    // With these loggers nothing is written, so no directory is needed.
    let result = SupervisedTraining::new("", loader(train), loader(Vec::new()))
        .with_application_logger(None)
        .with_metric_logger(InMemoryMetricLogger::new())
        .metric_train_numeric(LossMetric::new())
        .renderer(Box::new(Progress::new()))
        .num_epochs(epochs)
        .launch(learner);
    let seconds_per_epoch = start.elapsed().as_secs_f64() / epochs as f64;
    if let Some(error) = result.error {
        bail!("training failed: {error}");
    }
    let test_accuracy = accuracy(&result.model.valid(), &test, device)?;
    Ok(Report { test_accuracy, seconds_per_epoch, epochs, seed: settings.seed })
}

fn accuracy(model: &Classifier, graphs: &[Arc<Graph>], device: &Device) -> Result<f64> {
    let mut correct = 0;
    for graphs in graphs.chunks(TEST_BATCH_SIZE) {
        let batch = Batch::new(graphs, device)?;
        correct += model
            .forward(&batch)
            .argmax(1)
            .squeeze_dim(1)
            .equal(batch.labels)
            .int()
            .sum()
            .try_into_scalar::<i64>()?;
    }
    Ok(correct as f64 / graphs.len() as f64)
}
