//! Edges from grids and triangles, and changes to lists of edges.

use std::collections::BTreeSet;

use burn_spline::Aggregation::{Mean, Sum};
use burn_spline_graph::*;

use crate::support::*;

checks![
    windows_join_just_the_near_pixels,
    makes_pygs_edges,
    changes_them_as_pyg_does,
    coalesces_many_edges,
    triangulates_degenerate_points,
    refuses_bad_nodes
];

fn windows_join_just_the_near_pixels(_: &On) {
    for (seed, reach) in (0..).zip([[0, 0], [1, 1], [2, 1], [0, u32::MAX]]) {
        let values = numbers(&Random::new(seed).indices(&[60], 7));
        let pixels = values.as_chunks::<2>().0;
        let near = |&[a, b]: &[u32; 2]| {
            a != b
                && (0..2).all(|d| pixels[a as usize][d].abs_diff(pixels[b as usize][d]) <= reach[d])
        };
        let right: EdgeList =
            (0..30).flat_map(|a| (0..30).map(move |b| [a, b])).filter(near).collect();
        assert_eq!(sorted(window_edges(pixels, reach, Loops::Without)), right);
    }
}

fn makes_pygs_edges(_: &On) {
    let case = graph_case("made");
    assert_eq!(grid_edges([3, 4], [1, 1], Loops::With).unwrap(), edge_list(&case["grid"]));
    assert_eq!(
        mesh_edges(numbers(&case["faces"]).as_chunks().0, 23).unwrap(),
        edge_list(&case["sides"])
    );
    let (first, later): (EdgeList, EdgeList) =
        delaunay_edges(&pyg_cloud(2)).unwrap().into_iter().partition(|ends| ends[0] < 23);
    assert_eq!(first, edge_list(&case["sides"]));
    assert!(!later.is_empty() && later.as_flattened().iter().all(|&node| node >= 24));
}

fn changes_them_as_pyg_does(_: &On) {
    let given = graph_case("given");
    let links = || {
        Links::new(edge_list(&given["edges"]), 7)
            .unwrap()
            .with_attributes(table(&given["attributes"]))
            .unwrap()
    };
    let changed = [
        ("coalesced", links().coalesced(Sum).unwrap()),
        ("undirected", links().undirected(Mean).unwrap()),
        ("with-loops", links().with_self_loops(0.5).unwrap()),
        ("without-loops", links().without_self_loops()),
    ];
    for (name, ours) in changed {
        let case = graph_case(name);
        assert_eq!(ours.edges(), edge_list(&case["edges"]), "{name}");
        assert_table(name, ours.attributes().unwrap(), &case["attributes"]);
    }
}

fn coalesces_many_edges(_: &On) {
    for (edges, nodes) in [(0, 0), (0, 5), (70_000, 200), (70_000, 3073)] {
        let edges = edge_list(&Random::new(0).edge_index(edges, [nodes; 2]));
        let right: BTreeSet<_> = edges.iter().copied().collect();
        assert!(
            Links::new(edges, nodes).unwrap().coalesced(Sum).unwrap().edges().iter().eq(&right)
        );
    }
}

fn triangulates_degenerate_points(_: &On) {
    let one_way = |points: Points| {
        delaunay_edges(&points).unwrap().into_iter().filter(|[a, b]| a < b).collect::<EdgeList>()
    };
    for [across, up] in [[1.0, 0.0], [0.0, -1.0], [-2.0, 3.0]] {
        let line = points((0..5000).map(|at| (at - 2500) as f32).map(|at| [at * across, at * up]));
        assert_eq!(one_way(line), (1..5000).map(|node| [node - 1, node]).collect::<EdgeList>());
    }
    assert_eq!(
        one_way(points(vec![[1.0, 2.0]; 5000])),
        (1..5000).map(|node| [0, node]).collect::<EdgeList>()
    );
    assert_eq!(
        one_way(points([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [-0.0, 0.0]])),
        [[0, 1], [0, 2], [0, 3], [1, 2]]
    );
    assert_eq!(
        one_way(batched(Table::from_rows([[0.0, 0.0], [1.0, 0.0], [2.0, 2.0]]), &[2, 0, 1])),
        [[0, 1]]
    );
}

fn refuses_bad_nodes(_: &On) {
    assert_refused(Links::new(vec![[0, 1], [2, 0]], 2), &["[2, 0] at edge 1", "0..2"]);
    assert_refused(mesh_edges(&[[0, 1, 3]], 3), &["face 0", "0..3"]);
    assert_refused(grid_edges([1 << 16; 2], [1, 1], Loops::With), &["shape", "at most"]);
    assert_refused(delaunay_edges(&pyg_cloud(3)), &["3 columns", "2"]);
    assert_refused(
        Points::new(Table::from_rows([[0.0], [f32::NAN]])),
        &["positions", "NaN at node 1"],
    );
}
