//! The network of `train.py`, ported line by line.

use std::path::Path;

use burn::module::Module;
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor};
use burn_spline::tensor::elu;
use burn_spline::{Aggregation, Error, Spline, SplineConv, SplineConvConfig, load_pytorch};
use burn_spline_graph::read::Mesh;
use burn_spline_graph::{Batch, Coordinates, Graph, Points, Table, VoxelGrid, global_mean_pool};

/// What the network tells apart.
pub const CLASSES: [&str; 3] = ["sphere", "torus", "tube"];
/// The names and contents of trained weights, a mesh, and PyG's output for it.
pub const SAMPLE: [(&str, &[u8]); 3] = [
    ("net.pt", include_bytes!("../data/net.pt")),
    ("torus.obj", include_bytes!("../data/torus.obj")),
    ("torus.json", include_bytes!("../data/torus.json")),
];
/// The voxels along the longest side of a mesh.
const CELLS: f32 = 4.5;

/// Two SplineConv layers with BatchNorm, and voxel pooling between them.
#[derive(Module, Debug)]
pub struct Net {
    conv1: SplineConv,
    norm1: BatchNorm,
    conv2: SplineConv,
    norm2: BatchNorm,
    head: Linear,
}

impl Net {
    /// The network with the weights of a PyTorch file.
    pub fn load(weights: &Path, device: &Device) -> Result<Self, Error> {
        let spline = Spline::new(&[3; 3], &[true; 3], 1)?;
        let mut net = Self {
            conv1: SplineConvConfig::new(1, 8, spline.clone()).init(device),
            norm1: BatchNormConfig::new(8).init(device),
            conv2: SplineConvConfig::new(8, 16, spline).init(device),
            norm2: BatchNormConfig::new(16).init(device),
            head: LinearConfig::new(16, CLASSES.len()).init(device),
        };
        load_pytorch(&mut net, weights)?;
        Ok(net)
    }

    /// The log-probability of each class, `[1, 3]`.
    pub fn forward(&self, mesh: Mesh, device: &Device) -> Result<Tensor<2>, Error> {
        let (edges, points) = (mesh.edges()?, Points::new(mesh.positions)?);
        let pseudo = Coordinates::cartesian().of(&points, &edges)?;
        let grid = VoxelGrid::new(&[longest_side(points.table()) / CELLS; 3]);
        let ones = Table::from_rows(points.table().rows().map(|_| [1.0]));
        let graph = Graph::new(ones, edges, pseudo, 0)?.with_positions(points.into_table())?;

        let mut batch = Batch::new(&[graph], device)?;
        batch.x = elu(self.norm1.forward(self.conv1.forward(batch.x, &batch.edges)));
        let voxels = grid.clusters(batch.points()?)?;
        let batch = batch.pooled(voxels.clusters(), Aggregation::Max, Coordinates::cartesian())?;
        let x = elu(self.norm2.forward(self.conv2.forward(batch.x, &batch.edges)));
        Ok(log_softmax(self.head.forward(global_mean_pool(x, &batch.membership)), 1))
    }
}

fn longest_side(positions: &Table) -> f32 {
    positions
        .bounds(0..positions.len())
        .iter()
        .map(|[least, most]| most - least)
        .fold(0.0, f32::max)
}
