use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::ops::{ConvGradientOps, ConvOps, Setting};
use crate::backend::autodiff::record;
use crate::backend::{OptionalFloat, OptionalInt};

impl<B: ConvOps + ConvGradientOps, C: CheckpointStrategy> ConvOps for Autodiff<B, C> {
    fn spline_conv(
        x: FloatTensor<Self>,
        pseudo: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        root: OptionalFloat<Self>,
        bias: OptionalFloat<Self>,
        index: IntTensor<Self>,
        setting: Setting,
    ) -> (FloatTensor<Self>, OptionalInt<Self>) {
        let (root, bias) = (root.get(), bias.get());
        let inputs = [Some(&x), Some(&pseudo), Some(&weight), root.as_ref(), bias.as_ref()];
        let [x, pseudo, weight] = [&x, &pseudo, &weight].map(|input| input.primitive().clone());
        let [root, bias] = [&root, &bias].map(|input| {
            OptionalFloat::<B>::new(input.as_ref().map(|input| input.primitive().clone()))
        });

        let (out, winners) = B::spline_conv(
            x.clone(),
            pseudo.clone(),
            weight.clone(),
            root.clone(),
            bias,
            index.clone(),
            setting.clone(),
        );
        let rule = move |grad, wanted| {
            let gradients = B::spline_conv_backward(
                x, pseudo, weight, root, index, winners, grad, setting, wanted,
            );
            <[_; 5]>::from(gradients).map(OptionalFloat::get)
        };
        (record::<B, C, 5>(inputs, out, rule), OptionalInt::None)
    }
}
