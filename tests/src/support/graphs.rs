//! The fixtures of graphs as the types of `burn-spline-graph`.

use burn::tensor::{DType, TensorData};
use burn_spline_graph::{EdgeList, Membership, Points, Table};

use super::{assert_close, graph_case, tolerance};

pub fn table(data: &TensorData) -> Table {
    Table::new(data.iter::<f32>().collect(), data.shape()[1]).unwrap()
}

pub fn numbers(data: &TensorData) -> Vec<u32> {
    data.iter::<u32>().collect()
}

pub fn edge_list(edge_index: &TensorData) -> EdgeList {
    let ends = numbers(edge_index);
    let (sources, targets) = ends.split_at(ends.len() / 2);
    sources.iter().zip(targets).map(|(&source, &target)| [source, target]).collect()
}

pub fn sorted(mut edges: EdgeList) -> EdgeList {
    edges.sort_unstable();
    edges
}

pub fn batched(positions: Table, sizes: &[usize]) -> Points {
    Points::batched(positions, Membership::from_sizes(sizes).unwrap()).unwrap()
}

pub fn points<const D: usize>(rows: impl IntoIterator<Item = [f32; D]>) -> Points {
    Points::new(Table::from_rows(rows)).unwrap()
}

/// The first `dims` axes of the batch that PyG's fixtures were made from.
pub fn pyg_cloud(dims: usize) -> Points {
    batched(table(&graph_case("cloud")["pos"]).columns(0..dims).unwrap(), &[23, 1, 14])
}

/// The edges that its coordinates and pooling were made from.
pub fn pyg_edges() -> EdgeList {
    edge_list(&graph_case("neighbors")["radius"])
}

#[track_caller]
pub fn assert_table(what: &str, ours: &Table, right: &TensorData) {
    let ours = TensorData::new(ours.values().to_vec(), [ours.len(), ours.width()]);
    assert_close(what, &ours, right, tolerance(DType::F32));
}
