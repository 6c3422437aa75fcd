//! The SplineConv layer.

mod autodiff;
mod config;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
mod layer;
pub(crate) mod ops;
pub(crate) mod plain;
pub(crate) mod spline_field;

pub use config::SplineConvConfig;
pub use layer::SplineConv;
