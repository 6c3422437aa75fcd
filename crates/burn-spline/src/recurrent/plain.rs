use burn::tensor::module::linear;
use burn::tensor::{FloatDType, Int, Tensor, TensorData};
use burn_spline_core::recurrent::Batch;

use super::RecurrentWeights;

/// One layer of an LSTM or GRU, whichever `directions` are the weights of: its output and its final
/// `h` and `c`. `x` is `[batch, steps, input]`, and states are `[directions, batch, width]`.
pub fn recurrent_layer(
    x: Tensor<3>,
    directions: &[RecurrentWeights],
    [h, c]: [Option<Tensor<3>>; 2],
    lengths: &[usize],
) -> (Tensor<3>, Tensor<3>, Option<Tensor<3>>) {
    let ([size, steps, _], device, dtype) = (x.dims(), x.device(), x.dtype());
    let lengths = TensorData::new(lengths.iter().map(|&length| length as i64).collect(), [size, 1]);
    let lengths = Tensor::<2, Int>::from_data(lengths, &device);
    let (mut outputs, mut final_h, mut final_c) = (Vec::new(), Vec::new(), Vec::new());
    for (direction, weights) in directions.iter().enumerate() {
        let [state, columns] = weights.weight_hh.dims();
        let is_gru = weights.weight_hr.is_none() && columns == 3 * state;
        let initial = |given: &Option<Tensor<3>>, width: usize| match given {
            Some(given) => given.clone().narrow(0, direction, 1).squeeze_dim(0),
            None => Tensor::<2>::zeros([size, width], (&device, dtype)),
        };
        let (mut h, mut c, mut by_time) =
            (initial(&h, state), (!is_gru).then(|| initial(&c, columns / 4)), Vec::new());
        for step in 0..steps {
            let time = if direction == 0 { step } else { steps - 1 - step };
            let padding = |like: &Tensor<2>| {
                lengths.clone().lower_equal_elem(time as i64).expand(like.dims())
            };
            let blanked = |values: Tensor<2>| values.clone().mask_fill(padding(&values), 0);
            let kept = |next: Tensor<2>, last: Tensor<2>| next.mask_where(padding(&last), last);
            let input = blanked(x.clone().narrow(1, time, 1).squeeze_dim(1));
            let (next_h, next_c) = cell(weights, input, h.clone(), c.clone());
            by_time.push(blanked(next_h.clone()));
            (h, c) = (kept(next_h, h), next_c.zip(c).map(|(next, last)| kept(next, last)));
        }
        if direction == 1 {
            by_time.reverse();
        }
        outputs.push(Tensor::stack::<3>(by_time, 1));
        final_h.push(h);
        final_c.extend(c);
    }
    (
        Tensor::cat(outputs, 2),
        Tensor::stack(final_h, 0),
        (!final_c.is_empty()).then(|| Tensor::stack(final_c, 0)),
    )
}

/// One step: of an LSTM if there is a `c`, and otherwise of a GRU.
fn cell(
    weights: &RecurrentWeights,
    x: Tensor<2>,
    h: Tensor<2>,
    c: Option<Tensor<2>>,
) -> (Tensor<2>, Option<Tensor<2>>) {
    let dtype = FloatDType::from(x.dtype());
    let [input, state] = [
        (x, &weights.weight_ih, &weights.bias_ih),
        (h.clone(), &weights.weight_hh, &weights.bias_hh),
    ]
    .map(|(values, weight, bias)| {
        linear(values, weight.val().cast(dtype), bias.as_ref().map(|bias| bias.val().cast(dtype)))
    });
    let hidden = c.as_ref().unwrap_or(&h).dims()[1];
    let gate = |share: &Tensor<2>, gate: usize| share.clone().narrow(1, gate * hidden, hidden);
    let sum = |index: usize| gate(&input, index) + gate(&state, index);
    let Some(c) = c else {
        let (reset, update) = (sigmoid(sum(0)), sigmoid(sum(1)));
        let new = (gate(&input, 2) + reset * gate(&state, 2)).tanh();
        return (new.clone() + update * (h - new), None);
    };
    let c = sigmoid(sum(1)) * c + sigmoid(sum(0)) * sum(2).tanh();
    let h = sigmoid(sum(3)) * c.clone().tanh();
    (
        weights.weight_hr.iter().fold(h, |h, projection| h.matmul(projection.val().cast(dtype))),
        Some(c),
    )
}

/// Burn's own rounds to `f32` on some backends.
fn sigmoid(x: Tensor<2>) -> Tensor<2> {
    ((x / 2).tanh() + 1) / 2
}

/// [`recurrent_layer`] in the layout of `batch`.
pub(super) fn layer(
    x: Tensor<3>,
    directions: &[RecurrentWeights],
    initial: [Option<Tensor<3>>; 2],
    batch: &Batch,
) -> [Option<Tensor<3>>; 3] {
    let turned =
        |tensor: Tensor<3>| if batch.batch_first { tensor } else { tensor.swap_dims(0, 1) };
    let (output, h, c) = recurrent_layer(turned(x), directions, initial, &batch.lengths);
    [Some(turned(output)), Some(h), c]
}
