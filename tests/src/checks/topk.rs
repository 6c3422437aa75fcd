//! `topk`.

use burn::tensor::kind::Ordered;
use burn::tensor::{DType, Int, Tensor, TensorData};
use burn_spline::plain;
use burn_spline::tensor::{TopK, topk, try_topk};
use rand::prelude::*;

use crate::support::*;

checks![
    matches_pytorch,
    matches_the_plain_version,
    selects_from_long_rows_in_any_order,
    orders_nan_zeros_and_equals,
    orders_every_type_to_its_last_bit,
    takes_none,
    refuses_bad_arguments,
];

/// Unsorted results may come in any order, so they are compared as sets along `dim`.
#[track_caller]
fn assert_plain<const D: usize, K: Ordered>(
    case: &str,
    x: &Tensor<D, K>,
    k: usize,
    dim: usize,
    options: TopK,
) {
    let (values, indices) = topk(x.clone(), k, dim as isize - D as isize, options);
    assert_eq!((values.dtype(), values.dims()), (x.dtype(), indices.dims()));
    let rows = |indices: Tensor<D, Int>| {
        let mut rows: Vec<_> = indices.swap_dims(dim, D - 1).into_data().iter::<i64>().collect();
        rows.chunks_mut(k).filter(|_| !options.sorted).for_each(<[_]>::sort_unstable);
        rows
    };
    let case = format!("{k} along {dim} of {:?}, {:?}, {options:?}, {case}", x.dims(), x.dtype());
    assert!(
        rows(indices.clone()) == rows(plain::topk(x.clone(), k, dim, options.largest).1),
        "the indices of {case}"
    );
    assert_close(&case, &values.into_data(), &x.clone().gather(dim, indices).into_data(), 0.0);
}

fn matches_pytorch(on: &On) {
    for largest in [true, false] {
        let case = tensor_case(&format!("topk-{largest}"));
        let x = on.leaf::<3>(case["x"].clone());
        let (values, indices) = topk(x.clone(), 4, -2, TopK { largest, ..TopK::default() });
        let mut outcome = Outcome::new(values, on.floats(case["grad_out"].clone()));
        outcome.results.insert("indices".into(), indices.into_data());
        assert_results("topk", &outcome.gradient("x", &x).results, &case, 0.0);
    }
}

fn matches_the_plain_version(on: &On) {
    for seed in on.seeds(120) {
        let mut random = Random::new(seed);
        let (dim, len) = (
            random.pick(&[0, 1, 2, 2]),
            random.pick(&[1, 2, 7, 16, 17, 24, 32, 33, 47, 64, 65, 131, 257, 600]),
        );
        let mut shape = [(); 3].map(|()| random.pick(&[1, 2, 3]));
        shape[dim] = len;
        let k = random.pick(&[1, 3, 8, 9, 16, 17, 50, len / 2 + 1, len]).min(len);
        let options =
            TopK { largest: random.0.random_bool(0.5), sorted: random.0.random_bool(0.7) };
        // There are 257 values, so long rows have many equals.
        let x = on.floats::<3>(random.values(&shape));
        let x = if seed % 3 == 0 { x.flip([2]) } else { x };
        on.each_variant(seed, |variant| {
            assert_plain(variant, &x, k, dim, options);
            assert_plain(variant, &(x.clone() * 8).int(), k, dim, options);
        });
    }
}

fn selects_from_long_rows_in_any_order(on: &On) {
    const LEN: usize = 140_003;
    let orders: [fn(usize) -> usize; 5] =
        [|at| at * 7919 % 100_003, |at| at, |at| LEN - at, |_| 1, |at| at % 32];
    for (order, (k, sorted)) in
        orders.into_iter().zip([(700, true), (5, false), (300, true), (40, true), (16, false)])
    {
        let x =
            on.floats::<1>(TensorData::new((0..LEN).map(|at| order(at) as f32).collect(), [LEN]));
        assert_plain("a long row", &x, k, 0, TopK { largest: true, sorted });
    }
}

fn orders_nan_zeros_and_equals(on: &On) {
    let row = [0.0, -f32::NAN, -0.0, f32::INFINITY, f32::NAN, 0.0, f32::NEG_INFINITY, -f32::NAN];
    for on in on.other_float_types().iter().chain([on]) {
        for (largest, right) in
            [(true, [1, 4, 7, 3, 0, 2, 5, 6]), (false, [6, 0, 2, 5, 3, 1, 4, 7])]
        {
            let options = TopK { largest, sorted: true };
            assert!(topk(on.floats::<1>(row), 8, 0, options).1.into_data().iter::<i64>().eq(right));
            let long = on.floats::<2>(TensorData::new(row.repeat(120), [3, 320]));
            on.each_variant(0, |variant| {
                [60, 130].into_iter().for_each(|k| assert_plain(variant, &long, k, 1, options))
            });
        }
    }
}

fn orders_every_type_to_its_last_bit(on: &On) {
    let bits: Vec<i64> = (0..200_i64)
        .map(|at| {
            [i64::MIN, -1, 0, 1 << 60, i64::MAX - 200, 1 << 31][at as usize % 6] + at * 37 % 200
        })
        .collect();
    let types = [DType::I64, DType::U64, DType::I32, DType::U32, DType::I16, DType::U8, DType::F64];
    for dtype in types.into_iter().filter(|&dtype| on.device.supports_dtype(dtype)) {
        let bytes = bits
            .iter()
            .flat_map(|bits| bits.to_le_bytes().into_iter().take(dtype.size()))
            .collect();
        let data = TensorData::from_bytes_vec(bytes, [2, 100], dtype);
        for (k, largest) in [(7, true), (7, false), (90, true)] {
            let (options, place) = (TopK { largest, sorted: true }, (&on.device, dtype));
            match dtype.is_float() {
                true => assert_plain(
                    "bits",
                    &Tensor::<2>::from_data(data.clone(), place),
                    k,
                    1,
                    options,
                ),
                false => assert_plain(
                    "bits",
                    &Tensor::<2, Int>::from_data(data.clone(), place),
                    k,
                    1,
                    options,
                ),
            }
        }
    }
}

fn takes_none(on: &On) {
    let x = on.leaf::<2>([[1.0, 2.0], [3.0, 4.0]]);
    let (values, indices) = topk(x.clone(), 0, 1, TopK::default());
    assert_eq!([values.dims(), indices.dims()], [[2, 0]; 2]);
    assert_values(x.grad(&values.backward()).unwrap(), [[0.0; 2]; 2]);
    assert_eq!(
        topk(Tensor::<2, Int>::zeros([0, 5], &on.device), 3, 1, TopK::default()).0.dims(),
        [0, 3]
    );
}

fn refuses_bad_arguments(on: &On) {
    let x = || Tensor::<2>::zeros([2, 3], &on.device);
    assert_refused(try_topk(x(), 4, -1, TopK::default()), &["`k`: got 4", "at most 3"]);
    assert_refused(try_topk(x(), 1, -3, TopK::default()), &["`dim`", "axis -3", "-2..2"]);
}
