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

/// The backward pass of a split. `Dispatch` could not route its list of tensors, and need not.
pub trait JoinOps: Backend {
    /// Two or more `parts`, none of them empty, side by side along axis `dim`.
    fn join_floats(parts: Vec<FloatTensor<Self>>, dim: usize) -> FloatTensor<Self> {
        Self::float_cat(parts, dim)
    }
}

#[cfg(feature = "cube")]
impl SplitOps for burn_cubecl::CubeBackend {}

#[cfg(feature = "cube")]
impl JoinOps for burn_cubecl::CubeBackend {}

#[cfg(feature = "cube")]
impl<B: burn::backend::fusion::FusionBackend> JoinOps for burn::backend::fusion::Fusion<B> {}

pub(super) fn ranges(sizes: &[usize]) -> impl Iterator<Item = Range<usize>> {
    sizes.iter().scan(0, |start, size| Some(std::mem::replace(start, *start + size)..*start))
}
