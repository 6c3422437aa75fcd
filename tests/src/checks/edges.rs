use burn::tensor::{DType, Tensor, TensorData};
use burn_spline::Edges;

use crate::support::*;

checks![
    names_the_first_bad_node,
    names_the_first_bad_coordinate,
    finds_a_fault_far_into_a_large_graph,
    allows_for_rounding,
    refuses_counts_that_differ,
    builds_from_slices,
    moves_between_devices,
];

const _: () = {
    const fn is_shared_between_threads<T: Send + Sync + Clone>() {}
    is_shared_between_threads::<Edges>();
};

fn names_the_first_bad_node(on: &On) {
    let attempt = |index: [[i32; 3]; 2], targets| {
        Edges::bipartite(on.ints(index), on.floats::<1>([0.5; 3]), 4, targets)
    };
    assert_refused(
        attempt([[0, -1, 9], [0, 1, 2]], 4),
        &["edge_index", "source -1 at edge 1", "0..4"],
    );
    assert_refused(attempt([[0, 1, 9], [0, 4, 2]], 4), &["target 4 at edge 1", "0..4"]);
    assert_refused(attempt([[3, 3, 3], [0, 1, 2]], 2), &["target 2 at edge 2", "0..2"]);
    if on.device.supports_dtype(DType::I64) {
        let index = Tensor::from_data([[0], [1_i64 << 32]], (&on.device, DType::I64));
        assert_refused(
            Edges::new(index, on.floats::<1>([0.5]), 4),
            &["target 4294967296 at edge 0"],
        );
    }
}

fn names_the_first_bad_coordinate(on: &On) {
    let index = on.ints([[0, 1, 2], [1, 2, 0]]);
    let good = Edges::new(index.clone(), on.floats::<2>([[0.5; 2]; 3]), 3).unwrap();
    for (bad, text) in [(-0.3, "-0.3"), (f32::NAN, "NaN"), (1.02, "1.02"), (f32::INFINITY, "inf")] {
        let pseudo = on.floats::<2>([[0.5, 0.5], [0.5, bad], [bad, 0.5]]);
        let words = ["pseudo", &format!("{text} at edge 1, dimension 1"), "[0, 1]", "normalise"];
        assert_refused(Edges::new(index.clone(), pseudo.clone(), 3), &words);
        assert_refused(good.with_pseudo(pseudo), &words);
    }
}

fn finds_a_fault_far_into_a_large_graph(on: &On) {
    let mut pseudo = vec![0.5_f32; 100_000];
    (pseudo[77_777], pseudo[99_999]) = (2.0, 2.0);
    let edges = Edges::new(
        Tensor::zeros([2, pseudo.len()], &on.device),
        on.floats::<1>(pseudo.as_slice()),
        1,
    );
    assert_refused(edges, &["edge 77777"]);
}

fn allows_for_rounding(on: &On) {
    let edges = Edges::new(on.ints([[0, 1], [1, 0]]), on.floats::<1>([-0.01, 1.01]), 2).unwrap();
    assert_eq!((edges.len(), edges.pseudo().dims()), (2, [2, 1]));
}

fn refuses_counts_that_differ(on: &On) {
    let index = on.ints([[0, 1, 2], [1, 2, 0]]);
    assert_refused(
        Edges::new(index.clone(), on.floats::<2>([[0.5; 2]; 4]), 3),
        &["pseudo", "[4, 2]", "[3, 2]"],
    );
    assert_refused(
        Edges::new(index.clone().transpose(), on.floats::<1>([0.5; 3]), 3),
        &["edge_index", "[3, 2]", "row of sources"],
    );
    assert_refused(Edges::new(index, on.floats::<1>([0.5; 3]), usize::MAX), &["nodes", "at most"]);
}

fn builds_from_slices(on: &On) {
    let attempt = |targets: &[i64], pseudo: &[f32]| {
        Edges::from_slices(&[0, 2], targets, pseudo, 2, 3, &on.device)
    };
    let edges = attempt(&[1, 0], &[0.0, 0.25, 0.5, 1.0]).unwrap();
    assert_close(
        "the index",
        &edges.edge_index().into_data(),
        &TensorData::from([[0, 2], [1, 0]]),
        0.0,
    );
    assert_values(edges.pseudo(), [[0.0, 0.25], [0.5, 1.0]]);
    assert_refused(attempt(&[1], &[0.5; 4]), &["targets", "1 entries", "2"]);
    assert_refused(attempt(&[1, 0], &[0.5; 5]), &["pseudo", "5 values", "2 rows"]);
    assert_refused(attempt(&[1, 1 << 32], &[0.5; 4]), &["target 4294967296 at edge 1"]);
    assert_refused(attempt(&[1, 0], &[0.5, 0.5, 7.0, 0.5]), &["7 at edge 1, dimension 0"]);
}

fn moves_between_devices(on: &On) {
    let elsewhere = On::reference(DType::F32);
    let edges = Edges::new(elsewhere.ints([[0, 2], [1, 0]]), elsewhere.floats::<1>([0.25, 0.5]), 3)
        .unwrap()
        .to_device(&on.device);
    assert_eq!(
        [edges.device().inner(), edges.edge_index().device()],
        [(); 2].map(|()| on.device.clone().inner())
    );
    assert_close(
        "the index",
        &edges.edge_index().into_data(),
        &TensorData::from([[0, 2], [1, 0]]),
        0.0,
    );
    assert_values(edges.pseudo(), [[0.25], [0.5]]);
}
