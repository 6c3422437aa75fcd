//! Everything around [`SplineConv`](burn_spline::SplineConv): graphs and batches, edges and their
//! coordinates, clusters and pooling, and [readers](read). Meanings are PyG's.
//!
//! Graphs are built on the host, and features stay on their device.
//!
//! ```
//! use burn::tensor::Device;
//! use burn_spline::Aggregation;
//! use burn_spline_graph::*;
//!
//! # fn main() -> Result<(), burn_spline::Error> {
//! let points = Points::new(Table::from_rows([[0.0, 0.0], [0.5, 0.5], [3.0, 0.0], [3.0, 2.5]]))?;
//! let edges = knn_edges(&points, 2, Loops::Without)?;
//! let pseudo = Coordinates::cartesian().of(&points, &edges)?;
//! let features = Table::from_rows([[1.0]; 4]);
//! let graph = Graph::new(features, edges, pseudo, 0)?.with_positions(points.into_table())?;
//!
//! let batch = Batch::new(&[&graph, &graph], &Device::default())?;
//! let voxels = VoxelGrid::new(&[2.0, 2.0]).clusters(batch.points()?)?;
//! let coarse = batch.pooled(voxels.clusters(), Aggregation::Max, Coordinates::cartesian())?;
//! assert_eq!(coarse.x.dims(), [6, 1]);
//! assert_eq!(global_mean_pool(coarse.x, &coarse.membership).dims(), [2, 1]);
//! # Ok(())
//! # }
//! ```

mod batch;
mod clusters;
mod coordinates;
mod dataset;
mod edges;
mod graph;
mod membership;
mod points;
pub mod read;
mod readout;
mod table;

pub use batch::Batch;
pub use clusters::{Clusters, VoxelGrid, Voxels, graclus, normalized_cut};
pub use coordinates::{Coordinates, Scale, edge_lengths, target_degree};
pub use dataset::{GraphBatcher, GraphDataset};
pub use edges::*;
pub use graph::Graph;
pub use membership::Membership;
pub use points::Points;
pub use readout::*;
pub use table::Table;
