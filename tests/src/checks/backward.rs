//! `backward_with`.

use burn::tensor::Tensor;
use burn_spline::tensor::{backward_with, try_backward_with};

use crate::support::*;

checks![starts_from_the_given_gradients, refuses_bad_arguments];

fn starts_from_the_given_gradients(on: &On) {
    let (x, given) = (on.leaf::<1>([1.0, 2.0]), on.floats::<1>([10.0, -1.0]));
    // One output is a leaf, and one feeds another.
    let y = x.clone() * 3;
    let outputs = [y.clone(), y * 2, x.clone()].map(|output| (output, given.clone()));
    assert_values(x.grad(&backward_with(outputs)).unwrap(), [100.0, -10.0]);
    assert_values(given, [10.0, -1.0]);
}

fn refuses_bad_arguments(on: &On) {
    let refused = |outputs: Vec<(Tensor<1>, Tensor<1>)>, words| {
        assert_refused(try_backward_with(outputs).map(drop), &["`outputs`", words]);
    };
    refused(vec![], "at least one");
    refused(vec![(on.floats([1.0]), on.floats([1.0]))], "require_grad");
    refused(vec![(on.leaf([1.0, 2.0]), on.floats([1.0]))], "[2]");
}
