//! The networks.

use std::fmt;

use anyhow::{Result, bail, ensure};
use burn::module::{Module, ModuleVisitor, Param};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor};
use burn_spline::tensor::elu;
use burn_spline::{Aggregation, Spline, SplineConv, SplineConvConfig, segment_reduce};
use burn_spline_graph::{global_max_pool, global_mean_pool};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Items};
use crate::encoding::Encoding;
use crate::feeder::Input;
use crate::settings::Settings;

/// The width of the grid network's hidden dense layer.
const DENSE: usize = 512;
const MOST_LAYERS: usize = 32;
const MOST_WEIGHTS: f64 = 1e9;

/// A kind of network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    /// SplineConv layers, the mean and the maximum over each graph, and a linear head.
    Graph,
    /// For images: SplineConv layers over 5 × 5 windows with 2 × 2 pooling, and two dense layers.
    Mnist,
}

/// An [`Aggregation`] on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Reduction {
    Mean,
    Sum,
    Max,
}

/// A network's kind and sizes, as the options of these names give them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Architecture {
    pub model: Model,
    pub widths: Vec<usize>,
    pub kernel_size: usize,
    pub degree: usize,
    pub aggregation: Reduction,
    pub dropout: f64,
}

/// What a network takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// Images of these rows and columns.
    Images([usize; 2]),
    /// TU graphs.
    Graphs(Encoding),
}

/// All that it takes to use a network, besides its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blueprint {
    /// Its layers.
    pub architecture: Architecture,
    /// Its input.
    pub source: Source,
    /// The name of each output.
    pub classes: Vec<String>,
}

/// A network of either [`Model`].
#[derive(Module, Debug)]
pub struct Network {
    pub(crate) convs: Vec<SplineConv>,
    dense: Option<Linear>,
    dropout: Dropout,
    head: Linear,
}

/// Burn draws weights when they are first used, by which time the seed may have changed.
struct DrawNow;

impl ModuleVisitor for DrawNow {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        param.val();
    }
}

impl Blueprint {
    /// The network that `settings` ask for, with the scales of the items `train`.
    pub fn new(dataset: &Dataset, train: &[usize], settings: &Settings) -> Result<Self> {
        let source = match &dataset.items {
            Items::Graphs(graphs) => Source::Graphs(Encoding::fit(
                &train.iter().map(|&item| &graphs[item]).collect::<Vec<_>>(),
                settings,
            )?),
            Items::Images(images) => {
                let plain = settings.coordinates.is_none()
                    && settings.positions.is_none()
                    && settings.jitter == 0.0;
                ensure!(
                    plain,
                    "--coordinates, --positions and --jitter are for TU sets, not for images"
                );
                Source::Images(images.shape)
            }
        };
        let blueprint = Self {
            architecture: settings.architecture.clone(),
            source,
            classes: dataset.classes.clone(),
        };
        blueprint.sizes().map(|_| blueprint)
    }

    /// A network with random weights.
    pub fn init(&self, device: &Device) -> Result<Network> {
        let (Architecture { model, widths, aggregation, dropout, .. }, (spline, features, pooled)) =
            (&self.architecture, self.sizes()?);
        let aggregation = match aggregation {
            Reduction::Mean => Aggregation::Mean,
            Reduction::Sum => Aggregation::Sum,
            Reduction::Max => Aggregation::Max,
        };
        let conv = |(&from, &to)| {
            SplineConvConfig::new(from, to, spline.clone())
                .with_aggregation(aggregation)
                .try_init(device)
        };
        let has_dense = *model == Model::Mnist;
        let network = Network {
            convs: [&features]
                .into_iter()
                .chain(widths)
                .zip(widths)
                .map(conv)
                .collect::<Result<_, _>>()?,
            dense: has_dense.then(|| LinearConfig::new(pooled, DENSE).init(device)),
            dropout: DropoutConfig::new(*dropout).init(),
            head: LinearConfig::new(if has_dense { DENSE } else { pooled }, self.classes.len())
                .init(device),
        };
        network.visit(&mut DrawNow);
        Ok(network)
    }

