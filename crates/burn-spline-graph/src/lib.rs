//! Graphs on the host, batches of them on a device, and readouts, for
//! [`burn-spline`](burn_spline). Meanings are PyG's.
//!
//! ```
//! use burn::tensor::Device;
//! use burn_spline_graph::{Batch, Graph, Table, cartesian, global_mean_pool, window_edges};
//!
//! # fn main() -> Result<(), burn_spline::Error> {
//! let pixels = [[0, 0], [0, 1], [1, 1]];
//! let positions = Table::from_rows(pixels.map(|pixel| pixel.map(|at| at as f32)));
//! let edges = window_edges(&pixels, 1);
//! let pseudo = cartesian(&positions, &edges)?;
//! let graph = Graph::new(positions, edges, pseudo, 0)?;
//!
//! let batch = Batch::new(&[&graph, &graph], &Device::default())?;
//! assert_eq!(global_mean_pool(batch.x, &batch.membership).dims(), [2, 2]);
//! # Ok(())
//! # }
//! ```

mod batch;
mod coordinates;
mod graph;
mod grid;
mod readout;
mod table;

pub use batch::{Batch, GraphBatcher};
pub use coordinates::cartesian;
pub use graph::{EdgeList, Graph};
pub use grid::window_edges;
pub use readout::{
    Membership, global_max_pool, global_mean_pool, try_global_max_pool, try_global_mean_pool,
};
pub use table::Table;
