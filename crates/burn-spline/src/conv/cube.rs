use burn::backend::TensorMetadata;
use burn::tensor::DType;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_cube::Gpu;
use burn_spline_cube::conv::Conv;

use super::ops::{ConvGradientOps, ConvOps, Setting};
use crate::backend::cube::{gpu, gradient, matrix, tensor};
use crate::backend::{OptionalFloat, OptionalInt};

impl ConvOps for CubeBackend {
    fn spline_conv(
        x: CubeTensor,
        pseudo: CubeTensor,
        weight: CubeTensor,
        root: OptionalFloat<Self>,
        bias: OptionalFloat<Self>,
        index: CubeTensor,
        setting: Setting,
    ) -> (CubeTensor, OptionalInt<Self>) {
        let (shape, bias) =
            (setting.output_shape(&x.shape(), &weight.shape()), bias.get().as_ref().map(matrix));
        let (out, winners) =
            conv(&gpu(&x), [&x, &pseudo, &weight, &index], root, &setting).forward(bias.as_ref());
        let winners = winners.map(|winners| tensor(winners, shape.clone(), DType::I32, &x));
        (tensor(out, shape, x.dtype, &x), OptionalInt::new(winners))
    }
}

impl ConvGradientOps for CubeBackend {
    fn spline_conv_backward(
        x: CubeTensor,
        pseudo: CubeTensor,
        weight: CubeTensor,
        root: OptionalFloat<Self>,
        index: CubeTensor,
        winners: OptionalInt<Self>,
        grad: CubeTensor,
        setting: Setting,
        wanted: [bool; 5],
    ) -> (
        OptionalFloat<Self>,
        OptionalFloat<Self>,
        OptionalFloat<Self>,
        OptionalFloat<Self>,
        OptionalFloat<Self>,
    ) {
        let ([_, inputs, outputs], winners) =
            (weight.shape().dims(), winners.get().as_ref().map(matrix));
        let [of_x, of_pseudo, of_weight, of_root, of_bias] =
            conv(&gpu(&x), [&x, &pseudo, &weight, &index], root, &setting).backward(
                &matrix(&grad),
                winners.as_ref(),
                wanted,
            );
        (
            gradient(of_x, x.shape(), &x),
            gradient(of_pseudo, pseudo.shape(), &pseudo),
            gradient(of_weight, weight.shape(), &weight),
            gradient(of_root, [inputs, outputs], &weight),
            gradient(of_bias, [outputs], &weight),
        )
    }
}

fn conv<'a>(
    gpu: &'a Gpu,
    tensors: [&CubeTensor; 4],
    root: OptionalFloat<CubeBackend>,
    setting: &'a Setting,
) -> Conv<'a> {
    let (Setting { spline, aggregation, nodes, cache }, [x, pseudo, weight, index]) =
        (setting, tensors.map(matrix));
    let (items, root) = (Setting::items(&tensors[0].shape()), root.get().as_ref().map(matrix));
    Conv {
        gpu,
        index,
        pseudo,
        nodes: *nodes,
        cache,
        spline,
        aggregation: *aggregation,
        items,
        x,
        weight,
        root,
    }
}
