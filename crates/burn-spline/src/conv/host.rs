use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::{Element, TensorData};
use burn_spline_core::Aggregation;
use burn_spline_cpu::conv::{Conv, Graph};
use burn_spline_cpu::{Isa, Real};

use super::ops::{ConvGradientOps, ConvOps, Setting};
use crate::backend::host::Host;
use crate::backend::{OptionalFloat, OptionalInt};

impl<B: Host> ConvOps for B {
    fn spline_conv(
        x: FloatTensor<B>,
        pseudo: FloatTensor<B>,
        weight: FloatTensor<B>,
        root: OptionalFloat<B>,
        bias: OptionalFloat<B>,
        index: IntTensor<B>,
        setting: Setting,
    ) -> (FloatTensor<B>, OptionalInt<B>) {
        let (shape, root, bias) =
            (setting.output_shape(&x.shape(), &weight.shape()), root.get(), bias.get());
        with_real!(x, |T| {
            let (out, winners) = with_slices::<B, T, _>(
                [&x, &pseudo, &weight],
                root.as_ref(),
                &index,
                &setting,
                |conv| conv.forward(bias.as_ref().map(B::floats).as_deref()),
            );
            let winners = (setting.aggregation == Aggregation::Max)
                .then(|| B::int_from_data(TensorData::new(winners, shape.clone()), &x.device()));
            (B::float_tensor(out, shape, &x), OptionalInt::new(winners))
        })
    }
}

impl<B: Host> ConvGradientOps for B {
    fn spline_conv_backward(
        x: FloatTensor<B>,
        pseudo: FloatTensor<B>,
        weight: FloatTensor<B>,
        root: OptionalFloat<B>,
        index: IntTensor<B>,
        winners: OptionalInt<B>,
        grad: FloatTensor<B>,
        setting: Setting,
        wanted: [bool; 5],
    ) -> (OptionalFloat<B>, OptionalFloat<B>, OptionalFloat<B>, OptionalFloat<B>, OptionalFloat<B>)
    {
        let (root, winners, [_, inputs, outputs]) =
            (root.get(), winners.get(), weight.shape().dims());
        let winners = winners.as_ref().and_then(B::lend).unwrap_or_default();
        with_real!(x, |T| {
            let [of_x, of_pseudo, of_weight, of_root, of_bias] = with_slices::<B, T, _>(
                [&x, &pseudo, &weight],
                root.as_ref(),
                &index,
                &setting,
                |conv| conv.backward(&B::floats(&grad), winners, wanted),
            );
            (
                B::gradient(of_x, &x),
                B::gradient(of_pseudo, &pseudo),
                B::gradient(of_weight, &weight),
                OptionalFloat::new(
                    of_root.map(|values| B::float_tensor(values, [inputs, outputs], &weight)),
                ),
                OptionalFloat::new(
                    of_bias.map(|values| B::float_tensor(values, [outputs], &weight)),
                ),
            )
        })
    }
}

fn with_slices<B: Host, T: Real + Element, R>(
    floats: [&FloatTensor<B>; 3],
    root: Option<&FloatTensor<B>>,
    index: &IntTensor<B>,
    setting: &Setting,
    run: impl FnOnce(Conv<'_, T, B::Index>) -> R,
) -> R {
    let (x_shape, [_, inputs, outputs]) = (floats[0].shape(), floats[2].shape().dims());
    let [x, pseudo, weight] = &floats.map(B::floats);
    run(Conv {
        isa: Isa::current(),
        graph: Graph {
            index: &B::indices(index),
            pseudo,
            nodes: setting.nodes,
            cache: &setting.cache,
        },
        spline: &setting.spline,
        aggregation: setting.aggregation,
        items: Setting::items(&x_shape),
        x,
        weight,
        root: root.map(B::floats).as_deref(),
        channels: [inputs, outputs],
    })
}