    /// The spline, the features of a node, and those of a whole graph or image.
    pub(crate) fn sizes(&self) -> Result<(Spline, usize, usize)> {
        let Architecture { model, widths, kernel_size, degree, dropout, .. } = &self.architecture;
        ensure!(
            (1..=MOST_LAYERS).contains(&widths.len()) && !widths.contains(&0),
            "--widths must be 1 to {MOST_LAYERS} positive numbers"
        );
        ensure!((0.0..1.0).contains(dropout), "--dropout must be at least 0 and under 1");
        ensure!(self.classes.len() >= 2, "a model needs at least two classes");
        let (features, open, places) = match (&self.source, model) {
            (Source::Graphs(encoding), Model::Graph) => (encoding.features(), encoding.open()?, 2),
            (Source::Graphs(_), Model::Mnist) => bail!("--model mnist takes images, not graphs"),
            (Source::Images(_), Model::Graph) => (3, vec![true; 2], 2),
            (Source::Images(shape), Model::Mnist) => {
                let [rows, columns] = shape.map(|side| side.div_ceil(1 << widths.len()));
                (1, vec![true; 2], rows.saturating_mul(columns))
            }
        };
        let (spline, pooled) = (
            Spline::new(&vec![*kernel_size; open.len()], &open, *degree)?,
            widths[widths.len() - 1].saturating_mul(places),
        );
        let matrices: f64 = [&features]
            .into_iter()
            .chain(widths)
            .zip(widths)
            .map(|(&from, &to)| from as f64 * to as f64)
            .sum();
        let weights =
            matrices * spline.rows() as f64 + pooled as f64 * self.classes.len().max(DENSE) as f64;
        ensure!(
            weights <= MOST_WEIGHTS,
            "the network would have {weights:.1e} weights, over the limit of {MOST_WEIGHTS:e}"
        );
        Ok((spline, features, pooled))
    }
}

impl fmt::Display for Blueprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Architecture { model, widths, kernel_size, degree, aggregation, dropout } =
            &self.architecture;
        match (&self.source, model) {
            (Source::Graphs(encoding), _) => writeln!(f, "{encoding}")?,
            (_, Model::Graph) => {
                writeln!(f, "graphs: the inked pixels, each joined to its eight neighbours")?
            }
            (_, Model::Mnist) => {
                writeln!(f, "graphs: all pixels, each joined to its 5 × 5 window")?
            }
        }
        write!(
            f,
            "network: {model:?}, widths {widths:?}, kernel size {kernel_size}, degree {degree}, {aggregation:?}, dropout {dropout}"
        )
    }
}

impl Network {
    /// The log-probability of each class, for each item.
    pub fn forward(&self, input: &Input) -> Tensor<2> {
        let pooled = match input {
            Input::Graphs(batch) => {
                let x = self
                    .convs
                    .iter()
                    .fold(batch.x.clone(), |x, conv| elu(conv.forward(x, &batch.edges)));
                Tensor::cat(
                    vec![
                        global_mean_pool(x.clone(), &batch.membership),
                        global_max_pool(x, &batch.membership),
                    ],
                    1,
                )
            }
            // ELU rises, so it can come after the maximum, where there are a quarter as many values.
            Input::Images { x, levels, .. } => (self.convs.iter().zip(levels.iter()))
                .fold(x.clone(), |x, (conv, level)| {
                    elu(segment_reduce(
                        conv.forward(x, &level.edges),
                        &level.squares,
                        Aggregation::Max,
                    ))
                })
                .flatten(1, 2),
        };
        let hidden = self.dense.iter().fold(pooled, |x, dense| elu(dense.forward(x)));
        log_softmax(self.head.forward(self.dropout.forward(hidden)), 1)
    }
}
