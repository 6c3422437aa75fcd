use std::array::from_fn;

use burn::backend::TensorMetadata;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_core::recurrent::Inputs;
use burn_spline_cube::Matrix;
use burn_spline_cube::recurrent::Layer;

use super::ops::{LayerInputs, LayerOutputs, LayerSetting, RecurrentGradientOps, RecurrentOps};
use crate::backend::cube::{gpu, gradient, matrix, tensor};

impl RecurrentOps for CubeBackend {
    fn recurrent_layer(inputs: LayerInputs<Self>, setting: LayerSetting) -> LayerOutputs<Self> {
        with_matrices(&inputs.get(), &setting, |layer, initial, x| {
            let ((results, trails), shapes) = (layer.forward(initial), setting.output_shapes());
            setting.keep(Some(trails));
            LayerOutputs::new(from_fn(|at| {
                Some(tensor(results[at].clone(), shapes[at]?, x.dtype, x))
            }))
        })
    }
}

impl RecurrentGradientOps for CubeBackend {
    fn recurrent_layer_backward(
        inputs: LayerInputs<Self>,
        gradients: LayerOutputs<Self>,
        setting: LayerSetting,
        wanted: [bool; 13],
    ) -> LayerInputs<Self> {
        let (inputs, gradients) =
            (inputs.get(), gradients.get().map(|gradient| gradient.as_ref().map(matrix)));
        let results = with_matrices(&inputs, &setting, |layer, _, _| {
            layer.backward(setting.take(), gradients.each_ref().map(Option::as_ref), &wanted.into())
        });
        let mut results = results.into_array();
        LayerInputs::new(from_fn(|at| {
            inputs[at]
                .as_ref()
                .and_then(|input| gradient(results[at].take(), input.shape(), input).get())
        }))
    }
}

fn with_matrices<R>(
    inputs: &[Option<CubeTensor>; 13],
    setting: &LayerSetting,
    run: impl FnOnce(Layer<'_>, [Option<&Matrix>; 2], &CubeTensor) -> R,
) -> R {
    let Inputs { x, initial, directions } =
        inputs.each_ref().map(|input| input.as_ref().map(matrix)).into();
    let (x, like) = x.zip(inputs[0].as_ref()).expect("a layer has an input");
    let (cell, widths, batch) = (setting.cell, setting.widths, &setting.batch);
    let layer = Layer {
        gpu: &gpu(like),
        cell,
        widths,
        batch,
        x,
        directions: &directions[..setting.directions],
    };
    run(layer, initial.each_ref().map(Option::as_ref), like)
}
