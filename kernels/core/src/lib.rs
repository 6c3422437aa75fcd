//! What the CPU and GPU kernels of `burn-spline` share: the geometry of a spline, the error type,
//! and the plans that order a graph's work. Nothing here knows about tensors.

mod adjacency;
mod aggregation;
mod cache;
mod error;
pub mod parallel;
pub mod plan;
mod spline;

pub use adjacency::Adjacency;
pub use aggregation::Aggregation;
pub use cache::{Cache, GraphCache};
pub use error::{Error, KeyMismatch, or_panic};
pub use spline::{Axis, COORDINATE_SLACK, Spline};
