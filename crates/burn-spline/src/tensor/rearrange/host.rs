use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use burn::tensor::Element;
use burn_spline_core::CopyAxis;
use burn_spline_cpu::transpose::{Bits, contiguous};

use super::ops::{RearrangeOps, Rearrangement, for_every_kind};
use crate::backend::host::Host;

impl<B: Host> RearrangeOps for B {
    for_every_kind!(rearrange::<B>);
}

fn rearrange<B: Host>(x: FloatTensor<B>, how: &Rearrangement) -> FloatTensor<B> {
    match (how, x.dtype().size()) {
        (Rearrangement::Remove(_) | Rearrangement::Insert(_), _) => B::with_view(x, how),
        (_, 1) => permute::<B, u8>(x, how),
        (_, 2) => permute::<B, u16>(x, how),
        (_, 4) => permute::<B, u32>(x, how),
        _ => permute::<B, u64>(x, how),
    }
}

fn permute<B: Host, E: Bits + Element>(x: FloatTensor<B>, how: &Rearrangement) -> FloatTensor<B> {
    let shape = how.apply(&x.shape(), 1);
    let in_place = |strides: &[usize]| {
        let axes = CopyAxis::merged(shape.iter().copied().zip(how.apply(strides, 0)));
        axes.iter().all(|axis| axis.from == axis.to)
    };
    if B::lend_strided(&x).is_some_and(|(_, strides)| in_place(&strides)) {
        return B::with_view(x, how);
    }
    let (bits, strides) = B::strided::<E>(&x);
    let bits = contiguous(&bits, shape.iter().copied().zip(how.apply(&strides, 0)));
    B::from_bits(bits, shape, &x)
}
