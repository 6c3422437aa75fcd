//! One epoch in `burn-train`, on one device or several.
//!
//! Burn's own checkpoints are three files without the random state, so each epoch is a run of its
//! own, and the trainer seeds it and saves it.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Result, bail};
use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::InMemDataset;
use burn::module::Module;
use burn::tensor::Device;
use burn::train::checkpoint::{Checkpoint, Checkpointer, CheckpointerError, KeepLastNCheckpoints};
use burn::train::logger::InMemoryMetricLogger;
use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::*;
use burn_spline::tensor::{Nll, Reduction, nll_loss};
use indicatif::ProgressBar;
use rand::prelude::*;

use super::State;
use super::renderer::Renderer;
use crate::feeder::{Feeder, Input};
use crate::model::Network;

/// One worker's items in one step.
#[derive(Clone, Debug)]
pub struct Share {
    places: Vec<usize>,
    /// Burn adds the workers' gradients, so each item counts as one of the whole step's.
    weight: f64,
}

/// A shuffled epoch, worker after worker, which is how Burn divides a data loader.
pub fn shares(items: usize, batch_size: usize, workers: usize, rng: &mut StdRng) -> Vec<Share> {
    let mut order: Vec<_> = (0..items).collect();
    order.shuffle(rng);
    let share = |worker: usize, step: &[usize]| match &step
        [worker * step.len() / workers..(worker + 1) * step.len() / workers]
    {
        // The last step may not have an item for everyone.
        [] => Share { places: vec![step[0]], weight: 0.0 },
        own => Share { places: own.to_vec(), weight: (step.len() as f64).recip() },
    };
    (0..workers)
        .flat_map(|worker| order.chunks(batch_size * workers).map(move |step| share(worker, step)))
        .collect()
}

/// Trains on `shares`, and returns the mean loss and accuracy.
pub fn run(
    state: &mut State,
    feeder: Arc<Feeder>,
    shares: Vec<Share>,
    devices: &[Device],
    bar: ProgressBar,
) -> Result<[f64; 2]> {
    let loader = |shares| {
        DataLoaderBuilder::new(Batches(feeder.clone()))
            .batch_size(1)
            .set_device(devices[0].clone())
            .build(InMemDataset::new(shares))
    };
    let ((models, model), (optimizers, optimizer), (schedules, schedule)) =
        (channel(), channel(), channel());
    let (renderer, means) = Renderer::new(bar);
    // With these loggers nothing is written, so no directory is needed.
    let result = SupervisedTraining::new("", loader(shares), loader(Vec::new()))
        .with_training_strategy(
            ExecutionStrategy::multi(devices.to_vec(), MultiDeviceOptim::OptimMainDevice).into(),
        )
        .with_custom_checkpointers(HandBack(models), HandBack(optimizers), HandBack(schedules))
        .with_checkpointing_strategy(KeepLastNCheckpoints::new(1))
        .with_application_logger(None)
        .with_metric_logger(InMemoryMetricLogger::new())
        .metric_train_numeric(LossMetric::new())
        .metric_train_numeric(AccuracyMetric::new())
        .renderer(Box::new(renderer))
        .launch(Learner::new(
            state.network.clone(),
            state.optimizer.clone(),
            state.schedule.clone(),
        ));
    if let Some(error) = result.error {
        bail!("training failed: {error}");
    }
    state.network = state.network.clone().try_load_record(model.recv()?)?;
    state.optimizer = state.optimizer.clone().load_record(optimizer.recv()?);
    state.schedule = state.schedule.clone().load_record(schedule.recv()?);
    Ok(means.recv()?)
}

struct Batches(Arc<Feeder>);

impl Batcher<Share, (Input, f64)> for Batches {
    fn batch(&self, shares: Vec<Share>, device: &Device) -> (Input, f64) {
        (
            self.0.input(&shares[0].places, device).expect("a feeder's graphs fit together"),
            shares[0].weight,
        )
    }
}

/// The only way to get an optimiser back from Burn's learner.
struct HandBack<R>(Sender<R>);

impl<R: Checkpoint> Checkpointer<R> for HandBack<R> {
    fn save(&self, _: usize, record: R) -> Result<(), CheckpointerError> {
        self.0.send(record).map_err(|error| CheckpointerError::Unknown(error.to_string()))
    }

    fn delete(&self, _: usize) -> Result<(), CheckpointerError> {
        Ok(())
    }

    fn restore(&self, _: usize) -> Result<R, CheckpointerError> {
        Err(CheckpointerError::Unknown("nothing is kept".into()))
    }
}

impl InferenceStep for Network {
    type Input = (Input, f64);
    type Output = ClassificationOutput;

    fn step(&self, (input, _): Self::Input) -> ClassificationOutput {
        let output = self.forward(&input);
        let losses = nll_loss(
            output.clone(),
            input.labels(),
            Nll { reduction: Reduction::None, ..Nll::default() },
        );
        ClassificationOutput::new(losses, output, input.labels())
    }
}

impl TrainStep for Network {
    type Input = (Input, f64);
    type Output = ClassificationOutput;

    fn step(&self, (input, weight): Self::Input) -> TrainOutput<ClassificationOutput> {
        let output = InferenceStep::step(self, (input, weight));
        TrainOutput::new(self, (output.loss.clone().sum() * weight).backward(), output)
    }
}
