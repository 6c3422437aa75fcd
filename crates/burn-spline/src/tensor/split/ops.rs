use std::ops::Range;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, TensorMetadata};
use burn::tensor::Slice;

backend_trait! {
    [Autodiff]
    /// What [`split`](crate::tensor::split) and its kin stand on. Only autodiff does it its own way.
    trait SplitOps: Backend {
        /// Successive pieces of `sizes` from the start of axis `dim`.
        #[fusion(default)]
        fn split_floats(x: FloatTensor<Self>, dim: usize, sizes: Vec<usize>) -> Vec<FloatTensor<Self>> {
            let piece = |range: Range<usize>| {
                let (mut shape, mut slices) = (x.shape(), vec![Slice::full(); x.rank()]);
                (shape[dim], slices[dim]) = (range.len(), range.into());
                match shape.contains(&0) {
                    true => Self::float_empty(shape, &x.device(), x.dtype().into()),
                    false => Self::float_slice(x.clone(), &slices),
                }
            };
            ranges(&sizes).map(piece).collect()
        }
    }
}

#[cfg(feature = "host")]
impl<B: crate::backend::host::Host> SplitOps for B {}

#[cfg(feature = "cube")]
impl SplitOps for burn_cubecl::CubeBackend {}

pub(super) fn ranges(sizes: &[usize]) -> impl Iterator<Item = Range<usize>> {
    sizes.iter().scan(0, |start, size| Some(std::mem::replace(start, *start + size)..*start))
}
