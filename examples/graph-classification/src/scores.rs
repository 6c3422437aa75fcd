//! What a network makes of some items.

use anyhow::{Result, ensure};
use burn::module::Module;
use burn::tensor::Device;

use crate::feeder::Feeder;
use crate::model::Network;

const BATCH_SIZE: usize = 128;

pub(crate) struct Scores(pub Vec<Score>);

pub(crate) struct Score {
    pub label: usize,
    pub chosen: usize,
    /// That of the chosen class.
    pub probability: f32,
    /// Zero if the label is none of the network's classes.
    loss: f32,
}

impl Scores {
    pub fn of(network: &Network, feeder: &Feeder, device: &Device) -> Result<Self> {
        let (network, labels, mut scores) =
            (network.valid(), feeder.labels().collect::<Vec<_>>(), Vec::new());
        for places in (0..labels.len()).collect::<Vec<_>>().chunks(BATCH_SIZE) {
            let output = network.forward(&feeder.input(places, device)?).try_into_data()?;
            let values: Vec<f32> = output.iter().collect();
            ensure!(
                !values.iter().any(|value| value.is_nan()),
                "the network's output is not a number: its input or its weights are too large"
            );
            for (row, &place) in values.chunks(output.shape()[1]).zip(places) {
                let chosen = (0..row.len())
                    .fold(0, |best, class| if row[class] > row[best] { class } else { best });
                let label = labels[place] as usize;
                scores.push(Score {
                    label,
                    chosen,
                    probability: row[chosen].exp(),
                    loss: row.get(label).map_or(0.0, |value| -value),
                });
            }
        }
        Ok(Self(scores))
    }

    pub fn accuracy(&self) -> Option<f64> {
        self.mean(|score| f64::from(score.chosen == score.label))
    }

    pub fn loss(&self) -> Option<f64> {
        self.mean(|score| score.loss.into())
    }

    fn mean(&self, value: fn(&Score) -> f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.iter().map(value).sum::<f64>() / self.0.len() as f64)
    }
}
