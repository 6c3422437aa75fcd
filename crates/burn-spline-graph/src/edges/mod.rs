//! Making and changing lists of edges.

mod coalesce;
mod grid;
mod links;
mod mesh;
mod neighbors;
mod spatial;

use burn::tensor::Device;
use burn_spline::{Edges, Error};
pub(crate) use coalesce::bucketed;
pub use grid::{grid_edges, window_edges};
pub use links::Links;
pub use mesh::{delaunay_edges, mesh_edges};
pub use neighbors::{knn_between, knn_edges, radius_between, radius_edges};

use crate::Table;

/// Directed edges, each as its source and target.
pub type EdgeList = Vec<[u32; 2]>;

/// Whether each node is its own neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loops {
    /// It is not, as by default in PyG.
    Without,
    /// It is, and counts towards any limit.
    With,
}

/// `edges` from `nodes[0]` sources to `nodes[1]` targets, with a row of `pseudo` for each, ready for
/// a layer on `device`.
pub fn device_edges(
    edges: &[[u32; 2]],
    pseudo: &Table,
    nodes: [usize; 2],
    device: &Device,
) -> Result<Edges, Error> {
    pseudo.check_rows("pseudo", edges.len(), "edge")?;
    let [sources, targets] =
        [0, 1].map(|end| edges.iter().map(|ends| ends[end]).collect::<Vec<_>>());
    Edges::bipartite_from_slices(&sources, &targets, pseudo.values(), pseudo.width(), nodes, device)
}

pub(crate) fn check_ends(edges: &[[u32; 2]], [sources, targets]: [usize; 2]) -> Result<(), Error> {
    let is_bad =
        |&[source, target]: &[u32; 2]| (source as usize >= sources) | (target as usize >= targets);
    if !edges.iter().fold(false, |bad, ends| bad | is_bad(ends)) {
        return Ok(());
    }
    let edge = edges.iter().take_while(|ends| !is_bad(ends)).count();
    let expected = format!("a source in 0..{sources} and a target in 0..{targets}");
    Err(Error::argument("edges", format!("{:?} at edge {edge}", edges[edge]), expected))
}

pub(crate) fn in_degrees(edges: &[[u32; 2]], nodes: usize) -> Result<Vec<u32>, Error> {
    crate::membership::check_nodes("nodes", nodes)?;
    check_ends(edges, [nodes; 2])?;
    let mut degrees = vec![0; nodes];
    edges.iter().for_each(|&[_, target]| degrees[target as usize] += 1);
    Ok(degrees)
}
