//! Voxel grids and Graclus.

use burn_spline::Aggregation::Sum;
use burn_spline_graph::*;

use crate::support::*;

checks![
    voxels_are_pygs_without_gaps,
    voxels_refuse_bad_grids,
    normalized_cut_is_pygs,
    graclus_is_a_maximal_matching,
    graclus_prefers_heavy_edges,
    graclus_refuses_bad_edges
];

/// Each id's place among the distinct ones.
fn consecutive(ids: &[u32]) -> Vec<u32> {
    let distinct: std::collections::BTreeSet<_> = ids.iter().collect();
    ids.iter().map(|id| distinct.range::<&u32, _>(..id).count() as u32).collect()
}

fn voxels_are_pygs_without_gaps(_: &On) {
    let (case, cloud) = (graph_case("clusters"), pyg_cloud(3));
    let voxels = VoxelGrid::new(&[0.5, 0.3, 0.6]).clusters(&cloud).unwrap();
    assert_eq!(voxels.clusters().groups().assignment(), consecutive(&numbers(&case["voxels"])));

    let grid =
        VoxelGrid::new(&[0.5, 0.25]).with_axes(&[0, 1]).with_start(&[0.0; 2]).with_end(&[0.99; 2]);
    let (voxels, right) = (grid.clusters(&cloud).unwrap(), numbers(&case["fixed"]));
    assert_eq!((voxels.shape(), voxels.grid().unwrap().assignment()), (&[2, 4][..], &right[..]));
    let cells: Vec<_> = voxels.cells().collect();
    assert!(
        voxels
            .clusters()
            .groups()
            .assignment()
            .iter()
            .zip(right)
            .all(|(&cluster, id)| cells[cluster as usize] == u64::from(id % 8))
    );

    let far_apart = batched(Table::from_rows([[1e9], [0.0], [1e9], [0.0]]), &[3, 0, 1]);
    let voxels = VoxelGrid::new(&[1.0]).clusters(&far_apart).unwrap();
    assert_eq!(voxels.clusters().groups().assignment(), [1, 0, 1, 2]);
    assert!(voxels.clusters().membership().ranges().eq([0..2, 2..2, 2..3]));
}

fn voxels_refuse_bad_grids(_: &On) {
    let attempt = |grid: VoxelGrid| grid.clusters(&pyg_cloud(2));
    assert_refused(attempt(VoxelGrid::new(&[1.0])), &["size", "2 positive numbers"]);
    assert_refused(attempt(VoxelGrid::new(&[1.0, 0.0])), &["size", "positive"]);
    assert_refused(attempt(VoxelGrid::new(&[1e-30; 2])), &["size", "2^62"]);
    assert_refused(attempt(VoxelGrid::new(&[1.0]).with_axes(&[2])), &["axes", "0..2"]);
    assert_refused(
        attempt(VoxelGrid::new(&[0.1; 2]).with_start(&[0.5; 2])),
        &["positions", "at node"],
    );
}

fn normalized_cut_is_pygs(_: &On) {
    let case = graph_case("clusters");
    assert_table(
        "the cut",
        &normalized_cut(&pyg_edges(), &table(&case["weights"]), 38).unwrap(),
        &case["cut"],
    );
}

fn graclus_is_a_maximal_matching(_: &On) {
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let (nodes, count) = (random.pick(&[1, 2, 50, 301]), random.pick(&[0, 30, 600]));
        let edges = Links::new(edge_list(&random.edge_index(count, [nodes; 2])), nodes)
            .unwrap()
            .undirected(Sum)
            .unwrap()
            .into_edges();
        let (membership, equal) = (
            Membership::from_sizes(&[nodes]).unwrap(),
            Table::from_rows(edges.iter().map(|_| [1.0])),
        );
        let run = |seed| {
            graclus(&edges, (count == 30).then_some(&equal), &membership, seed)
                .unwrap()
                .groups()
                .assignment()
                .to_vec()
        };
        let clusters = run(seed);
        assert!(clusters == run(seed) && clusters == consecutive(&clusters));
        assert!(nodes < 50 || count < 600 || clusters != run(seed + 1));
        let members = |node: u32| {
            (0..nodes as u32)
                .filter(|&other| clusters[other as usize] == clusters[node as usize])
                .collect::<Vec<_>>()
        };
        for node in 0..nodes as u32 {
            assert!(
                matches!(members(node)[..], [_])
                    || edges.contains(&members(node).try_into().unwrap()),
                "seed {seed}"
            );
        }
        assert!(
            edges.iter().all(|&[a, b]| a == b || members(a).len() + members(b).len() > 2),
            "seed {seed}"
        );
    }
}

fn graclus_prefers_heavy_edges(_: &On) {
    let ring = Links::new(vec![[0, 1], [1, 2], [2, 3], [3, 0], [2, 2]], 4).unwrap();
    let ring = ring
        .with_attributes(Table::from_rows([[1.0], [5.0], [1.0], [5.0], [9.0]]))
        .unwrap()
        .undirected(Sum)
        .unwrap();
    for seed in 0..8 {
        let clusters =
            graclus(ring.edges(), ring.attributes(), &Membership::from_sizes(&[4]).unwrap(), seed)
                .unwrap();
        assert_eq!(clusters.groups().assignment(), [0, 1, 1, 0]);
        let (unordered, weights) =
            ([[2, 1], [0, 1], [1, 0], [1, 2]], Table::from_rows([[-1.0], [0.0], [0.0], [-1.0]]));
        let clusters =
            graclus(&unordered, Some(&weights), &Membership::from_sizes(&[3]).unwrap(), seed)
                .unwrap();
        assert_eq!(clusters.groups().assignment(), [0, 0, 1]);
    }
}

fn graclus_refuses_bad_edges(_: &On) {
    let membership = Membership::from_sizes(&[2, 1]).unwrap();
    assert_refused(
        graclus(&[[0, 1]], Some(&Table::from_rows([[f32::NAN]])), &membership, 0),
        &["weights", "NaN at edge 0"],
    );
    assert_refused(graclus(&[[0, 1], [1, 2]], None, &membership, 0), &["edge 1", "same graph"]);
}
