#![allow(unused_variables, reason = "a build may have no host backend")]

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, backend_extension};
use burn_spline_core::AdamStep;

#[backend_extension(Flex: cfg(feature = "flex"), NdArray: cfg(feature = "ndarray"), Autodiff)]
pub(crate) trait EluOps: Backend {
    fn fused_elu(x: FloatTensor<Self>) -> FloatTensor<Self>;
}

#[backend_extension(Flex: cfg(feature = "flex"), NdArray: cfg(feature = "ndarray"))]
pub(crate) trait StepOps: Backend {
    /// From ELU's result and its gradient.
    fn elu_gradient(y: FloatTensor<Self>, grad: FloatTensor<Self>) -> FloatTensor<Self>;

    /// The new parameter and moments.
    fn adam_step(
        x: FloatTensor<Self>,
        grad: FloatTensor<Self>,
        first: FloatTensor<Self>,
        second: FloatTensor<Self>,
        step: AdamStep,
    ) -> (FloatTensor<Self>, FloatTensor<Self>, FloatTensor<Self>);
}
