//! Gradients against central differences, in f64.

use burn::tensor::{DType, TensorData};
use burn_spline::{Spline, spline_basis, spline_weighting};

use super::conv_case::{AGGREGATIONS, Case, Sizes};
use crate::support::*;

checks![of_the_two_ops, of_the_layer];

const STEP: f64 = 1e-6;

/// Compares each gradient that `run` gives with the change of its output in a random direction.
fn check(tensors: &Results, run: impl Fn(&Results) -> Results) {
    let dot = |a: &TensorData, b: &TensorData| {
        a.iter::<f64>().zip(b.iter::<f64>()).map(|(a, b)| a * b).sum::<f64>()
    };
    let results = run(tensors);
    let gradients: Vec<_> = results
        .iter()
        .filter_map(|(name, gradient)| Some((name.strip_prefix("grad.")?, gradient)))
        .collect();
    assert!(gradients.len() >= 3);
    for (name, gradient) in gradients {
        let direction = Random::new(7).values(gradient.shape());
        let loss = |step: f64| {
            let moved = tensors[name]
                .iter::<f64>()
                .zip(direction.iter::<f64>())
                .map(|(value, along)| value + step * along);
            let mut tensors = tensors.clone();
            tensors.insert(name.into(), TensorData::new(moved.collect(), gradient.shape().clone()));
            dot(&run(&tensors)["out"], &tensors["grad_out"])
        };
        let (numeric, analytic) =
            ((loss(STEP) - loss(-STEP)) / (2.0 * STEP), dot(gradient, &direction));
        assert!(
            analytic != 0.0 && (numeric - analytic).abs() < 1e-6 * analytic.abs().max(1.0),
            "{name}: {numeric} against {analytic}"
        );
    }
}

/// A case of each degree, with no coordinate at an end, where the slope has two values.
fn cases(sizes: Sizes) -> impl Iterator<Item = Case> {
    (1..=3).zip(AGGREGATIONS).map(move |(degree, aggregation)| {
        let mut case = Case::random(
            &mut Random::new(3),
            Spline::new(&[5, 4], &[true, false], degree).unwrap(),
            aggregation,
            sizes,
        );
        let inside = case.tensors["pseudo"].iter::<f64>().map(|u| 0.013 + 0.97 * u).collect();
        case.tensors.insert("pseudo".into(), TensorData::new(inside, [sizes.edges, 2]));
        case
    })
}

fn of_the_two_ops(on: &On) {
    let on = &on.with(DType::F64);
    for case in cases(Sizes::new(11, 11, [3, 4])) {
        check(&case.tensors, |tensors| {
            let (x, weight, pseudo) = (
                on.leaf::<3>(tensors["x"].clone()),
                on.leaf(tensors["weight"].clone()),
                on.leaf::<2>(tensors["pseudo"].clone()),
            );
            let (basis, index) = spline_basis(pseudo.clone(), &case.spline);
            let out = spline_weighting(x.clone().squeeze_dim(0), weight.clone(), basis, index);
            let mut outcome =
                Outcome::new(out.unsqueeze::<3>(), on.floats(tensors["grad_out"].clone()));
            outcome.gradient("x", &x).gradient("weight", &weight).gradient("pseudo", &pseudo);
            outcome.results
        });
    }
}

fn of_the_layer(on: &On) {
    for case in cases(Sizes { items: 2, ..Sizes::new(6, 17, [3, 4]) }) {
        check(&case.tensors, |tensors| {
            Case { tensors: tensors.clone(), ..case.clone() }.run(&on.with(DType::F64))
        });
    }
}
