use burn::tensor::{Bool, IndexingUpdateOp, Int, Tensor};
use burn_spline_core::{Aggregation, Groups};

/// The definition of [`segment_reduce`](crate::segment_reduce), for `x` that is not empty.
pub fn segment_reduce<const D: usize>(
    x: Tensor<D>,
    groups: &Groups,
    aggregation: Aggregation,
) -> Tensor<D> {
    let (mut shape, assignment) =
        (x.dims(), Tensor::<1, Int>::from_data(groups.assignment(), &x.device()));
    shape[D - 2] = groups.count();
    let reduce =
        |x: Tensor<3>| aggregate(x.squeeze_dim(0), assignment.clone(), groups.count(), aggregation);
    Tensor::cat(x.unsqueeze::<3>().iter_dim(0).map(reduce).collect(), 0).reshape(shape)
}

/// Combines `messages`, `[E, out]`, into `[nodes, out]`.
pub(crate) fn aggregate(
    messages: Tensor<2>,
    targets: Tensor<1, Int>,
    nodes: usize,
    aggregation: Aggregation,
) -> Tensor<2> {
    let sum = |values: Tensor<2>| {
        let zeros = Tensor::zeros([nodes, values.dims()[1]], (&values.device(), values.dtype()));
        zeros.select_assign(0, targets.clone(), values, IndexingUpdateOp::Add)
    };
    match aggregation {
        Aggregation::Sum => sum(messages),
        Aggregation::Mean => {
            sum(messages.clone()) / sum(messages.narrow(1, 0, 1).ones_like()).clamp_min(1)
        }
        Aggregation::Max => {
            sum(messages.clone().mask_fill(losers(messages.without_autodiff(), &targets, nodes), 0))
        }
    }
}

/// For each message and channel, whether it is not the first largest to reach its target.
fn losers(messages: Tensor<2>, targets: &Tensor<1, Int>, nodes: usize) -> Tensor<2, Bool> {
    let ([edges, channels], device) = (messages.dims(), &messages.device());
    let keys = messages.clone().mask_fill(messages.is_nan(), f64::INFINITY);
    let lowest = Tensor::<2>::full([nodes, channels], f64::NEG_INFINITY, (device, keys.dtype()));
    let largest = lowest.select_assign(0, targets.clone(), keys.clone(), IndexingUpdateOp::Max);

    let numbers = Tensor::<1, Int>::arange(0..edges as i64, device)
        .unsqueeze_dim::<2>(1)
        .expand([edges, channels]);
    let contenders =
        numbers.clone().mask_fill(keys.lower(largest.select(0, targets.clone())), edges as i64);
    let nobody = Tensor::<2, Int>::full([nodes, channels], edges as i64, device);
    let winners = nobody.select_assign(0, targets.clone(), contenders, IndexingUpdateOp::Min);
    winners.select(0, targets.clone()).not_equal(numbers)
}
