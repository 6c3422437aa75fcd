use burn::tensor::{FloatDType, Tensor};
use burn_spline_core::{Aggregation, Spline};

use crate::Edges;
use crate::plain::{spline_basis, spline_weighting};
use crate::segments::plain::aggregate;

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
