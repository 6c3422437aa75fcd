use burn::tensor::{DType, Int, Tensor, TensorData};
use burn_spline::{Spline, plain, spline_basis, spline_weighting, try_spline_basis};

use crate::support::*;

checks![
    matches_pyg,
    matches_the_plain_version,
    open_ramp_clamps,
    open_ramp_has_its_slope_at_the_ends,
    closed_ramp_wraps,
    nan_gives_nan_with_valid_rows,
    takes_no_points,
    takes_strided_points,
    refuses_other_dimensions,
];

type Basis = fn(Tensor<2>, &Spline) -> (Tensor<2>, Tensor<2, Int>);

fn matches_pyg(on: &On) {
    for (name, basis) in FIXTURE_SPLINES
        .into_iter()
        .flat_map(|name| [spline_basis as Basis, plain::spline_basis].map(|basis| (name, basis)))
    {
        let mut case = pyg_case(&format!("ops-{name}"));
        case.insert("out".into(), case["basis"].clone());
        let ours = run(on, basis, &spline_of(&case), &case["pseudo"], &case["grad.basis"]);
        assert_results(name, &ours, &case, tolerance(on.dtype));
    }
}

fn matches_the_plain_version(on: &On) {
    for seed in on.seeds(24) {
        let mut random = Random::new(seed);
        let (spline, points) = (random.spline(256), random.pick(&[1, 2, 63, 64, 65, 257]));
        // From -1 to 2, so that both clamping and wrapping occur.
        let pseudo = random.coordinates(points, spline.dims());
        let pseudo = TensorData::new(
            pseudo.iter::<f64>().map(|u| 3.0 * u - 1.0).collect(),
            pseudo.shape().clone(),
        );
        let grad = random.values(&[points, spline.support()]);
        let right = run(&On::reference(DType::F64), plain::spline_basis, &spline, &pseudo, &grad);
        on.each_variant(seed, |case| {
            assert_results(
                case,
                &run(on, spline_basis, &spline, &pseudo, &grad),
                &right,
                tolerance(on.dtype),
            )
        });
    }
}

fn run(on: &On, basis: Basis, spline: &Spline, pseudo: &TensorData, grad: &TensorData) -> Results {
    let pseudo = on.leaf(pseudo.clone());
    let (values, index) = basis(pseudo.clone(), spline);
    let mut outcome = Outcome::new(values, on.floats(grad.clone()));
    outcome.gradient("pseudo", &pseudo).results.insert("index".into(), index.into_data());
    outcome.results
}

/// Five knots of degree 1 with the weights 10 to 50: the values and slopes at `points`.
fn ramp<const N: usize>(on: &On, open: bool, points: [f32; N]) -> [Tensor<1>; 2] {
    let pseudo = on.leaf::<1>(points);
    let (basis, index) = spline_basis(pseudo.clone(), &Spline::new(&[5], &[open], 1).unwrap());
    let weight = on.floats::<1>([10.0, 20.0, 30.0, 40.0, 50.0]).reshape([5, 1, 1]);
    let values = spline_weighting(on.floats([[1.0]; N]), weight, basis, index).reshape([N]);
    [values.clone(), pseudo.grad(&values.sum().backward()).unwrap()]
}

fn open_ramp_clamps(on: &On) {
    let [values, slopes] =
        ramp(on, true, [-0.3, -1e-7, 1.7, f32::INFINITY, f32::NEG_INFINITY, f32::MAX]);
    assert_values(values, [10.0, 10.0, 50.0, 50.0, 10.0, 50.0]);
    assert_values(slopes, [0.0; 6]);
}

fn open_ramp_has_its_slope_at_the_ends(on: &On) {
    let [values, slopes] = ramp(on, true, [0.0, 0.3, 1.0]);
    assert_values(values, [10.0, 22.0, 50.0]);
    assert_values(slopes, [40.0; 3]);
}

fn closed_ramp_wraps(on: &On) {
    let [values, slopes] = ramp(on, false, [-0.1, 1.0, 3.1, -1e-9]);
    assert_values(values, [30.0, 10.0, 15.0, 10.0]);
    assert_values(slopes, [-200.0, 50.0, 50.0, -200.0]);
}

fn nan_gives_nan_with_valid_rows(on: &On) {
    let spline = Spline::new(&[5, 3], &[true, false], 2).unwrap();
    let (basis, index) = spline_basis(
        on.floats::<2>([[f32::NAN, 0.5], [0.5, f32::NAN], [0.5, f32::INFINITY]]),
        &spline,
    );
    assert_values(basis, [[f32::NAN; 9]; 3]);
    assert!(index.into_data().iter::<i64>().all(|row| (0..15).contains(&row)));
}

fn takes_no_points(on: &On) {
    let pseudo = Tensor::<2>::zeros([0, 2], &on.device).require_grad();
    let (basis, index) =
        spline_basis(pseudo.clone(), &Spline::new(&[3, 3], &[true; 2], 1).unwrap());
    assert_eq!([basis.dims(), index.dims()], [[0, 4]; 2]);
    assert_eq!(pseudo.grad(&basis.backward()).unwrap().dims(), [0, 2]);
}

fn takes_strided_points(on: &On) {
    let spline = Spline::new(&[4, 3], &[true, false], 2).unwrap();
    let strided = on.floats::<2>(Random::new(0).coordinates(3, 9)).transpose().slice([1..8, 1..3]);
    assert_values(
        spline_basis(strided.clone(), &spline).0,
        spline_basis(on.floats::<2>(strided.into_data()), &spline).0.into_data(),
    );
}

fn refuses_other_dimensions(on: &On) {
    let spline = Spline::new(&[3, 3], &[true; 2], 1).unwrap();
    assert_refused(
        try_spline_basis(on.floats::<2>([[0.5; 3]; 4]), &spline),
        &["pseudo", "[4, 3]", "[E, 2]"],
    );
    assert_refused(
        try_spline_basis(on.floats::<1>([0.5; 4]), &spline),
        &["pseudo", "[4]", "[E, 2]"],
    );
    assert_refused(
        try_spline_basis(on.floats::<3>([[[0.5; 2]]]), &spline),
        &["pseudo", "[1, 1, 2]"],
    );
}
