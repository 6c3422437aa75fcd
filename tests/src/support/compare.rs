use std::collections::BTreeMap;
use std::fmt::Debug;

use burn::tensor::{DType, Gradients, Tensor, TensorData};
use burn_spline::Error;

/// An output and its gradients, by name.
pub type Results = BTreeMap<String, TensorData>;

/// The error allowed of a sum of many products in `dtype`, relative to the largest value.
pub fn tolerance(dtype: DType) -> f64 {
    match dtype {
        DType::F64 => 1e-12,
        DType::F16 => 2e-3,
        DType::BF16 => 1.6e-2,
        _ => 2e-5,
    }
}

/// Asserts equal shapes, NaN in the same places, and values within `tolerance` of the largest.
#[track_caller]
pub fn assert_close(what: &str, ours: &TensorData, right: &TensorData, tolerance: f64) {
    assert_eq!(ours.shape(), right.shape(), "the shape of {what}");
    let scale = right
        .iter::<f64>()
        .filter(|value| value.is_finite())
        .fold(1.0, |scale: f64, value| scale.max(value.abs()));
    for (place, (ours, right)) in ours.iter::<f64>().zip(right.iter::<f64>()).enumerate() {
        let close = ours == right
            || (ours.is_nan() && right.is_nan())
            || (ours - right).abs() <= tolerance * scale;
        assert!(close, "{what}: element {place} is {ours}, not {right}");
    }
}

#[track_caller]
pub fn assert_values<const D: usize>(ours: Tensor<D>, right: impl Into<TensorData>) {
    let ours = ours.into_data();
    assert_close("the result", &ours, &right.into(), tolerance(ours.dtype()));
}

/// Asserts that each of `ours` is close to its namesake.
#[track_caller]
pub fn assert_results(case: &str, ours: &Results, right: &Results, tolerance: f64) {
    assert!(!ours.is_empty());
    ours.iter().for_each(|(name, ours)| {
        assert_close(&format!("{name} ({case})"), ours, &right[name], tolerance)
    });
}

#[track_caller]
pub fn assert_same_bits(case: &str, ours: &Results, others: &Results) {
    assert!(!ours.is_empty() && ours.keys().eq(others.keys()));
    ours.iter().for_each(|(name, ours)| {
        assert!(ours.as_bytes() == others[name].as_bytes(), "{name} differs ({case})")
    });
}

/// Asserts an error whose message has all of `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, words: &[&str]) {
    let message = result.expect_err("this should have been refused").to_string();
    words.iter().for_each(|word| assert!(message.contains(word), "{word:?} is not in {message:?}"));
}

/// Gathers an output, and then the gradients of its product with `grad_out`.
pub struct Outcome {
    pub results: Results,
    gradients: Gradients,
}

impl Outcome {
    pub fn new<const D: usize>(out: Tensor<D>, grad_out: Tensor<D>) -> Self {
        // In this order, because a GPU reads lazily and the product could reuse the output's memory.
        let gradients = (out.clone() * grad_out).backward();
        Self { results: [("out".to_owned(), out.into_data())].into(), gradients }
    }

    /// Adds the gradient of `leaf`, which must have one just if it asked for one.
    #[track_caller]
    pub fn gradient<const D: usize>(&mut self, name: &str, leaf: &Tensor<D>) -> &mut Self {
        let gradient = leaf.grad(&self.gradients);
        assert_eq!(gradient.is_some(), leaf.is_require_grad(), "whether {name} has a gradient");
        self.results
            .extend(gradient.map(|gradient| (format!("grad.{name}"), gradient.into_data())));
        self
    }
}
