use burn::tensor::{Int, Tensor};

/// The definition of [`spline_weighting`](crate::spline_weighting). It holds a weight matrix for
/// every edge.
pub fn spline_weighting(
    x: Tensor<2>,
    weight: Tensor<3>,
    basis: Tensor<2>,
    index: Tensor<2, Int>,
) -> Tensor<2> {
    let ([edges, support], [_, _, outputs]) = (basis.dims(), weight.dims());
    let zeros = Tensor::zeros([edges, outputs], (&x.device(), x.dtype()));
    (0..support).fold(zeros, |out, s| {
        let matrices = weight.clone().select(0, index.clone().narrow(1, s, 1).squeeze_dim(1));
        let product = (x.clone().unsqueeze_dim(2) * matrices).sum_dim(1).squeeze_dim(1);
        out + basis.clone().narrow(1, s, 1) * product
    })
}
