//! `nll_loss`.

use burn::tensor::{Tensor, TensorData};
use burn_spline::tensor::{Nll, Reduction, nll_loss, try_nll_loss};

use crate::support::*;

checks![
    matches_pytorch,
    an_ignored_row_adds_nothing,
    a_mean_of_no_rows_is_nan,
    sums_sixteen_bit_floats_in_f32,
    a_bad_target_never_gives_a_plausible_loss,
    refuses_bad_shapes,
];

const REDUCTIONS: [(&str, Reduction); 3] =
    [("mean", Reduction::Mean), ("sum", Reduction::Sum), ("none", Reduction::None)];

fn matches_pytorch(on: &On) {
    for ((name, reduction), weighted) in
        REDUCTIONS.into_iter().flat_map(|reduction| [(reduction, true), (reduction, false)])
    {
        let case = tensor_case(&format!("nll-{name}-{weighted}"));
        let (x, weight) = (
            on.leaf(case["x"].clone()),
            case.get("weight").map(|weight| on.floats(weight.clone())),
        );
        let loss = nll_loss(
            x.clone(),
            on.ints(case["target"].clone()),
            Nll { weight, reduction, ..Nll::default() },
        );
        let mut outcome = Outcome::new(loss, on.floats(case["grad_out"].clone()));
        assert_results(name, &outcome.gradient("x", &x).results, &case, tolerance(on.dtype));
    }
}

fn an_ignored_row_adds_nothing(on: &On) {
    for ignore_index in [0, -100] {
        let x = on.leaf::<2>([
            [f32::NAN, f32::INFINITY],
            [f32::NAN, -2.0],
            [f32::NEG_INFINITY, f32::NAN],
        ]);
        let (target, weight) =
            (on.ints([ignore_index, 1, ignore_index]), Some(on.floats([f32::INFINITY, 4.0])));
        let loss = nll_loss(x.clone(), target, Nll { weight, ignore_index, ..Nll::default() });
        assert_values(x.grad(&loss.backward()).unwrap(), [[0.0, 0.0], [0.0, -1.0], [0.0, 0.0]]);
        assert_values(loss, [2.0]);
    }
    // No 32-bit target is this one, though its low bits are 1.
    let options = Nll { ignore_index: (1 << 40) + 1, ..Nll::default() };
    assert_values(nll_loss(on.floats([[-1.0, -2.0]]), on.ints([1]), options), [2.0]);
}

fn a_mean_of_no_rows_is_nan(on: &On) {
    let x = on.leaf::<2>([[-1.0, -2.0]]);
    let loss = nll_loss(x.clone(), on.ints([-100]), Nll::default());
    assert_values(x.grad(&loss.backward()).unwrap(), [[0.0, 0.0]]);
    assert_values(loss, [f32::NAN]);
    for ((_, reduction), right) in REDUCTIONS.into_iter().zip([&[f32::NAN][..], &[0.0], &[]]) {
        let (x, target) = (Tensor::zeros([0, 3], &on.device), Tensor::zeros([0], &on.device));
        assert_values(nll_loss(x, target, Nll { reduction, ..Nll::default() }), right);
    }
}

fn sums_sixteen_bit_floats_in_f32(on: &On) {
    for on in on.other_float_types() {
        let x = on.floats(TensorData::new(vec![-100.0; 3000], [3000, 1]));
        let loss = nll_loss(x, Tensor::zeros([3000], &on.device), Nll::default());
        assert_eq!(loss.dtype(), on.dtype);
        assert_values(loss, [100.0]);
    }
}

fn a_bad_target_never_gives_a_plausible_loss(on: &On) {
    for ((_, reduction), bad) in REDUCTIONS.into_iter().zip([2, -1, 1 << 30]) {
        let options = Nll { weight: Some(on.floats([0.0, 0.0])), reduction, ..Nll::default() };
        let loss = try_nll_loss(on.floats([[-1.0, -2.0]; 2]), on.ints([0, bad]), options);
        match on.target.is_gpu() {
            true => assert!(loss.unwrap().into_data().iter::<f32>().last().unwrap().is_nan()),
            false => assert_refused(loss, &["`target`", &format!("{bad} in row 1"), "0..2"]),
        }
    }
}

fn refuses_bad_shapes(on: &On) {
    let x = || on.floats::<2>([[-1.0, -2.0]]);
    assert_refused(try_nll_loss(x(), on.ints([0, 1]), Nll::default()), &["`target`", "[2]", "[1]"]);
    let options = Nll { weight: Some(on.floats([1.0; 3])), ..Nll::default() };
    assert_refused(try_nll_loss(x(), on.ints([0]), options), &["`weight`", "[3]", "[2]"]);
    assert_refused(
        try_nll_loss(Tensor::zeros([1, 0], &on.device), on.ints([0]), Nll::default()),
        &["`log_probs`"],
    );
}
