//! From a data set's items to a network's input.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_spline::{Edges, Groups};
use burn_spline_core::Cache;
use burn_spline_graph::*;

use crate::data::{Dataset, Images, Items};
use crate::encoding::Jitter;
use crate::model::{Blueprint, Model, Source};

/// A window of 5 × 5.
const REACH: u32 = 2;

/// A batch on a device.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a step has only one")]
pub enum Input {
    /// Graphs, joined into one.
    Graphs(Batch),
    /// Images, which all share their graphs.
    Images {
        /// `[B, pixels, 1]`.
        x: Tensor<3>,
        /// The grid of each layer.
        levels: Arc<Vec<Level>>,
        /// Each image's class.
        labels: Tensor<1, Int>,
    },
}

/// A grid of pixels, each joined to its window.
#[derive(Debug)]
pub struct Level {
    pub(crate) edges: Edges,
    /// The squares of 2 × 2 that are the next level's pixels.
    pub(crate) squares: Groups,
}

/// Some items of a data set, ready to be batched.
pub struct Feeder {
    dataset: Arc<Dataset>,
    items: Vec<usize>,
    /// One for each item, unless the network takes whole images.
    graphs: Option<Vec<Graph>>,
    layers: usize,
    /// The levels on each device.
    grids: Cache,
}

impl Feeder {
    /// `items` as the network of `blueprint` takes them, or an error if it cannot.
    pub fn new(
        dataset: &Arc<Dataset>,
        blueprint: &Blueprint,
        items: &[usize],
        mut jitter: Option<Jitter>,
    ) -> Result<Self> {
        let graphs = match (&dataset.items, &blueprint.source) {
            (Items::Graphs(graphs), Source::Graphs(encoding)) => Some(
                items
                    .iter()
                    .map(|&item| {
                        encoding.apply(&graphs[item], dataset.label(item), jitter.as_mut())
                    })
                    .collect(),
            ),
            (Items::Images(images), Source::Images(shape)) => {
                ensure!(
                    images.shape == *shape,
                    "its images are {:?}, but the model takes {shape:?}",
                    images.shape
                );
                let inked = || {
                    items
                        .iter()
                        .map(|&item| inked_pixels(images, item, dataset.label(item)))
                        .collect::<Result<_>>()
                };
                (blueprint.architecture.model == Model::Graph).then(inked)
            }
            (Items::Graphs(_), _) => bail!("it has graphs, but the model takes images"),
            (Items::Images(_), _) => bail!("it has images, but the model takes graphs"),
        };
        let layers = blueprint.architecture.widths.len();
        Ok(Self {
            dataset: dataset.clone(),
            items: items.to_vec(),
            graphs: graphs.transpose()?,
            layers,
            grids: Cache::default(),
        })
    }

    /// The class of each item.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = u32> {
        self.items.iter().map(|&item| self.dataset.label(item))
    }

    /// The batch of the items at `places` among this feeder's.
    pub fn input(&self, places: &[usize], device: &Device) -> Result<Input> {
        let (None, Items::Images(images)) = (&self.graphs, &self.dataset.items) else {
            let graphs =
                self.graphs.iter().flat_map(|graphs| places.iter().map(|&place| &graphs[place]));
            return Ok(Input::Graphs(Batch::new(&graphs.collect::<Vec<_>>(), device)?));
        };
        let (items, mut ink) = (places.iter().map(|&place| self.items[place]), Vec::new());
        items.clone().for_each(|item| ink.extend(images.ink(item)));
        let labels: Vec<_> = items.map(|item| self.dataset.label(item)).collect();
        let levels = self.grids.get_or_make(device.clone(), || {
            levels(images.shape, self.layers, device).map(Arc::new)
        });
        Ok(Input::Images {
            x: Tensor::from_data(TensorData::new(ink, [places.len(), images.area(), 1]), device),
            levels: (*levels).clone()?,
            labels: Tensor::from_data(labels.as_slice(), device),
        })
    }
}

impl Input {
    /// Each item's class.
    pub fn labels(&self) -> Tensor<1, Int> {
        let (Self::Graphs(Batch { labels, .. }) | Self::Images { labels, .. }) = self;
        labels.clone()
    }
}

/// The inked pixels, each joined to its eight neighbours, with their ink and place as features.
fn inked_pixels(images: &Images, image: usize, label: u32) -> Result<Graph> {
    let ([rows, columns], inked) =
        (images.shape, images.ink(image).enumerate().filter(|&(_, ink)| ink > 0.0));
    let (pixels, ink): (Vec<_>, Vec<f32>) =
        inked.map(|(at, ink)| ([at / columns, at % columns].map(|at| at as u32), ink)).unzip();
    let places = || pixels.iter().map(|pixel: &[u32; 2]| pixel.map(|at| at as f32));
    let last = [rows, columns].map(|side| (side.max(2) - 1) as f32);
    let features = Table::from_rows(
        ink.into_iter()
            .zip(places())
            .map(|(ink, [row, column])| [ink, row / last[0], column / last[1]]),
    );
    let edges = window_edges(&pixels, [1, 1], Loops::Without);
    let pseudo = Coordinates::cartesian().of(&Points::new(Table::from_rows(places()))?, &edges)?;
    Ok(Graph::new(features, edges, pseudo, label)?)
}

fn levels(
    shape: [usize; 2],
    count: usize,
    device: &Device,
) -> Result<Vec<Level>, burn_spline::Error> {
    let level = |level: usize| {
        let [rows, columns] = shape.map(|side| side.div_ceil(1 << level) as u32);
        let points = Points::new(Table::from_rows(
            (0..rows * columns).map(|at| [at / columns, at % columns].map(|at| at as f32)),
        ))?;
        let edges = grid_edges([rows, columns], [REACH; 2], Loops::With)?;
        let pseudo =
            Coordinates::cartesian().with_scale(Scale::Fixed(REACH as f32)).of(&points, &edges)?;
        Ok(Level {
            edges: device_edges(&edges, &pseudo, [points.table().len(); 2], device)?,
            squares: VoxelGrid::new(&[2.0; 2]).with_axes(&[1, 0]).clusters(&points)?.grid()?,
        })
    };
    (0..count).map(level).collect()
}
