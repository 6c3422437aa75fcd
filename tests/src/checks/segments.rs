//! `segment_reduce`, which all pooling comes to.

use burn::tensor::{DType, Tensor, TensorData};
use burn_spline::Aggregation::{self, Max, Mean, Sum};
use burn_spline::{Groups, plain, segment_reduce, try_segment_reduce};

use crate::support::*;

checks![
    equals_the_plain_version,
    works_in_every_float_type,
    takes_strided_and_empty_tensors,
    nan_and_the_first_of_equals_win,
    refuses_groups_that_do_not_fit
];

type Reduce = fn(Tensor<3>, &Groups, Aggregation) -> Tensor<3>;

/// From one row in many groups to thousands in one.
fn run(on: &On, seed: u64, reduce: Reduce) -> Results {
    let mut random = Random::new(seed);
    let (items, rows, count) =
        (random.pick(&[1, 3]), random.pick(&[1, 7, 257, 2500]), random.pick(&[1, 2, 5, 300]));
    let (width, aggregation) = (random.pick(&AWKWARD_WIDTHS), [Sum, Mean, Max][seed as usize % 3]);
    let groups = Groups::new(numbers(&random.indices(&[rows], count)), count).unwrap();
    let x = on.leaf(random.values(&[items, rows, width]));
    let mut outcome = Outcome::new(
        reduce(x.clone(), &groups, aggregation),
        on.floats(random.values(&[items, count, width])),
    );
    outcome.gradient("x", &x);
    outcome.results
}

fn compare(on: &On, seed: u64) {
    let right = run(&On::reference(DType::F64), seed, plain::segment_reduce);
    on.each_variant(seed, |case| {
        assert_results(case, &run(on, seed, segment_reduce), &right, tolerance(on.dtype))
    });
}

fn equals_the_plain_version(on: &On) {
    (0..36).for_each(|seed| compare(on, seed));
}

fn works_in_every_float_type(on: &On) {
    on.other_float_types().iter().for_each(|on| (0..6).for_each(|seed| compare(on, seed)));
}

fn takes_strided_and_empty_tensors(on: &On) {
    let x = on.floats::<2>([[1.0, 2.0, 4.0], [8.0, 16.0, 32.0]]).transpose();
    assert_values(
        segment_reduce(x, &Groups::new(vec![1, 0, 1], 2).unwrap(), Sum),
        [[2.0, 16.0], [5.0, 40.0]],
    );
    let none = on.leaf::<2>(TensorData::new(Vec::<f32>::new(), [0, 2]));
    assert_values(segment_reduce(none, &Groups::new(Vec::new(), 2).unwrap(), Max), [[0.0; 2]; 2]);
}

fn nan_and_the_first_of_equals_win(on: &On) {
    let (x, groups) = (
        on.leaf::<2>([[2.0, 1.0], [2.0, f32::NAN], [f32::NEG_INFINITY, -3.0]]),
        Groups::new(vec![0, 0, 1], 2).unwrap(),
    );
    let out = segment_reduce(x.clone(), &groups, Max);
    assert_values(x.grad(&out.backward()).unwrap(), [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]);
    assert_values(out, [[2.0, f32::NAN], [f32::NEG_INFINITY, -3.0]]);
}

fn refuses_groups_that_do_not_fit(on: &On) {
    assert_refused(Groups::new(vec![0, 3], 3), &["3 in row 1", "0..3"]);
    assert_refused(Groups::new(Vec::new(), usize::MAX), &["count", "at most"]);
    assert_refused(
        try_segment_reduce(on.floats::<1>([1.0]), &Groups::new(vec![0], 1).unwrap(), Sum),
        &["`x`", "[N, C]"],
    );
}
