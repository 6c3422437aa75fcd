#![allow(unused_variables, reason = "a build may have no host backend")]

use std::sync::Arc;

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, backend_extension};
use burn_spline_core::Cache;

use crate::backend::*;

backend_trait! {
    [Autodiff]
    /// The kernel behind [`spline_weighting`](crate::spline_weighting).
    trait WeightingOps: Backend {
        /// `cache` carries what the backward pass can use again.
        #[fusion(dtype = x, shape = burn::tensor::Shape::new([x[0], weight[2]]))]
        fn spline_weighting(
            x: FloatTensor<Self>,
            weight: FloatTensor<Self>,
            basis: FloatTensor<Self>,
            index: IntTensor<Self>,
            cache: Arc<Cache>,
        ) -> FloatTensor<Self>;
    }
}

backend_trait! {
    /// The backward pass of [`WeightingOps`].
    trait WeightingGradientOps: Backend {
        /// The gradients of `x`, `weight` and `basis`.
        #[fusion(meta = |x, weight, basis, _, _, _, wanted: &[bool; 3]| (
            OptionalFloatMetadata::gradient(wanted[0], x),
            OptionalFloatMetadata::gradient(wanted[1], weight),
            OptionalFloatMetadata::gradient(wanted[2], basis),
        ))]
        fn spline_weighting_backward(
            x: FloatTensor<Self>,
            weight: FloatTensor<Self>,
            basis: FloatTensor<Self>,
            index: IntTensor<Self>,
            grad: FloatTensor<Self>,
            cache: Arc<Cache>,
            wanted: [bool; 3],
        ) -> (OptionalFloat<Self>, OptionalFloat<Self>, OptionalFloat<Self>);
    }
}

#[backend_extension(Flex: cfg(feature = "flex"), NdArray: cfg(feature = "ndarray"))]
pub(crate) trait RowCheckOps: Backend {
    /// The place of the first index outside `0..rows`.
    fn first_bad_row(index: IntTensor<Self>, rows: usize) -> Option<usize>;
}
