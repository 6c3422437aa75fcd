use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, TensorMetadata};
use burn::tensor::{IndexingUpdateOp, IntDType};
use burn_spline_core::Selection;

use super::ops::TopKOps;
use crate::backend::autodiff::record;

impl<B: TopKOps, C: CheckpointStrategy> TopKOps for Autodiff<B, C> {
    fn topk_floats(
        x: FloatTensor<Self>,
        selection: Selection,
        index: IntDType,
    ) -> (FloatTensor<Self>, IntTensor<Self>) {
        let (values, indices) = B::topk_floats(x.primitive().clone(), selection, index);
        let (shape, chosen) = (x.shape(), indices.clone());
        let rule = move |gradient: FloatTensor<B>, _| {
            let (last, zeros) = (
                shape.rank() - 1,
                B::float_zeros(shape, &gradient.device(), gradient.dtype().into()),
            );
            [Some(B::float_scatter(last, zeros, chosen, gradient, IndexingUpdateOp::Add))]
        };
        (record::<B, C, 1>([Some(&x)], values, rule), indices)
    }

    fn topk_ints(
        x: IntTensor<Self>,
        selection: Selection,
        index: IntDType,
    ) -> (IntTensor<Self>, IntTensor<Self>) {
        B::topk_ints(x, selection, index)
    }
}
