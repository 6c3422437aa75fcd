use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};

use super::ops::{RearrangeOps, Rearrangement};
use crate::backend::autodiff::record;

impl<B: RearrangeOps, C: CheckpointStrategy> RearrangeOps for Autodiff<B, C> {
    fn rearrange_floats(x: FloatTensor<Self>, how: Rearrangement) -> FloatTensor<Self> {
        let (back, out) = (how.inverse(), B::rearrange_floats(x.primitive().clone(), how));
        record::<B, C, 1>([Some(&x)], out, |gradient, _| {
            [Some(B::rearrange_floats(gradient, back))]
        })
    }

    fn rearrange_ints(x: IntTensor<Self>, how: Rearrangement) -> IntTensor<Self> {
        B::rearrange_ints(x, how)
    }

    fn rearrange_bools(x: BoolTensor<Self>, how: Rearrangement) -> BoolTensor<Self> {
        B::rearrange_bools(x, how)
    }
}
