//! The GPU kernels of `burn-spline`, in CubeCL, and their launches.
//!
//! The operations ([`basis`], [`weighting`], [`conv`]) stand on the products in `sparse`, which
//! work through lists that are sorted on the device (`plan`). Every result has one writer and one
//! order of summation, so there are no float atomics and the bits never vary. Only shared memory and
//! cube barriers are used, which every CubeCL runtime has.
//!
//! CubeCL emits no bounds checks, so kernels guard every index that they did not compute, and
//! shapes that do not fit together panic before any launch. Callers check first, for a better message.

#![expect(
    clippy::too_many_arguments,
    reason = "`#[cube]` adds one, and constants are passed apart"
)]
#![allow(clippy::collapsible_if, reason = "CubeCL resolves only a lone `comptime` condition early")]

pub mod basis;
pub mod conv;
mod dense;
mod device;
pub mod edges;
mod patch;
mod plan;
pub mod recurrent;
pub mod segments;
mod sparse;
pub mod topk;
pub mod transpose;
pub mod weighting;

#[cfg(feature = "inspect")]
pub use device::inspect;
pub use device::{Gpu, Matrix};
