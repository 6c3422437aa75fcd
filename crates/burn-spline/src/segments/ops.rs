use burn::backend::Backend;
use burn::backend::tensor::FloatTensor;
use burn_spline_core::{Aggregation, Groups};

use crate::backend::*;
#[cfg(feature = "cube")]
use crate::tensor::ShapeExt;

backend_trait! {
    [Autodiff]
    /// The kernel behind [`segment_reduce`](crate::segment_reduce), for a tensor that is not empty.
    trait SegmentOps: Backend {
        /// The result, and under a maximum the `i32` winners.
        #[fusion(meta = |x, groups: &Groups, aggregation: &Aggregation| {
            with_winners(x, ShapeExt::with_extent(&x.shape, -2, groups.count()), *aggregation)
        })]
        fn segment_reduce(x: FloatTensor<Self>, groups: Groups, aggregation: Aggregation) -> (FloatTensor<Self>, OptionalInt<Self>);
    }
}

backend_trait! {
    /// The backward pass of [`SegmentOps`].
    trait SegmentGradientOps: Backend {
        /// The gradient of `x`.
        #[fusion(dtype = grad, shape = grad.with_extent(-2, groups.assignment().len()))]
        fn segment_reduce_backward(
            grad: FloatTensor<Self>,
            #[extension_type] winners: OptionalInt<Self>,
            groups: Groups,
            aggregation: Aggregation,
        ) -> FloatTensor<Self>;
    }
}
