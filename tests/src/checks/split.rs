//! `split` and its kin.

use burn::tensor::{Bool, Int, Tensor, TensorData};
use burn_spline::tensor::*;

use crate::support::*;

checks![
    cuts_as_pytorch_does,
    pieces_hold_the_values_of_every_kind,
    gradients_come_from_the_pieces_that_are_used,
    gradients_of_any_layout_are_joined,
    unbinds_any_rank,
    refuses_bad_arguments,
];

fn cuts_as_pytorch_does(on: &On) {
    let cases = tensor_case("pieces");
    assert_eq!(cases.len(), 30);
    for (name, right) in cases {
        let [cut, len, count] = name.split('-').collect::<Vec<_>>().try_into().unwrap();
        let (x, count) =
            (Tensor::<2>::zeros([2, len.parse().unwrap()], &on.device), count.parse().unwrap());
        let pieces = if cut == "split" { split(x, count, -1) } else { chunk(x, count, 1) };
        assert!(
            pieces.iter().map(|piece| piece.dims()[1] as i64).eq(right.iter::<i64>()),
            "{name}"
        );
    }
}

fn pieces_hold_the_values_of_every_kind(on: &On) {
    let x = on.ints::<2>([[1, 0, 3], [0, 5, 6]]);
    let right = [vec![1, 0, 0, 5], vec![], vec![3, 6]];
    let values = |piece: Tensor<2, Int>| piece.into_data().iter::<i64>().collect::<Vec<_>>();
    assert!(split_with_sizes(x.clone(), &[2, 0, 1], 1).into_iter().map(values).eq(right.clone()));
    let floats = split_with_sizes(x.clone().float().transpose(), &[2, 0, 1], 0);
    assert!(
        floats
            .into_iter()
            .map(|piece| piece.transpose().into_data().iter::<i64>().collect::<Vec<_>>())
            .eq(right)
    );
    let columns: Vec<Tensor<1, Bool>> = unbind(x.bool(), -1);
    let columns = columns
        .into_iter()
        .map(|column| column.int().into_data().iter::<i64>().collect::<Vec<_>>());
    assert!(columns.eq([[1, 0], [0, 1], [1, 1]]));
}

fn gradients_come_from_the_pieces_that_are_used(on: &On) {
    let x = on.leaf::<2>([[1.0; 7]; 2]);
    let pieces = split_with_sizes(x.clone() * 2, &[1, 2, 0, 1, 1, 1, 1], 1);
    // One is used twice and at another depth, one is empty, and the others are not used.
    let used = vec![
        pieces[1].clone() * 3,
        pieces[2].clone(),
        pieces[5].clone(),
        pieces[1].clone().neg().neg(),
    ];
    assert_values(
        x.grad(&Tensor::cat(used, 1).backward()).unwrap(),
        [[0.0, 8.0, 8.0, 0.0, 0.0, 2.0, 0.0]; 2],
    );

    let columns: Vec<Tensor<1>> = unbind(x.clone(), 1);
    let sum = columns
        .into_iter()
        .zip(0..)
        .map(|(column, scale): (_, i32)| column * scale)
        .reduce(Tensor::add)
        .unwrap();
    assert_values(x.grad(&sum.backward()).unwrap(), [[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]; 2]);
}

fn gradients_of_any_layout_are_joined(on: &On) {
    let mut random = Random::new(0);
    let [x, right] = [(); 2].map(|()| random.values(&[23, 41, 79]));
    let (x, right) = (on.leaf::<3>(x), on.floats::<3>(right));
    let turned = transpose(right.clone(), Some([0, 2, 1])).swap_dims(1, 2);
    for dim in 0..3 {
        let sizes = [1, 7, x.dims()[dim as usize] - 8];
        for gradient in [&right, &turned] {
            let [pieces, gradients] =
                [&x, gradient].map(|x| split_with_sizes(x.clone(), &sizes, dim));
            let ours = x.grad(&backward_with(pieces.into_iter().zip(gradients))).unwrap();
            assert_close("x", &ours.into_data(), &right.to_data(), 0.0);
        }
    }
}

fn unbinds_any_rank(on: &On) {
    let scalars: Vec<Tensor<1>> = unbind(on.floats::<1>([4.0, 5.0]), 0);
    assert_values(Tensor::cat(scalars, 0), [4.0, 5.0]);
    assert!(unbind::<2, 1, Int>(Tensor::zeros([0, 3], &on.device), 0).is_empty());
    assert_eq!(unbind::<2, 1, Int>(Tensor::zeros([0, 3], &on.device), 1)[2].dims(), [0]);
    // NdArray's own `squeeze_dim` stops at rank 6.
    if on.target != Target::Plain {
        let x = on.floats::<8>(TensorData::new(
            (0..12).map(f64::from).collect(),
            [1, 2, 1, 1, 3, 1, 2, 1],
        ));
        let slices: Vec<Tensor<7>> = unbind(x, 4);
        assert_values(
            slices[1].clone(),
            TensorData::new(vec![2.0, 3.0, 8.0, 9.0], [1, 2, 1, 1, 1, 2, 1]),
        );
    }
}

fn refuses_bad_arguments(on: &On) {
    let x = || Tensor::<2>::zeros([0, 5], &on.device);
    assert_refused(try_split(x(), 0, 1), &["`size`: got 0"]);
    assert_refused(try_split(x(), 1, 2), &["`dim`", "axis 2"]);
    assert_refused(
        try_split_with_sizes(x(), &[2, 2], 1),
        &["`sizes`", "add up to 4", "a sum of 5"],
    );
    assert_refused(try_split_with_sizes(x(), &[usize::MAX, 6], 1), &["`sizes`"]);
    assert_refused(try_chunk(x(), 0, 1), &["`count`: got 0"]);
    assert_refused(try_chunk(x(), usize::MAX, 0), &["`count`", "at most 16777216"]);
    assert_refused(try_unbind::<2, 2, _>(x(), 1), &["`R`", "rank 2"]);
}
