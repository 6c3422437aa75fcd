use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use burn::tensor::Element;
use burn_spline_cpu::transpose::{Bits, Part, join};

use super::ops::{JoinOps, SplitOps};
use crate::backend::host::Host;

impl<B: Host> SplitOps for B {}

impl<B: Host> JoinOps for B {
    fn join_floats(parts: Vec<FloatTensor<B>>, dim: usize) -> FloatTensor<B> {
        match parts[0].dtype().size() {
            2 => join_bits::<B, u16>(&parts, dim),
            4 => join_bits::<B, u32>(&parts, dim),
            _ => join_bits::<B, u64>(&parts, dim),
        }
    }
}

fn join_bits<B: Host, E: Bits + Element>(tensors: &[FloatTensor<B>], dim: usize) -> FloatTensor<B> {
    let part = |tensor| {
        let (bits, strides) = B::strided::<E>(tensor);
        Part::new(bits, &tensor.shape(), &strides, dim)
    };
    let (parts, mut shape): (Vec<_>, _) =
        (tensors.iter().map(part).collect(), tensors[0].shape().to_vec());
    shape[dim] = tensors.iter().map(|tensor| tensor.shape()[dim]).sum();
    B::from_bits(join(&parts, shape[..dim].iter().product()), shape, &tensors[0])
}
