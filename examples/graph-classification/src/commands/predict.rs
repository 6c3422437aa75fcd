use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::data::Dataset;
use crate::device::DeviceName;
use crate::feeder::Feeder;
use crate::output::{load_model, write_predictions};
use crate::scores::Scores;

#[derive(clap::Args)]
pub struct Predict {
    /// The folder that `train --out` wrote.
    model: PathBuf,
    /// `digits`, a TUDataset folder or an MNIST-style folder, with or without labels.
    dataset: PathBuf,
    /// Where to compute.
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let device = self.device.open()?;
        let (blueprint, network) = load_model(&self.model, &device)?;
        let dataset = Arc::new(Dataset::open(&self.dataset)?);
        let all: Vec<_> = (0..dataset.count()).collect();
        let feeder = Feeder::new(&dataset, &blueprint, &all, None).with_context(|| {
            format!("{} does not fit the model in {}", self.dataset.display(), self.model.display())
        })?;
        let scores = Scores::of(&network, &feeder, &device)?;
        write_predictions(std::io::stdout().lock(), &scores, &blueprint.classes)
            .context("cannot write the predictions")
    }
}
