use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::IntDType;
use burn_spline_core::Spline;

use super::ops::{BasisGradientOps, BasisOps};
use crate::backend::autodiff::record;

impl<B: BasisOps + BasisGradientOps, C: CheckpointStrategy> BasisOps for Autodiff<B, C> {
    fn spline_basis(
        pseudo: FloatTensor<Self>,
        spline: Spline,
        dtype: IntDType,
    ) -> (FloatTensor<Self>, IntTensor<Self>) {
        let points = pseudo.primitive().clone();
        let (basis, index) = B::spline_basis(points.clone(), spline.clone(), dtype);
        let rule = move |grad, _| [Some(B::spline_basis_backward(points, grad, spline))];
        (record::<B, C, 1>([Some(&pseudo)], basis, rule), index)
    }
}
