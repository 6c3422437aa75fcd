//! The orders in which a GPU works through a graph, sorted on the device without reading anything
//! back.

mod listing;
mod scan;
mod sort;
mod walk;

pub(crate) use listing::{Links, Listing, NO_EDGE, Terms, degree};
pub(crate) use scan::scan_cube;
pub(crate) use sort::Keys;
pub(crate) use walk::{HEAT, Walk};

use crate::{Gpu, Matrix};

pub(crate) const SOURCE: usize = 0;
pub(crate) const TARGET: usize = 1;

/// Edges grouped by one of their ends, and otherwise in their given order.
#[derive(Clone)]
pub(crate) struct Adjacency {
    /// Where each node's edges start, followed by the number of edges.
    pub offsets: Matrix,
    /// At each place, the edge and that end of it.
    pub edges: Matrix,
    pub ends: Matrix,
}

impl Adjacency {
    /// By source and by target. Sorting both at once takes no more launches than sorting one.
    pub(crate) fn both(gpu: &Gpu, index: &Matrix, nodes: [usize; 2]) -> [Self; 2] {
        let most = nodes[SOURCE].max(nodes[TARGET]);
        let sorted = Keys::rows(index, most).sort(gpu);
        let offsets = scan::starts(gpu, &sorted.keys, most);
        [SOURCE, TARGET].map(|end| Self {
            offsets: offsets.list(end, nodes[end] + 1),
            edges: sorted.order.list(end, index.width),
            ends: sorted.keys.list(end, index.width),
        })
    }

    pub(crate) fn nodes(&self) -> usize {
        self.offsets.rows - 1
    }
}
