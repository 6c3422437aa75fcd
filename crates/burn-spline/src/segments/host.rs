use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use burn::tensor::{Shape, TensorData};
use burn_spline_core::{Aggregation, Groups};
use burn_spline_cpu::segments::Segments;

use super::ops::{SegmentGradientOps, SegmentOps};
use crate::backend::OptionalInt;
use crate::backend::host::Host;
use crate::tensor::ShapeExt;

impl<B: Host> SegmentOps for B {
    fn segment_reduce(
        x: FloatTensor<B>,
        groups: Groups,
        aggregation: Aggregation,
    ) -> (FloatTensor<B>, OptionalInt<B>) {
        with_real!(x, |T| {
            let (out, winners) =
                segments(&x.shape(), &groups, aggregation).forward(&B::floats::<T>(&x));
            let shape = x.shape().with_extent(-2, groups.count());
            let winners = (aggregation == Aggregation::Max)
                .then(|| B::int_from_data(TensorData::new(winners, shape.clone()), &x.device()));
            (B::float_tensor(out, shape, &x), OptionalInt::new(winners))
        })
    }
}

impl<B: Host> SegmentGradientOps for B {
    fn segment_reduce_backward(
        grad: FloatTensor<B>,
        winners: OptionalInt<B>,
        groups: Groups,
        aggregation: Aggregation,
    ) -> FloatTensor<B> {
        let winners = winners.get();
        with_real!(grad, |T| {
            let winners = winners.as_ref().and_then(B::lend).unwrap_or_default();
            let out = segments(&grad.shape(), &groups, aggregation)
                .backward(&B::floats::<T>(&grad), winners);
            B::float_tensor(out, grad.shape().with_extent(-2, groups.assignment().len()), &grad)
        })
    }
}

fn segments<'a>(shape: &Shape, groups: &'a Groups, aggregation: Aggregation) -> Segments<'a> {
    Segments {
        groups,
        aggregation,
        items: shape[..shape.rank() - 2].iter().product(),
        width: shape.extent(-1),
    }
}
