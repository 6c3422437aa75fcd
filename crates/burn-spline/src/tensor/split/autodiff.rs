use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, TensorMetadata};

use super::ops::{JoinOps, SplitOps, ranges};
use crate::backend::autodiff::record_several;
use crate::tensor::ShapeExt;

impl<B: SplitOps + JoinOps, C: CheckpointStrategy> SplitOps for Autodiff<B, C> {
    fn split_floats(x: FloatTensor<Self>, dim: usize, sizes: Vec<usize>) -> Vec<FloatTensor<Self>> {
        let (shape, device, dtype) = (x.shape(), x.device(), x.dtype().into());
        let pieces = B::split_floats(x.primitive().clone(), dim, sizes.clone());
        record_several::<B, C, 1>([Some(&x)], pieces, move |gradients, _| {
            // Each stretch of pieces that went unused becomes one block of zeros.
            let zeros =
                |len: usize| B::float_zeros(shape.with_extent(dim as isize, len), &device, dtype);
            let (mut parts, mut end) = (Vec::new(), 0);
            for (range, gradient) in ranges(&sizes).zip(gradients) {
                if let Some(gradient) =
                    gradient.filter(|gradient| gradient.shape().num_elements() > 0)
                {
                    parts.extend((end < range.start).then(|| zeros(range.start - end)));
                    parts.push(gradient);
                    end = range.end;
                }
            }
            parts.extend((end < shape[dim] || parts.is_empty()).then(|| zeros(shape[dim] - end)));
            [if parts.len() == 1 { parts.pop() } else { Some(B::join_floats(parts, dim)) }]
        })
    }
}
