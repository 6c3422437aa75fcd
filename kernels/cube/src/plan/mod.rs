//! The order in which a GPU works through a sparse layer, sorted on the device without reading
//! anything back.
//!
//! As on the CPU, a *term* joins an *owner* to an *other* through one weight row, and the terms of
//! an (owner, row) *pair* share one product. Owners are numbered by *rank*, and [`GROUP`]
//! consecutive ranks make a *group*. A cube works on one *piece*: normally all of a group's terms,
//! but a group with very many edges is cut into further pieces at multiples of [`CHUNK`]. A *slot*
//! holds the pairs of one piece and one row.
//!
//! Terms and pairs lie by row and then by rank, which is the order that the weights' gradient wants.
//! The slots point into them, and lie by piece and then by row.

mod pairs;
mod scan;
mod sort;
mod terms;

use cubecl::ir::ElemType;
use cubecl::prelude::*;

pub(crate) use self::scan::scan_cube;
pub(crate) use pairs::Slot;
pub(crate) use scan::lower_bound;
pub(crate) use terms::{NO_ORIGIN, TermSource, degree};

use self::sort::{Sorted, sort};
use crate::device::{element, launch};
use crate::edges::is_below;
use crate::{Gpu, Matrix};

/// The owners of a group: one bit each in a slot's mask.
pub(crate) const GROUP: usize = 32;
/// The edges of a further piece. A group's first piece has fewer than twice as many.
pub(crate) const CHUNK: usize = 1024;

/// Who owns the edges' terms.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a plan has only one")]
pub(crate) enum Owners {
    /// One of their ends. The rank of a node is its number.
    Nodes(Adjacency),
    /// The edges themselves, ranked in this order, and after them any root terms.
    Edges(Matrix),
}

impl Owners {
    /// Edges as their own owners, ranked by their first weight row so that a group shares its rows.
    pub(crate) fn edges_by_cell(gpu: &Gpu, index: &Matrix, rows: usize) -> Self {
        let step = if index.width > 0 { index.pitch } else { 0 };
        Self::Edges(sort(gpu, &keys(gpu, index, [0, step], index.rows, rows), rows).order)
    }
}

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
    pub(crate) fn new(gpu: &Gpu, ends: &Matrix, nodes: usize) -> Self {
        let Sorted { keys, order } = sort(gpu, ends, nodes);
        Self { offsets: scan::starts(gpu, &keys, nodes, None), edges: order, ends: keys }
    }
}

/// The terms of one graph under one spline, in working order.
#[derive(Clone)]
pub(crate) struct Plan {
    pub owners: Owners,
    /// The number of ranks.
    pub ranks: usize,
    pub edges: usize,
    pub support: usize,
    /// The number of weight rows. The root weight is the row after these.
    pub rows: usize,
    /// For each term: its other, its coefficient, and its place in the basis or [`NO_ORIGIN`].
    pub others: Matrix,
    pub coefficients: Matrix,
    pub origins: Matrix,
    /// Where each pair's terms start, followed by the number of terms. The host knows only an upper
    /// bound on the numbers of pairs and slots.
    pub pair_starts: Matrix,
    pub pair_ranks: Matrix,
    /// Where each row's pairs start, the root's included, followed by the number of pairs.
    pub row_starts: Matrix,
    /// Each slot's row, first pair, mask of owners, and group.
    pub slots: Matrix,
    /// Where each piece's slots start: the groups' first pieces, then one for each chunk.
    pub piece_starts: Matrix,
}

impl Plan {
    pub(crate) fn groups(&self) -> usize {
        self.ranks.div_ceil(GROUP)
    }

    /// The number of further pieces, most of which are empty.
    pub(crate) fn chunks(&self) -> usize {
        self.piece_starts.rows - 1 - self.groups()
    }
}

/// `count` elements of `source`, from `first` in steps of `step`, as sort keys below `limit`.
pub(crate) fn keys(
    gpu: &Gpu,
    source: &Matrix,
    [first, step]: [usize; 2],
    count: usize,
    limit: usize,
) -> Matrix {
    let keys = gpu.indices(count);
    launch!(
        gpu,
        take_keys[count](source.buffer(), keys.buffer(), first, step, count, limit, source.elem)
    );
    keys
}

#[cube(launch, create_dummy_kernel)]
fn take_keys<I: Int>(
    source: &[I],
    keys: &mut [u32],
    first: usize,
    step: usize,
    count: usize,
    limit: usize,
    #[define(I)] _type: ElemType,
) {
    let place = element();
    if place < count {
        let key = source[first + place * step];
        keys[place] = select(is_below::<I>(key, limit), u32::cast_from(key), 0);
    }
}
