//! The files of one model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burn::module::Module;
use burn::tensor::Device;
use burn_spline::{load_pytorch, save_pytorch};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{files, pictures};
use crate::model::{Blueprint, Network};
use crate::report::Epoch;
use crate::scores::Scores;
use crate::train::State;

const BLUEPRINT: &str = "model.json";
const WEIGHTS: &str = "model.safetensors";
const CHECKPOINT: &str = "checkpoint.safetensors";
const METRICS: &str = "metrics.csv";
const PICTURES: [&str; 3] = ["curves.svg", "confusion.svg", "kernels.svg"];
/// The entries of a checkpoint, each a row of bytes.
const RECORDS: [&str; 3] = ["network", "optimizer", "schedule"];
const HISTORY: &str = "history";

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// Burn's, in the order of [`RECORDS`].
    #[serde(skip)]
    pub records: [Vec<u8>; 3],
    pub history: Vec<Epoch>,
}

pub struct ModelFolder(pub(super) PathBuf);

impl ModelFolder {
    pub(super) const FILES: [&str; 7] =
        [BLUEPRINT, WEIGHTS, CHECKPOINT, METRICS, PICTURES[0], PICTURES[1], PICTURES[2]];

    pub fn read_checkpoint(&self) -> Result<Option<Checkpoint>> {
        files::read(&self.0.join(CHECKPOINT), |bytes| {
            let file = SafeTensors::deserialize(bytes)?;
            let mut checkpoint: Checkpoint = files::from_json(file.tensor(HISTORY)?.data())?;
            for (record, name) in checkpoint.records.iter_mut().zip(RECORDS) {
                *record = file.tensor(name)?.data().to_vec();
            }
            Ok(checkpoint)
        })
    }

    /// The metrics go first, so that they are complete whenever the last checkpoint is.
    pub fn write_checkpoint(&self, checkpoint: &Checkpoint) -> Result<()> {
        let mut metrics = csv::Writer::from_writer(Vec::new());
        checkpoint.history.iter().try_for_each(|epoch| metrics.serialize(epoch))?;
        files::write(&self.0.join(METRICS), &metrics.into_inner()?)?;

        let history = files::to_json(checkpoint)?;
        let entries = RECORDS.into_iter().zip(&checkpoint.records).chain([(HISTORY, &history)]);
        let views = entries
            .map(|(name, bytes)| Ok((name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes)?)));
        files::write(
            &self.0.join(CHECKPOINT),
            &safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?,
        )
    }

    /// The blueprint goes last, and so says that the model is complete.
    pub fn write_model(&self, blueprint: &Blueprint, network: &Network) -> Result<()> {
        save_pytorch(network, self.0.join(WEIGHTS))?;
        files::write(&self.0.join(BLUEPRINT), &files::to_json(blueprint)?)
    }

    /// The confusion matrix is that of `scores`, which are those of `part`.
    pub fn write_pictures(
        &self,
        blueprint: &Blueprint,
        state: &State,
        part: &str,
        scores: &Scores,
    ) -> Result<()> {
        let pictures = [
            pictures::curves(&state.history)?,
            pictures::confusion(part, scores, &blueprint.classes)?,
            pictures::kernels(&state.network.valid().convs[0].weight.val(), &blueprint.sizes()?.0)?,
        ];
        PICTURES
            .into_iter()
            .zip(pictures)
            .try_for_each(|(name, svg)| files::write(&self.0.join(name), svg.as_bytes()))
    }
}

pub fn load_model(folder: &Path, device: &Device) -> Result<(Blueprint, Network)> {
    let path = folder.join(BLUEPRINT);
    let blueprint: Blueprint = files::read(&path, files::from_json)?.with_context(|| {
        format!("{} is missing; an unfinished run needs `train --resume`, and one with --folds has a folder for each", path.display())
    })?;
    let mut network =
        blueprint.init(device).with_context(|| format!("cannot use {}", path.display()))?;
    load_pytorch(&mut network, folder.join(WEIGHTS))?;
    Ok((blueprint, network))
}
