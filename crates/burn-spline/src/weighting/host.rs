use std::sync::Arc;

use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::Element;
use burn_spline_core::Cache;
use burn_spline_cpu::weighting::Weighting;
use burn_spline_cpu::{Real, check};

use super::ops::{RowCheckOps, WeightingGradientOps, WeightingOps};
use crate::backend::OptionalFloat;
use crate::backend::host::Host;

impl<B: Host> WeightingOps for B {
    fn spline_weighting(
        x: FloatTensor<B>,
        weight: FloatTensor<B>,
        basis: FloatTensor<B>,
        index: IntTensor<B>,
        _: Arc<Cache>,
    ) -> FloatTensor<B> {
        with_real!(x, |T| {
            let out = with_slices::<B, T, _>([&x, &weight, &basis], &index, |op| op.forward());
            B::float_tensor(out, [x.shape()[0], weight.shape()[2]], &x)
        })
    }
}

impl<B: Host> WeightingGradientOps for B {
    fn spline_weighting_backward(
        x: FloatTensor<B>,
        weight: FloatTensor<B>,
        basis: FloatTensor<B>,
        index: IntTensor<B>,
        grad: FloatTensor<B>,
        _: Arc<Cache>,
        wanted: [bool; 3],
    ) -> (OptionalFloat<B>, OptionalFloat<B>, OptionalFloat<B>) {
        with_real!(x, |T| {
            let [of_x, of_weight, of_basis] =
                with_slices::<B, T, _>([&x, &weight, &basis], &index, |op| {
                    op.backward(&B::floats(&grad), wanted)
                });
            (B::gradient(of_x, &x), B::gradient(of_weight, &weight), B::gradient(of_basis, &basis))
        })
    }
}

impl<B: Host> RowCheckOps for B {
    fn first_bad_row(index: IntTensor<B>, rows: usize) -> Option<usize> {
        check::first_bad_index(&B::indices(&index), rows)
    }
}

fn with_slices<B: Host, T: Real + Element, R>(
    floats: [&FloatTensor<B>; 3],
    index: &IntTensor<B>,
    run: impl FnOnce(Weighting<'_, T, B::Index>) -> R,
) -> R {
    let (edges, [_, inputs, outputs]) = (floats[0].shape()[0], floats[1].shape().dims());
    let [x, weight, basis] = &floats.map(B::floats);
    run(Weighting {
        x,
        weight,
        basis,
        index: &B::indices(index),
        edges,
        channels: [inputs, outputs],
    })
}
