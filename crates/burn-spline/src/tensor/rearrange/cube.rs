use burn::backend::TensorMetadata;
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::FloatTensor;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_cube::transpose::contiguous;

use super::ops::{RearrangeOps, Rearrangement, for_every_kind};
use crate::backend::cube::{gpu, strided, tensor};

impl RearrangeOps for CubeBackend {
    for_every_kind!(rearrange);
}

fn rearrange(x: CubeTensor, how: &Rearrangement) -> CubeTensor {
    let shape = how.apply(&x.shape(), 1);
    let Rearrangement::Permute(_) = how else {
        return CubeBackend::float_reshape(x, shape.into());
    };
    let (source, strides) = strided(&x);
    let axes = shape.iter().copied().zip(how.apply(&strides, 0));
    tensor(contiguous(&gpu(&x), &source, axes), shape, x.dtype, &x)
}
