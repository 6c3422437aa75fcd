use burn::tensor::{Bool, FloatDType, IndexingUpdateOp, Int, Tensor};
use burn_spline_core::{Aggregation, Spline};

use crate::Edges;
use crate::plain::{spline_basis, spline_weighting};

/// The definition of [`SplineConv`](crate::SplineConv), for `x` of `[N, in]` or `[B, N, in]`,
/// `weight` of `[K, in, out]`, `root` of `[in, out]` and `bias` of `[out]`.
pub fn spline_conv<const D: usize>(
    x: Tensor<D>,
    edges: &Edges,
    spline: &Spline,
    aggregation: Aggregation,
    weight: Tensor<3>,
    root: Option<Tensor<2>>,
    bias: Option<Tensor<1>>,
) -> Tensor<D> {
    let (mut shape, outputs) = (x.dims(), weight.dims()[2]);
    (shape[D - 2], shape[D - 1]) = (edges.targets(), outputs);
    let mut out = Tensor::zeros(shape, (&x.device(), x.dtype()));
    if shape.contains(&0) {
        return out;
    }
    if !edges.is_empty() {
        let [sources, targets] =
            [0, 1].map(|end| edges.edge_index().narrow(0, end, 1).squeeze_dim::<1>(0));
        let (basis, index) =
            spline_basis(edges.coordinates().cast(FloatDType::from(x.dtype())), spline);
        let convolve = |x: Tensor<3>| {
            let x = x.squeeze_dim(0).select(0, sources.clone());
            let messages = spline_weighting(x, weight.clone(), basis.clone(), index.clone());
            aggregate(messages, targets.clone(), edges.targets(), aggregation)
        };
        out = Tensor::cat(x.clone().unsqueeze::<3>().iter_dim(0).map(convolve).collect(), 0)
            .reshape(shape);
    }
    if let Some(root) = root {
        out = out + x.matmul(root.unsqueeze());
    }
    bias.into_iter().fold(out, |out, bias| out + bias.unsqueeze())
}

/// Combines `messages`, `[E, out]`, into `[nodes, out]`.
fn aggregate(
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
