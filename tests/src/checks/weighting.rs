use burn::tensor::{DType, Int, IntDType, Tensor, TensorData};
use burn_spline::{plain, spline_weighting, try_spline_weighting};

use crate::support::*;

checks![
    matches_pyg,
    matches_the_plain_version,
    matches_it_on_many_edges,
    matches_it_in_other_float_types,
    takes_strided_arguments,
    takes_empty_arguments,
    survives_rows_out_of_range,
    refuses_shapes_that_differ,
];

type Weighting = fn(Tensor<2>, Tensor<3>, Tensor<2>, Tensor<2, Int>) -> Tensor<2>;

fn run(on: &On, weighting: Weighting, case: &Results, wanted: [bool; 3]) -> Results {
    let data = |name: &str| case[name].clone();
    let x = on.floats(data("x")).set_require_grad(wanted[0]);
    let weight = on.floats(data("weight")).set_require_grad(wanted[1]);
    let basis = on.floats(data("basis")).set_require_grad(wanted[2]);
    let out = weighting(x.clone(), weight.clone(), basis.clone(), on.ints(data("index")));
    let mut outcome = Outcome::new(out, on.floats(data("grad_out")));
    outcome.gradient("x", &x).gradient("weight", &weight).gradient("basis", &basis);
    outcome.results
}

/// Any basis, and rows that repeat within an edge.
fn random_case(
    random: &mut Random,
    [edges, support, rows, inputs, outputs]: [usize; 5],
) -> Results {
    let tensors = [
        ("x", random.values(&[edges, inputs])),
        ("weight", random.values(&[rows, inputs, outputs])),
        ("basis", random.values(&[edges, support])),
        ("index", random.indices(&[edges, support], rows)),
        ("grad_out", random.values(&[edges, outputs])),
    ];
    tensors.map(|(name, data)| (name.to_owned(), data)).into()
}

fn compare(on: &On, seed: u64, case: &Results, wanted: [bool; 3]) {
    let right = run(&On::reference(DType::F64), plain::spline_weighting, case, wanted);
    on.each_variant(seed, |name| {
        assert_results(name, &run(on, spline_weighting, case, wanted), &right, tolerance(on.dtype))
    });
}

fn matches_pyg(on: &On) {
    for name in FIXTURE_SPLINES {
        let case = pyg_case(&format!("ops-{name}"));
        assert_results(
            name,
            &run(on, spline_weighting, &case, [true; 3]),
            &case,
            tolerance(on.dtype),
        );
    }
}

fn matches_the_plain_version(on: &On) {
    for seed in on.seeds(30) {
        let mut random = Random::new(seed);
        let [inputs, outputs] = [(); 2].map(|()| random.pick(&AWKWARD_WIDTHS[..13]));
        let sizes = [
            random.pick(&[1, 7, 33, 65]),
            random.pick(&[1, 2, 5]),
            random.pick(&[1, 3, 300]),
            inputs,
            outputs,
        ];
        let wanted = random.pick(&[
            [true; 3],
            [true; 3],
            [true, false, false],
            [false, true, false],
            [false, false, true],
        ]);
        compare(on, seed, &random_case(&mut random, sizes), wanted);
    }
}

/// Enough work for several blocks and threads, with weight rows both below and above a few vectors.
fn matches_it_on_many_edges(on: &On) {
    for (seed, sizes) in (0..).zip([[9001, 2, 7, 1, 18], [1500, 2, 2, 37, 6]]) {
        compare(on, seed, &random_case(&mut Random::new(seed), sizes), [true; 3]);
    }
}

fn matches_it_in_other_float_types(on: &On) {
    for on in on.other_float_types() {
        compare(&on, 0, &random_case(&mut Random::new(0), [40, 4, 5, 12, 9]), [true; 3]);
    }
}

fn takes_strided_arguments(on: &On) {
    let mut random = Random::new(0);
    let x = on.floats::<2>(random.values(&[9, 11])).slice([2..9, 4..8]);
    let weight = on.floats::<3>(random.values(&[5, 4, 6])).swap_dims(0, 2);
    let basis = on.floats::<2>(random.values(&[3, 7])).transpose();
    let index = on.ints::<2>(random.indices(&[7, 5], 6)).slice([0..7, 1..4]);
    let copies = spline_weighting(
        on.floats(x.to_data()),
        on.floats(weight.to_data()),
        on.floats(basis.to_data()),
        on.ints(index.to_data()),
    );
    assert_values(spline_weighting(x, weight, basis, index), copies.into_data());
}

fn takes_empty_arguments(on: &On) {
    // The plain version builds no graph for these, so only the kernels have gradients.
    for sizes @ [edges, .., outputs] in
        [[0, 2, 3, 4, 5], [3, 0, 3, 4, 5], [3, 2, 3, 0, 5], [3, 2, 3, 4, 0]]
    {
        let case = random_case(&mut Random::new(0), sizes);
        let out = spline_weighting(
            on.floats(case["x"].clone()),
            on.floats(case["weight"].clone()),
            on.floats(case["basis"].clone()),
            on.ints(case["index"].clone()),
        );
        assert_values(out, TensorData::zeros::<f32, _>([edges, outputs]));
        if on.target != Target::Plain {
            for (name, result) in run(on, spline_weighting, &case, [true; 3]) {
                let like = &case[name.strip_prefix("grad.").unwrap_or("grad_out")];
                assert_close(
                    &name,
                    &result,
                    &TensorData::zeros::<f32, _>(like.shape().clone()),
                    0.0,
                );
            }
        }
    }
}

fn survives_rows_out_of_range(on: &On) {
    let wide = on.device.supports_dtype(DType::I64).then_some((1_i64 << 32, IntDType::I64));
    for (bad, dtype) in [(-1, IntDType::I32), (2, IntDType::I32), (i32::MAX.into(), IntDType::I32)]
        .into_iter()
        .chain(wide)
    {
        let index =
            Tensor::from_data(TensorData::from([[0, 1], [1, bad]]), (&on.device, dtype.into()));
        let result = try_spline_weighting(
            on.floats([[1.0], [1.0]]),
            on.floats([[[2.0]], [[4.0]]]),
            on.floats([[0.5; 2]; 2]),
            index,
        );
        match on.target.is_gpu() {
            true => assert_values(result.unwrap(), [[3.0], [f32::NAN]]),
            false => assert_refused(result, &["index", &format!("{bad} at [1, 1]"), "0..2"]),
        }
    }
}

fn refuses_shapes_that_differ(on: &On) {
    let attempt = |x: [usize; 2], rows: usize, basis: [usize; 2], index: [usize; 2]| {
        let device = &on.device;
        try_spline_weighting(
            Tensor::ones(x, device),
            Tensor::ones([rows, 3, 2], device),
            Tensor::ones(basis, device),
            Tensor::zeros(index, device),
        )
    };
    assert_refused(attempt([5, 4], 6, [5, 2], [5, 2]), &["`x`", "[5, 4]", "[5, 3]"]);
    assert_refused(attempt([5, 3], 6, [4, 2], [4, 2]), &["`basis`", "[4, 2]", "[5, 2]"]);
    assert_refused(attempt([5, 3], 6, [5, 2], [5, 1]), &["`index`", "[5, 1]", "[5, 2]"]);
    assert_refused(attempt([5, 3], 0, [5, 2], [5, 2]), &["`index`", "0..0"]);
}
