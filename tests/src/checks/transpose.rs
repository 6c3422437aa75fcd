//! `transpose`.

use burn::tensor::kind::Basic;
use burn::tensor::{Bool, DType, Int, Tensor, TensorData};
use burn_spline::tensor::{transpose, try_transpose};
use rand::prelude::*;

use crate::support::*;

checks![
    matches_pytorch,
    permutes_every_rank_and_kind,
    permutes_across_tiles_and_pieces,
    reads_strided_inputs,
    keeps_every_bit_of_every_type,
    empty_tensors_are_ordinary,
    refuses_bad_axes,
];

/// The definition: which element of the input each of the result is.
fn sources<const D: usize>(shape: [usize; D], order: [usize; D]) -> Vec<i64> {
    let source = |mut index: usize| {
        let offsets = order.iter().rev().map(|&axis| {
            let position = index % shape[axis];
            index /= shape[axis];
            position * shape[axis + 1..].iter().product::<usize>()
        });
        offsets.sum::<usize>() as i64
    };
    (0..shape.iter().product()).map(source).collect()
}

fn counting(shape: &[usize]) -> TensorData {
    TensorData::new((0..shape.iter().product::<usize>() as i64).collect(), shape.to_vec())
}

/// `x` must hold `value` of each element's number.
#[track_caller]
fn assert_permutes<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    order: [usize; D],
    value: fn(i64) -> i64,
) {
    let (shape, dtype) = (x.dims(), x.dtype());
    // Every other axis counts from the end.
    let out = transpose(x, Some(order.map(|axis| axis as isize - (axis % 2 * D) as isize)));
    assert_eq!((out.dims(), out.dtype()), (order.map(|axis| shape[axis]), dtype));
    let right = sources(shape, order).into_iter().map(value);
    assert!(out.into_data().iter::<i64>().eq(right), "{shape:?} as {order:?} in {dtype:?}");
}

fn matches_pytorch(on: &On) {
    let case = tensor_case("transpose");
    let x = on.leaf::<4>(case["x"].clone());
    let mut outcome = Outcome::new(
        transpose(x.clone(), Some([0, -2, 3, 1])),
        on.floats(case["grad_out"].clone()),
    );
    assert_results("transpose", &outcome.gradient("x", &x).results, &case, 0.0);
    assert_eq!(transpose(x, None).dims(), [4, 3, 7, 2]);
}

fn permutes_every_rank_and_kind(on: &On) {
    fn check<const D: usize>(on: &On, extents: &[usize]) {
        for seed in on.seeds(12) {
            let mut random = Random::new(seed);
            let (shape, mut order) =
                ([(); D].map(|()| random.pick(extents)), std::array::from_fn(|axis| axis));
            order.shuffle(&mut random.0);
            let odd = TensorData::new(
                counting(&shape).iter::<i64>().map(|number| number % 3 == 1).collect(),
                shape,
            );
            on.each_variant(seed, |_| {
                assert_permutes(on.floats::<D>(counting(&shape)), order, |number| number);
                assert_permutes(on.ints::<D>(counting(&shape)), order, |number| number);
                assert_permutes(
                    Tensor::<D, Bool>::from_data(odd.clone(), &on.device),
                    order,
                    |number| i64::from(number % 3 == 1),
                );
            });
        }
    }
    check::<1>(on, &[1, 7, 70]);
    check::<2>(on, &AWKWARD_WIDTHS);
    check::<3>(on, &[1, 2, 3, 4, 5, 16, 17, 35]);
    check::<4>(on, &[1, 2, 3, 9, 17]);
    check::<5>(on, &[1, 2, 3, 9]);
    check::<6>(on, &[1, 2, 3, 5]);
    check::<7>(on, &[1, 2, 3, 4]);
    check::<8>(on, &[1, 2, 3]);
    // Burn cannot make a tensor of rank 9 on a GPU.
    if !on.target.is_gpu() {
        check::<9>(on, &[1, 2, 2, 3]);
    }
}

fn permutes_across_tiles_and_pieces(on: &On) {
    let cases = [
        ([1, 301, 290], [0, 2, 1]),
        ([2, 2100, 3], [0, 2, 1]),
        ([2, 3, 2100], [0, 2, 1]),
        ([2, 7, 1100], [0, 2, 1]),
        ([2, 1100, 7], [0, 2, 1]),
        ([70, 400, 3], [1, 0, 2]),
        ([3, 90, 40], [1, 0, 2]),
        ([2, 3, 1500], [1, 0, 2]),
        ([700, 3, 3], [0, 2, 1]),
        ([37, 5, 83], [2, 1, 0]),
    ];
    for (shape, order) in cases {
        on.each_variant(0, |_| {
            assert_permutes(on.floats::<3>(counting(&shape)), order, |number| number)
        });
    }
}

fn reads_strided_inputs(on: &On) {
    let x = on.floats::<3>(counting(&[20, 19, 18]));
    let views = [
        x.clone().permute([2, 0, 1]),
        x.clone().slice([2..19, 1..18, 3..17]),
        x.clone().slice(burn::tensor::s![..;2, .., ..;3]),
        x.clone().flip([0, 2]),
        x.clone().narrow(1, 4, 1).expand([20, 30, 18]),
    ];
    for (view, order) in views
        .iter()
        .flat_map(|view| [[0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0]].map(|order| (view, order)))
    {
        let values: Vec<_> = view.clone().into_data().iter::<i64>().collect();
        let right = sources(view.dims(), order).into_iter().map(|source| values[source as usize]);
        assert!(
            transpose(view.clone(), Some(order.map(|axis| axis as isize)))
                .into_data()
                .iter::<i64>()
                .eq(right)
        );
    }
}

fn keeps_every_bit_of_every_type(on: &On) {
    let small = TensorData::new(
        counting(&[35, 21]).iter::<i64>().map(|number| number % 127).collect(),
        [35, 21],
    );
    for on in on.other_float_types() {
        assert_permutes(on.floats::<2>(small.clone()), [1, 0], |number| number % 127);
    }
    for dtype in [DType::U8, DType::I16, DType::U32, DType::I64]
        .into_iter()
        .filter(|&dtype| on.device.supports_dtype(dtype))
    {
        assert_permutes(
            Tensor::<2, Int>::from_data(small.clone().convert_dtype(dtype), (&on.device, dtype)),
            [1, 0],
            |number| number % 127,
        );
    }
    let out = transpose(on.floats::<2>([[-0.0, f32::NAN], [f32::INFINITY, 1.0]]), None).into_data();
    assert_eq!(out.as_bytes(), TensorData::from([-0.0, f32::INFINITY, f32::NAN, 1.0]).as_bytes());
}

fn empty_tensors_are_ordinary(on: &On) {
    assert_eq!(
        transpose(Tensor::<3>::zeros([2, 0, 5], &on.device), None).into_data().shape().as_slice(),
        [5, 0, 2]
    );
}

fn refuses_bad_axes(on: &On) {
    let x = || Tensor::<3>::zeros([2, 3, 4], &on.device);
    assert_refused(try_transpose(x(), Some([0, 2, -1])), &["`axes`", "axis 2 twice"]);
    assert_refused(try_transpose(x(), Some([0, 3, 1])), &["`axes`", "axis 3", "-3..3"]);
    assert_refused(try_transpose(x(), Some([0, isize::MIN, 1])), &["`axes`", "-3..3"]);
}
