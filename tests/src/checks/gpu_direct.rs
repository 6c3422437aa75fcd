//! The kernels on `CubeBackend` itself, without Fusion, and on rows padded as CUDA pads them.

use burn::backend::ops::{FloatTensorOps, IntTensorOps};
use burn::backend::{DispatchDevice, TensorMetadata, read_sync};
use burn::tensor::{DType, Shape, TensorData};
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline::ops::{ConvGradientOps, ConvOps, OptionalFloat, Setting};

use super::conv_case::{AGGREGATIONS, Case, Sizes};
use crate::support::*;

checks![matches_the_plain_version_on_padded_rows];

/// `data` with `padding` elements after each row, which would spoil any result that read them.
fn padded(on: &On, data: &TensorData, padding: usize) -> CubeTensor {
    let DispatchDevice::Cube(device) = on.device.clone().inner().as_dispatch().clone() else {
        panic!("these checks need a GPU");
    };
    let (is_float, mut shape) = (data.dtype().is_float(), data.shape().to_vec());
    let (values, width) = (data.iter::<f64>().collect::<Vec<_>>(), shape[shape.len() - 1]);
    let filler = std::iter::repeat_n(if is_float { f64::NAN } else { -1.0 }, padding);
    *shape.last_mut().unwrap() += padding;
    let wide = TensorData::new(
        values.chunks(width).flat_map(|row| row.iter().copied().chain(filler.clone())).collect(),
        shape,
    );
    let mut tensor = match is_float {
        true => CubeBackend::float_from_data(wide.convert::<f32>(), &device),
        false => CubeBackend::int_from_data(wide.convert::<i32>(), &device),
    };
    tensor.meta.shape = Shape::clone(data.shape());
    assert_eq!(&tensor.shape(), data.shape());
    tensor
}

fn matches_the_plain_version_on_padded_rows(on: &On) {
    let reference = On::reference(DType::F64);
    for (aggregation, (outputs, padding)) in AGGREGATIONS.into_iter().zip([(3, 1), (4, 4), (4, 3)])
    {
        let case =
            Case::small(aggregation, Sizes { items: 2, ..Sizes::new(40, 150, [4, outputs]) });
        let transposed =
            |data: &TensorData| reference.floats::<2>(data.clone()).transpose().into_data();
        let [x, pseudo, weight, bias, index, grad] =
            ["x", "pseudo", "weight", "bias", "edge_index", "grad_out"]
                .map(|name| padded(on, &case.tensors[name], padding));
        let root =
            OptionalFloat::Some(padded(on, &transposed(&case.tensors["lin.weight"]), padding));
        let setting = Setting {
            spline: case.spline.clone(),
            aggregation,
            nodes: [40; 2],
            cache: Default::default(),
        };

        let (out, winners) = CubeBackend::spline_conv(
            x.clone(),
            pseudo.clone(),
            weight.clone(),
            root.clone(),
            OptionalFloat::Some(bias),
            index.clone(),
            setting.clone(),
        );
        let gradients = <[_; 5]>::from(CubeBackend::spline_conv_backward(
            x, pseudo, weight, root, index, winners, grad, setting, [true; 5],
        ));
        let names = ["out", "grad.x", "grad.pseudo", "grad.weight", "grad.lin.weight", "grad.bias"];
        let tensors = std::iter::once(out).chain(gradients.map(|gradient| gradient.get().unwrap()));
        let mut ours: Results = names
            .into_iter()
            .map(String::from)
            .zip(tensors.map(|tensor| read_sync(CubeBackend::float_into_data(tensor)).unwrap()))
            .collect();
        ours.insert("grad.lin.weight".into(), transposed(&ours["grad.lin.weight"]));
        assert_results(
            &format!("{aggregation:?}"),
            &ours,
            &case.run_plain(&reference),
            tolerance(on.dtype),
        );
    }
}
