use std::sync::Arc;

use burn::backend::TensorMetadata;
use burn::tensor::DType;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_core::{Aggregation, Groups};
use burn_spline_cube::segments::Segments;

use super::ops::{SegmentGradientOps, SegmentOps};
use crate::backend::OptionalInt;
use crate::backend::cube::{gpu, matrix, tensor};
use crate::tensor::ShapeExt;

impl SegmentOps for CubeBackend {
    fn segment_reduce(
        x: CubeTensor,
        groups: Groups,
        aggregation: Aggregation,
    ) -> (CubeTensor, OptionalInt<Self>) {
        let (out, winners) = segments(&groups, &x).forward(&matrix(&x), aggregation);
        let shape = x.shape().with_extent(-2, groups.count());
        let winners = winners.map(|winners| tensor(winners, shape.clone(), DType::I32, &x));
        (tensor(out, shape, x.dtype, &x), OptionalInt::new(winners))
    }
}

impl SegmentGradientOps for CubeBackend {
    fn segment_reduce_backward(
        grad: CubeTensor,
        winners: OptionalInt<Self>,
        groups: Groups,
        aggregation: Aggregation,
    ) -> CubeTensor {
        let winners = winners.get().as_ref().map(matrix);
        let out = segments(&groups, &grad).backward(&matrix(&grad), winners.as_ref(), aggregation);
        tensor(out, grad.shape().with_extent(-2, groups.assignment().len()), grad.dtype, &grad)
    }
}

fn segments(groups: &Groups, like: &CubeTensor) -> Arc<Segments> {
    groups.cache().get_or_make(like.device.clone(), || Segments::new(gpu(like), groups))
}
