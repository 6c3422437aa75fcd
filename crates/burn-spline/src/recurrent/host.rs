use std::array::from_fn;

use burn::backend::tensor::FloatTensor;
use burn::tensor::Element;
use burn_spline_core::recurrent::Inputs;
use burn_spline_cpu::Real;
use burn_spline_cpu::recurrent::Layer;

use super::ops::{LayerInputs, LayerOutputs, LayerSetting, RecurrentGradientOps, RecurrentOps};
use crate::backend::host::Host;

impl<B: Host> RecurrentOps for B {
    fn recurrent_layer(inputs: LayerInputs<B>, setting: LayerSetting) -> LayerOutputs<B> {
        let inputs = inputs.get();
        let x = inputs[0].as_ref().expect("a layer has an input");
        with_real!(*x, |T| {
            let forward = |layer: Layer<'_, T>, initial: [Option<&[T]>; 2]| {
                layer.forward(initial, setting.tape.is_some())
            };
            let (mut results, tape) = with_slices::<B, T, _>(&inputs, &setting, forward);
            setting.keep(tape);
            let shapes = setting.output_shapes();
            LayerOutputs::new(from_fn(|at| {
                Some(B::float_tensor(std::mem::take(&mut results[at]), shapes[at]?, x))
            }))
        })
    }
}

impl<B: Host> RecurrentGradientOps for B {
    fn recurrent_layer_backward(
        inputs: LayerInputs<B>,
        gradients: LayerOutputs<B>,
        setting: LayerSetting,
        wanted: [bool; 13],
    ) -> LayerInputs<B> {
        let (inputs, gradients) = (inputs.get(), gradients.get());
        with_real!(*inputs[0].as_ref().expect("a layer has an input"), |T| {
            let gradients =
                gradients.each_ref().map(|gradient| gradient.as_ref().map(B::floats::<T>));
            let results = with_slices::<B, T, _>(&inputs, &setting, |layer, _| {
                layer.backward(
                    setting.take(),
                    gradients.each_ref().map(Option::as_deref),
                    &wanted.into(),
                )
            });
            let mut results = results.into_array();
            LayerInputs::new(from_fn(|at| {
                B::gradient(results[at].take(), inputs[at].as_ref()?).get()
            }))
        })
    }
}

fn with_slices<B: Host, T: Real + Element, R>(
    inputs: &[Option<FloatTensor<B>>; 13],
    setting: &LayerSetting,
    run: impl FnOnce(Layer<'_, T>, [Option<&[T]>; 2]) -> R,
) -> R {
    let slices = inputs.each_ref().map(|input| input.as_ref().map(B::floats::<T>));
    let Inputs { x, initial, directions } = slices.each_ref().map(Option::as_deref).into();
    let (cell, widths, batch) = (setting.cell, setting.widths, &setting.batch);
    run(
        Layer {
            cell,
            widths,
            batch,
            x: x.unwrap_or_default(),
            directions: &directions[..setting.directions],
        },
        initial,
    )
}
