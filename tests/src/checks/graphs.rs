//! Graphs, batches and readouts.

use burn::tensor::TensorData;
use burn_spline_graph::{
    Batch, Graph, Membership, Table, cartesian, global_max_pool, global_mean_pool,
    try_global_mean_pool, window_edges,
};

use crate::support::*;

checks![
    windows_join_just_the_near_pixels,
    cartesian_is_source_minus_target,
    batches_renumber_nodes,
    readouts_keep_graphs_apart,
    refuses_parts_that_do_not_fit,
];

fn windows_join_just_the_near_pixels(_: &On) {
    for (seed, reach) in (0..).zip([0, 1, 2, u32::MAX]) {
        let values =
            Random::new(seed).indices(&[60], 7).convert::<u32>().try_into_vec::<u32>().unwrap();
        let pixels = values.as_chunks::<2>().0;
        let near = |[a, b]: &[u32; 2]| {
            a != b
                && (0..2).all(|d| pixels[*a as usize][d].abs_diff(pixels[*b as usize][d]) <= reach)
        };
        let mut ours = window_edges(pixels, reach);
        ours.sort_unstable();
        assert_eq!(
            ours,
            (0..30).flat_map(|a| (0..30).map(move |b| [a, b])).filter(near).collect::<Vec<_>>()
        );
    }
}

fn cartesian_is_source_minus_target(_: &On) {
    let positions = Table::from_rows([[0.0, 0.0], [2.0, 1.0], [0.0, 0.0]]);
    assert_eq!(cartesian(&positions, &[[0, 1], [1, 0]]).unwrap().values(), [0.0, 0.25, 1.0, 0.75]);
    assert_eq!(cartesian(&positions, &[[0, 2], [1, 1]]).unwrap().values(), [0.5; 4]);
    assert_refused(
        cartesian(&Table::from_rows([[0.0], [f32::NAN]]), &[[0, 0], [0, 1]]),
        &["positions", "NaN at edge 1"],
    );
}

fn graph(features: &[f32], edges: &[[u32; 2]], label: u32) -> Graph {
    Graph::new(
        Table::new(features.to_vec(), 1).unwrap(),
        edges.to_vec(),
        Table::from_rows(edges.iter().map(|_| [0.5])),
        label,
    )
    .unwrap()
}

fn batches_renumber_nodes(on: &On) {
    let batch = Batch::new(
        &[
            graph(&[1.0, 2.0], &[[0, 1]], 4),
            graph(&[], &[], 5),
            graph(&[3.0, 4.0], &[[1, 0], [1, 1]], 6),
        ],
        &on.device,
    )
    .unwrap();
    assert_close(
        "the edges",
        &batch.edges.edge_index().into_data(),
        &TensorData::from([[0, 3, 3], [1, 2, 3]]),
        0.0,
    );
    assert_close("the labels", &batch.labels.into_data(), &TensorData::from([4, 5, 6]), 0.0);
    assert_values(global_mean_pool(batch.x, &batch.membership), [[1.5], [0.0], [3.5]]);
}

fn readouts_keep_graphs_apart(on: &On) {
    let (membership, x) = (
        Membership::from_sizes(&[3, 0, 1], &on.device),
        on.leaf::<2>([[9.0, 1.0], [3.0, 2.0], [0.0, 6.0], [-4.0, -5.0]]),
    );
    let (mean, max) =
        (global_mean_pool(x.clone(), &membership), global_max_pool(x.clone(), &membership));
    assert_values(mean.clone(), [[4.0, 3.0], [0.0, 0.0], [-4.0, -5.0]]);
    assert_values(max.clone(), [[9.0, 6.0], [0.0, 0.0], [-4.0, -5.0]]);
    assert_values(
        x.grad(&(mean * 3 + max * 10).backward()).unwrap(),
        [[11.0, 1.0], [1.0, 1.0], [1.0, 11.0], [13.0, 13.0]],
    );
}

fn refuses_parts_that_do_not_fit(on: &On) {
    let (nodes, coordinates) = (|| Table::from_rows([[1.0, 2.0]; 2]), || Table::from_rows([[0.5]]));
    assert_refused(Table::new(vec![0.0; 5], 2), &["width", "5 values"]);
    assert_refused(
        Graph::new(nodes(), vec![[0, 2]], coordinates(), 0),
        &["[0, 2] at edge 0", "0..2"],
    );
    assert_refused(Graph::new(nodes(), Vec::new(), coordinates(), 0), &["pseudo", "1 rows", "0"]);
    let wider = Graph::new(nodes(), vec![[0, 1]], coordinates(), 0).unwrap();
    assert_refused(
        Batch::new(&[graph(&[1.0], &[], 0), wider], &on.device),
        &["graph 1", "[2, 1]", "[1, 1]"],
    );
    assert_refused(Batch::new(&[] as &[Graph], &on.device), &["graphs", "at least one"]);
    assert_refused(
        try_global_mean_pool(on.floats([[1.0]]), &Membership::from_sizes(&[2], &on.device)),
        &["`x`", "1 rows", "2"],
    );
}
