use std::sync::Arc;

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn_spline_core::Cache;

use super::ops::{WeightingGradientOps, WeightingOps};
use crate::backend::OptionalFloat;
use crate::backend::autodiff::record;

impl<B: WeightingOps + WeightingGradientOps, C: CheckpointStrategy> WeightingOps
    for Autodiff<B, C>
{
    fn spline_weighting(
        x: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        basis: FloatTensor<Self>,
        index: IntTensor<Self>,
        cache: Arc<Cache>,
    ) -> FloatTensor<Self> {
        let inputs = [&x, &weight, &basis];
        let [x, weight, basis] = inputs.map(|input| input.primitive().clone());
        let out = B::spline_weighting(
            x.clone(),
            weight.clone(),
            basis.clone(),
            index.clone(),
            cache.clone(),
        );
        record::<B, C, 3>(inputs.map(Some), out, move |grad, wanted| {
            <[_; 3]>::from(B::spline_weighting_backward(
                x, weight, basis, index, grad, cache, wanted,
            ))
            .map(OptionalFloat::get)
        })
    }
}
