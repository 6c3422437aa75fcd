//! What the CPU and GPU kernels of `burn-spline` share: the geometry of a spline, the error type,
//! and the plans that order a graph's work. Nothing here knows about tensors.

mod adam;
mod adjacency;
mod aggregation;
mod axes;
mod cache;
mod error;
mod file;
mod groups;
mod order;
pub mod parallel;
pub mod plan;
pub mod recurrent;
mod spline;

pub use adam::AdamStep;
pub use adjacency::Adjacency;
pub use aggregation::Aggregation;
pub use axes::CopyAxis;
pub use cache::{Cache, GraphCache};
pub use error::{Error, KeyMismatch, or_panic};
pub use file::write_whole;
pub use groups::Groups;
pub use order::{Encoding, Selection};
pub use spline::{Axis, COORDINATE_SLACK, Spline};
