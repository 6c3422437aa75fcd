//! Training one model, from its data to its files.

mod epoch;
mod optimizer;
mod renderer;
mod state;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use burn::tensor::Device;
pub use optimizer::adam;
use rand::prelude::*;
pub(crate) use state::State;

use crate::data::{Dataset, Split};
use crate::encoding::Jitter;
use crate::feeder::Feeder;
use crate::model::Blueprint;
use crate::output::ModelFolder;
use crate::progress::{Progress, note};
use crate::report::{Epoch, Figures};
use crate::scores::Scores;
use crate::settings::Settings;

/// One split of a data set, and the network for it.
pub(crate) struct Job<'a> {
    dataset: &'a Arc<Dataset>,
    split: Split,
    settings: &'a Settings,
    blueprint: Blueprint,
}

impl<'a> Job<'a> {
    pub fn new(dataset: &'a Arc<Dataset>, split: Split, settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            blueprint: Blueprint::new(dataset, &split.train, settings)?,
            dataset,
            split,
            settings,
        })
    }

    /// Trains from any checkpoint in `folder` to the last epoch, whose model is the result.
    pub fn run(&self, devices: &[Device], folder: Option<&ModelFolder>) -> Result<Figures> {
        let (Self { split, settings, blueprint, .. }, device) = (self, &devices[0]);
        self.describe();
        let feeder = |items: &[usize], jitter| Feeder::new(self.dataset, blueprint, items, jitter);
        let (mut train, validation) =
            (Arc::new(feeder(&split.train, None)?), feeder(&split.validation, None)?);
        let test = feeder(if settings.no_test { &[] } else { &split.test }, None)?;

        let steps = split.train.len().div_ceil(usize::from(settings.batch_size) * devices.len());
        device.seed(settings.seed);
        let mut state = State::new(
            blueprint.init(&device.clone().autodiff())?,
            settings,
            steps * usize::from(settings.epochs),
        )?;
        if let Some(checkpoint) = folder.map(ModelFolder::read_checkpoint).transpose()?.flatten() {
            state = state.restored(checkpoint)?;
            note(format_args!("resuming after epoch {}", state.history.len()));
        }

        let progress = Progress::new(settings.epochs)?;
        for epoch in state.history.len() + 1..=settings.epochs.into() {
            // All chance in an epoch comes from its number, so that a resumed run goes the same way.
            let (start, mut rng) = (
                Instant::now(),
                StdRng::seed_from_u64(settings.seed.rotate_left(16) ^ epoch as u64),
            );
            let seed: u32 = rng.random();
            devices.iter().zip(u64::from(seed)..).for_each(|(device, seed)| device.seed(seed));
            if settings.jitter > 0.0 {
                train = Arc::new(feeder(
                    &split.train,
                    Some(Jitter(settings.jitter, StdRng::from_rng(&mut rng))),
                )?);
            }
            let shares = epoch::shares(
                split.train.len(),
                settings.batch_size.into(),
                devices.len(),
                &mut rng,
            );
            let [loss, accuracy] =
                epoch::run(&mut state, train.clone(), shares, devices, progress.bar.clone())?;
            ensure!(
                loss.is_finite(),
                "the loss became {loss} in epoch {epoch}; try a lower --learning-rate"
            );

            let (seconds, scores) =
                (start.elapsed().as_secs_f64(), Scores::of(&state.network, &validation, device)?);
            state.history.push(Epoch {
                epoch,
                loss,
                accuracy,
                validation_loss: scores.loss(),
                validation_accuracy: scores.accuracy(),
                seconds,
            });
            folder.map_or(Ok(()), |folder| folder.write_checkpoint(&state.checkpoint()?))?;
            progress.end_epoch(&state.history);
        }
        drop(progress);

        let [train, validation, test] = [&*train, &validation, &test];
        let test = Scores::of(&state.network, test, device)?;
        if let Some(folder) = folder {
            folder.write_model(blueprint, &state.network)?;
            let other = if split.validation.is_empty() {
                ("training", train)
            } else {
                ("validation", validation)
            };
            let other = test
                .0
                .is_empty()
                .then(|| {
                    Scores::of(&state.network, other.1, device).map(|scores| (other.0, scores))
                })
                .transpose()?;
            let (part, scores) =
                other.as_ref().map_or(("test", &test), |(part, scores)| (*part, scores));
            folder.write_pictures(blueprint, &state, part, scores)?;
        }
        Ok(Figures {
            test_accuracy: test.accuracy(),
            validation_accuracy: state.history.last().and_then(|epoch| epoch.validation_accuracy),
            seconds_per_epoch: state.history.iter().map(|epoch| epoch.seconds).sum::<f64>()
                / state.history.len() as f64,
        })
    }

    fn describe(&self) {
        let (Settings { optimizer, learning_rate, epochs, batch_size, workers, seed, .. }, split) =
            (self.settings, &self.split);
        let [train, validation, test] =
            [&split.train, &split.validation, &split.test].map(Vec::len);
        note(format_args!(
            "split: {train} to train on, {validation} to validate, {test} to test\n{}",
            self.blueprint
        ));
        note(format_args!(
            "training: {optimizer:?} from {learning_rate}, {epochs} epochs, batches of {workers} × {batch_size}, seed {seed}"
        ));
    }
}
