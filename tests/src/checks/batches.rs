//! Batches, and pooling them.

use burn::data::dataloader::DataLoaderBuilder;
use burn::tensor::TensorData;
use burn_spline::Aggregation::{Max, Mean, Sum};
use burn_spline::segment_reduce;
use burn_spline_graph::*;

use crate::support::*;

checks![
    batches_renumber_nodes,
    a_data_loader_yields_every_graph,
    pools_as_pyg_does,
    reads_out_as_pyg_does,
    pooling_to_single_nodes_leaves_no_edges,
    readouts_keep_graphs_apart,
    refuses_parts_that_do_not_fit,
];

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

fn a_data_loader_yields_every_graph(on: &On) {
    let graphs =
        GraphDataset::new((0..5).map(|label| graph(&[1.0, 2.0], &[[0, 1]], label))).unwrap();
    let loader = DataLoaderBuilder::new(GraphBatcher)
        .batch_size(2)
        .set_device(on.device.clone())
        .build(graphs);
    let labels: Vec<_> =
        loader.iter().map(|batch| numbers(&batch.unwrap().labels.into_data())).collect();
    assert_eq!(labels, [vec![0, 1], vec![2, 3], vec![4]]);
}

/// PyG's batch, cut into its graphs and joined again.
fn pyg_batch(on: &On) -> Batch {
    let (cloud, edges) = (pyg_cloud(3), pyg_edges());
    let graph = |nodes: std::ops::Range<usize>| {
        let own = edges.iter().filter(|ends| nodes.contains(&(ends[0] as usize)));
        let own: EdgeList = own.map(|ends| ends.map(|node| node - nodes.start as u32)).collect();
        let positions =
            Table::new(cloud.table().values()[3 * nodes.start..3 * nodes.end].to_vec(), 3).unwrap();
        let pseudo = Table::from_rows(own.iter().map(|_| [0.5]));
        Graph::new(positions.clone(), own, pseudo, 0).unwrap().with_positions(positions).unwrap()
    };
    let mut batch =
        Batch::new(&cloud.membership().ranges().map(graph).collect::<Vec<_>>(), &on.device)
            .unwrap();
    batch.x = on.leaf(graph_case("cloud")["x"].clone());
    batch
}

fn pools_as_pyg_does(on: &On) {
    for (name, aggregation) in [("max-pool", Max), ("mean-pool", Mean)] {
        let (batch, case) = (pyg_batch(on), graph_case(name));
        let voxels = VoxelGrid::new(&[0.5, 0.3, 0.6]).clusters(batch.points().unwrap()).unwrap();
        let coarse = batch
            .pooled(
                voxels.clusters(),
                aggregation,
                Coordinates::cartesian().with_scale(Scale::PerBatch),
            )
            .unwrap();
        assert_eq!(coarse.edge_list(), edge_list(&case["edges"]));
        assert_eq!(coarse.membership.groups().assignment(), numbers(&case["batch"]));
        assert_table("positions", coarse.points().unwrap().table(), &case["pos"]);
        assert_values(coarse.edges.pseudo(), case["pseudo"].clone());
        let mut outcome = Outcome::new(coarse.x, on.floats(case["grad_out"].clone()));
        assert_results(name, &outcome.gradient("x", &batch.x).results, &case, tolerance(on.dtype));

        let links = Links::new(pyg_edges(), 38)
            .unwrap()
            .with_attributes(table(&graph_case("clusters")["weights"]))
            .unwrap();
        assert_table(
            "weights",
            links.pooled(voxels.clusters(), Sum).unwrap().attributes().unwrap(),
            &case["weights"],
        );
    }
}

fn reads_out_as_pyg_does(on: &On) {
    let (batch, case) = (pyg_batch(on), graph_case("clusters"));
    assert_values(global_sum_pool(batch.x.clone(), &batch.membership), case["sum"].clone());
    assert_values(global_mean_pool(batch.x.clone(), &batch.membership), case["mean"].clone());
    assert_values(global_max_pool(batch.x.clone(), &batch.membership), case["max"].clone());
    let grid =
        VoxelGrid::new(&[0.5, 0.25]).with_axes(&[0, 1]).with_start(&[0.0; 2]).with_end(&[0.99; 2]);
    let cells = grid.clusters(batch.points().unwrap()).unwrap().grid().unwrap();
    assert_values(segment_reduce(batch.x, &cells, Max), case["grid"].clone());
}

fn pooling_to_single_nodes_leaves_no_edges(on: &On) {
    let batch = pyg_batch(on);
    let voxels = VoxelGrid::new(&[9.0; 3]).clusters(batch.points().unwrap()).unwrap();
    let coarse = batch.pooled(voxels.clusters(), Max, Coordinates::spherical()).unwrap();
    assert_eq!(coarse.edges.pseudo().dims(), [0, 3]);
    assert_values(coarse.x, graph_case("clusters")["max"].clone());
}

fn readouts_keep_graphs_apart(on: &On) {
    let (membership, x) = (
        Membership::from_sizes(&[3, 0, 1]).unwrap(),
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
        &["graph 1", "[2, 1, 0]", "[1, 1, 0]"],
    );
    assert_refused(Batch::new(&[] as &[Graph], &on.device), &["graphs", "at least one"]);
    assert_refused(
        try_global_mean_pool(on.floats::<2>([[1.0]]), &Membership::from_sizes(&[2]).unwrap()),
        &["`x`", "[1, 1]", "N = 2"],
    );
}
