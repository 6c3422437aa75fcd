use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn_spline_core::{Aggregation, Groups};

use super::ops::{SegmentGradientOps, SegmentOps};
use crate::backend::OptionalInt;
use crate::backend::autodiff::record;

impl<B: SegmentOps + SegmentGradientOps, C: CheckpointStrategy> SegmentOps for Autodiff<B, C> {
    fn segment_reduce(
        x: FloatTensor<Self>,
        groups: Groups,
        aggregation: Aggregation,
    ) -> (FloatTensor<Self>, OptionalInt<Self>) {
        let (out, winners) = B::segment_reduce(x.primitive().clone(), groups.clone(), aggregation);
        let rule =
            move |grad, _| [Some(B::segment_reduce_backward(grad, winners, groups, aggregation))];
        (record::<B, C, 1>([Some(&x)], out, rule), OptionalInt::None)
    }
}
