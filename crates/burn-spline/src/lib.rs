//! B-spline graph convolution (SplineCNN, Fey et al. 2018) for [Burn](https://burn.dev), with
//! PyG's meanings and kernels for CPUs and GPUs.
//!
//! ```
//! use burn::tensor::{Device, Int, Tensor};
//! use burn_spline::{Edges, Spline, SplineConvConfig};
//!
//! # fn main() -> Result<(), burn_spline::Error> {
//! let device = Device::default().autodiff();
//!
//! // Three nodes, three edges (a row of sources, a row of targets), two coordinates an edge.
//! let edge_index = Tensor::<2, Int>::from_data([[0, 1, 2], [1, 2, 1]], &device);
//! let pseudo = Tensor::<2>::from_data([[0.0, 0.5], [0.25, 1.0], [0.75, 0.1]], &device);
//! let edges = Edges::new(edge_index, pseudo, 3)?;
//!
//! let spline = Spline::new(&[5, 5], &[true, true], 1)?;
//! let conv = SplineConvConfig::new(8, 16, spline).init(&device);
//!
//! let y = conv.forward(Tensor::<2>::ones([3, 8], &device), &edges);
//! assert_eq!(y.dims(), [3, 16]);
//! let gradients = y.sum().backward();
//! assert!(conv.weight.grad(&gradients).is_some());
//! # Ok(())
//! # }
//! ```
//!
//! Whatever checks its arguments comes in two forms: `name` panics at the caller's line, and
//! `try_name` returns the [`Error`].
//!
//! The features `flex` (default), `ndarray`, `wgpu` and `cuda` enable a backend and its kernels;
//! `cuda-cpp` compiles the CUDA kernels through NVRTC. Any other backend gets the [`plain`] versions.

#![cfg_attr(
    feature = "ndarray",
    allow(deprecated, reason = "Burn is retiring NdArray; we still serve it")
)]

#[macro_use]
mod backend;
mod basis;
mod check;
mod conv;
mod edges;
mod pointwise;
mod pytorch;
mod recurrent;
mod segments;
pub mod tensor;
mod weighting;

pub use basis::{spline_basis, try_spline_basis};
pub use burn_spline_core::{Aggregation, Error, Groups, KeyMismatch, Spline};
pub use conv::{SplineConv, SplineConvConfig};
pub use edges::Edges;
pub use pointwise::{Adam, Moments, WeightDecay};
pub use pytorch::{PytorchOptions, load_pytorch, load_pytorch_with, save_pytorch};
pub use recurrent::{Gru, GruConfig, Lstm, LstmConfig, RecurrentWeights};
pub use segments::{segment_reduce, try_segment_reduce};
pub use weighting::{spline_weighting, try_spline_weighting};

/// Each operation composed of Burn's own tensor ops: its readable definition, the oracle of the
/// tests, and what runs on a backend without kernels. These do not check their arguments.
pub mod plain {
    pub use crate::basis::plain::spline_basis;
    pub use crate::conv::plain::spline_conv;
    pub use crate::pointwise::plain::elu;
    pub use crate::recurrent::plain::recurrent_layer;
    pub use crate::segments::plain::segment_reduce;
    pub use crate::tensor::topk::plain::topk;
    pub use crate::weighting::plain::spline_weighting;
}

/// The backend traits, for code that works on a backend's own tensors, such as `CubeBackend`'s
/// without Fusion. Arguments that do not fit together make these panic.
pub mod ops {
    pub use burn_spline_core::Selection;
    pub use burn_spline_core::recurrent::{Batch, Cell, Widths};

    pub use crate::backend::{OptionalFloat, OptionalInt};
    pub use crate::basis::ops::{BasisGradientOps, BasisOps};
    pub use crate::conv::ops::{ConvGradientOps, ConvOps, Setting};
    pub use crate::recurrent::ops::{
        LayerInputs, LayerOutputs, LayerSetting, RecurrentGradientOps, RecurrentOps, Tape,
    };
    pub use crate::segments::ops::{SegmentGradientOps, SegmentOps};
    pub use crate::tensor::rearrange::ops::{RearrangeOps, Rearrangement};
    pub use crate::tensor::split::ops::{JoinOps, SplitOps};
    pub use crate::tensor::topk::ops::TopKOps;
    pub use crate::weighting::ops::{WeightingGradientOps, WeightingOps};
}
