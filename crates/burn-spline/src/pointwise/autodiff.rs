use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;

use super::ops::{EluOps, StepOps};
use crate::backend::autodiff::record;

impl<B: EluOps + StepOps, C: CheckpointStrategy> EluOps for Autodiff<B, C> {
    fn fused_elu(x: FloatTensor<Self>) -> FloatTensor<Self> {
        let y = B::fused_elu(x.primitive().clone());
        record::<B, C, 1>([Some(&x)], y.clone(), |grad, _| [Some(B::elu_gradient(y, grad))])
    }
}
