//! What batching and plans cost in the trainer.

use std::sync::Arc;

use anyhow::Result;
use graph_classification::data::Dataset;
use graph_classification::feeder::{Feeder, Input};
use graph_classification::model::Blueprint;
use graph_classification::settings::{Options, Settings};

use crate::measure::Reporter;

const MOST_STEPS: usize = 40;

/// Times encoding the graphs, which a run does once, and the forward and backward passes of the
/// first steps: on new batches, and on batches whose plans are already made.
pub fn time_preparation(reporter: &Reporter) -> Result<()> {
    let (dataset, device) =
        (Arc::new(Dataset::open(reporter.workload.as_ref())?), reporter.device.clone().autodiff());
    let settings = Options::default().complete(Settings::model_for(&dataset))?;
    let items: Vec<_> =
        (0..dataset.count().min(MOST_STEPS * usize::from(settings.batch_size))).collect();
    let blueprint = Blueprint::new(&dataset, &items, &settings)?;
    let (network, feeder) =
        (blueprint.init(&device)?, Feeder::new(&dataset, &blueprint, &items, None)?);
    let batches =
        || items.chunks(settings.batch_size.into()).map(|places| feeder.input(places, &device));
    let step = |input: &Input| drop(network.forward(input).sum().backward());

    let kept = batches().collect::<Result<Vec<_>>>()?;
    reporter.time("encoding", || Feeder::new(&dataset, &blueprint, &items, None))?;
    reporter.time("new-batches", || batches().flatten().for_each(|input| step(&input)))?;
    reporter.time("kept-batches", || kept.iter().for_each(step))
}
