use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use burn_spline_core::AdamStep;
use burn_spline_cpu::pointwise;

use super::ops::{EluOps, StepOps};
use crate::backend::host::Host;

impl<B: Host> EluOps for B {
    fn fused_elu(x: FloatTensor<B>) -> FloatTensor<B> {
        with_real!(x, |T| B::float_tensor(pointwise::elu(&B::floats::<T>(&x)), x.shape(), &x))
    }
}

impl<B: Host> StepOps for B {
    fn elu_gradient(y: FloatTensor<B>, grad: FloatTensor<B>) -> FloatTensor<B> {
        with_real!(y, |T| {
            let of_x = pointwise::elu_gradient(&B::floats::<T>(&y), &B::floats(&grad));
            B::float_tensor(of_x, y.shape(), &y)
        })
    }

    fn adam_step(
        x: FloatTensor<B>,
        grad: FloatTensor<B>,
        first: FloatTensor<B>,
        second: FloatTensor<B>,
        step: AdamStep,
    ) -> (FloatTensor<B>, FloatTensor<B>, FloatTensor<B>) {
        with_real!(x, |T| {
            let inputs = [&x, &grad, &first, &second].map(B::floats::<T>);
            let results = pointwise::adam(&step, inputs.each_ref().map(|input| &**input));
            results.map(|values| B::float_tensor(values, x.shape(), &x)).into()
        })
    }
}
