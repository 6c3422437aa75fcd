use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::{IntDType, TensorData};
use burn_spline_core::Spline;
use burn_spline_cpu::basis;

use super::ops::{BasisGradientOps, BasisOps};
use crate::backend::host::Host;

impl<B: Host> BasisOps for B {
    fn spline_basis(
        pseudo: FloatTensor<B>,
        spline: Spline,
        dtype: IntDType,
    ) -> (FloatTensor<B>, IntTensor<B>) {
        let shape = [pseudo.shape()[0], spline.support()];
        with_real!(pseudo, |T| {
            let (basis, index) = basis::forward::<T, B::Index>(&spline, &B::floats(&pseudo));
            let index = TensorData::new(index, shape).convert_dtype(dtype.into());
            (B::float_tensor(basis, shape, &pseudo), B::int_from_data(index, &pseudo.device()))
        })
    }
}

impl<B: Host> BasisGradientOps for B {
    fn spline_basis_backward(
        pseudo: FloatTensor<B>,
        grad: FloatTensor<B>,
        spline: Spline,
    ) -> FloatTensor<B> {
        with_real!(pseudo, |T| {
            let gradient = basis::backward::<T>(&spline, &B::floats(&pseudo), &B::floats(&grad));
            B::float_tensor(gradient, pseudo.shape(), &pseudo)
        })
    }
}
