//! The CPU kernels of `burn-spline`: slices in, slices out, with SIMD and threads.
//!
//! The operations ([`basis`], [`weighting`], [`conv`]) stand on three passes over a plan
//! (`sparse`), which stand on a few register-blocked loops (`simd`). Those are written once, and
//! the instruction set is chosen at run time. Slices that do not match their stated shapes make a
//! kernel panic; callers check shapes first, to give a better message.

pub mod basis;
pub mod check;
pub mod conv;
mod dense;
mod matrix;
mod memory;
pub mod pointwise;
mod real;
pub mod recurrent;
pub mod segments;
mod simd;
mod sparse;
pub mod topk;
pub mod transpose;
pub mod weighting;

pub use real::{Index, Real};
pub use simd::Isa;
