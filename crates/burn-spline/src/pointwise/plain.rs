use burn::tensor::Tensor;
use burn_spline_core::AdamStep;

/// [`elu`](crate::tensor::elu).
pub fn elu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    // Without the mask a large input would overflow, and leave NaN in its gradient.
    let positive = x.clone().greater_scalar(0);
    (x.clone().mask_fill(positive.clone(), 0).exp() - 1).mask_where(positive, x)
}

pub(super) fn adam_step<const D: usize>(
    [x, grad, first, second]: [Tensor<D>; 4],
    step: &AdamStep,
) -> [Tensor<D>; 3] {
    let AdamStep { betas: [slow, slower], rate, epsilon, penalty, kept } = *step;
    let grad = grad + x.clone() * penalty;
    let first = first * slow + grad.clone() * (1.0 - slow);
    let second = second * slower + grad.square() * (1.0 - slower);
    [x * kept - first.clone() * rate / (second.clone().sqrt() + epsilon), first, second]
}
