use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::{Element, IntDType, TensorData};
use burn_spline_core::Selection;
use burn_spline_cpu::topk::{Word, topk};

use super::ops::{TopKOps, encoding, output_shape};
use crate::backend::host::Host;
use crate::tensor::rearrange::ops::{RearrangeOps, Rearrangement};

impl<B: Host> TopKOps for B {
    fn topk_floats(
        x: FloatTensor<B>,
        selection: Selection,
        index: IntDType,
    ) -> (FloatTensor<B>, IntTensor<B>) {
        Self::topk_ints(x, selection, index)
    }

    fn topk_ints(
        x: IntTensor<B>,
        selection: Selection,
        index: IntDType,
    ) -> (IntTensor<B>, IntTensor<B>) {
        let unchanged = Rearrangement::Permute((0..x.rank()).collect());
        let x = B::rearrange_ints(x, unchanged);
        if x.dtype().size() == 4 {
            select::<B, i32>(&x, selection, index)
        } else {
            select::<B, i64>(&x, selection, index)
        }
    }
}

/// `x` is contiguous.
fn select<B: Host, W: Word + Element>(
    x: &IntTensor<B>,
    selection: Selection,
    index: IntDType,
) -> (IntTensor<B>, IntTensor<B>) {
    let (shape, chosen) = (x.shape(), output_shape(&x.shape(), &selection));
    let bits = &B::strided::<W>(x).0[..shape.num_elements()];
    let (values, indices) =
        topk::<W, B::Index>(bits, shape[shape.rank() - 1], encoding(x.dtype()), selection);
    let indices = TensorData::new(indices, chosen.clone()).convert_dtype(index.into());
    (B::from_bits(values, chosen.to_vec(), x), B::int_from_data(indices, &x.device()))
}
