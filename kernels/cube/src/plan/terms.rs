//! The first half of planning: the terms, sorted by row and then by rank.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::sort::sort;
use super::{CHUNK, GROUP, Owners};
use crate::device::{Table, accumulator, element, launch};
use crate::edges::is_below;
use crate::{Gpu, Matrix};

/// The origin of a root term, which belongs to no edge.
pub(crate) const NO_ORIGIN: u32 = u32::MAX;

/// What a plan is made from.
pub(crate) struct TermSource<'a> {
    pub owners: Owners,
    /// `[E, S]` each. A row outside the weights gives a NaN coefficient.
    pub basis: &'a Matrix,
    pub index: &'a Matrix,
    pub rows: usize,
    /// Each edge's other, unless that is the edge itself.
    pub others: Option<&'a Matrix>,
    /// For a mean: each edge's target, and the offsets of the adjacency by target.
    pub mean: Option<[&'a Matrix; 2]>,
    /// The number of root terms: one for each node, or none.
    pub roots: usize,
}

/// One entry for each term.
pub(super) struct Terms {
    pub rows: Matrix,
    pub ranks: Matrix,
    pub pieces: Matrix,
    pub others: Matrix,
    pub coefficients: Matrix,
    pub origins: Matrix,
}

/// The terms in the order of their ranks, before the sort: each edge's, and then the roots.
#[derive(CubeLaunch, CubeType)]
struct Listing<I: Int> {
    index: Table<I>,
    /// The edge at each place.
    edges: Box<[u32]>,
    edge_terms: usize,
    count: usize,
    rows: usize,
}

impl TermSource<'_> {
    /// The numbers of ranks and of pieces.
    pub(super) fn counts(&self) -> [usize; 2] {
        let (ranks, chunks) = match &self.owners {
            Owners::Nodes(adjacency) => {
                (adjacency.offsets.rows - 1, self.basis.rows.div_ceil(CHUNK))
            }
            Owners::Edges(order) => (order.rows + self.roots, 0),
        };
        // Edges that fit in one chunk need no further piece.
        [ranks, ranks.div_ceil(GROUP) + if chunks > 1 { chunks } else { 0 }]
    }

    pub(super) fn sorted_terms(&self, gpu: &Gpu) -> Terms {
        let (edge_terms, unused) = (self.basis.rows * self.basis.width, gpu.indices(0));
        let (count, rows) = (edge_terms + self.roots, self.rows);
        let (edges, ends, offsets) = match &self.owners {
            Owners::Nodes(adjacency) => (&adjacency.edges, &adjacency.ends, &adjacency.offsets),
            Owners::Edges(order) => (order, &unused, &unused),
        };
        macro_rules! listing {
            () => {
                ListingLaunch::new(self.index.rows(), edges.buffer(), edge_terms, count, rows)
            };
        }
        let keys = gpu.indices(count);
        launch!(gpu, list_rows[count](listing!(), keys.buffer(), self.index.elem));
        let sorted = sort(gpu, &keys, rows);

        let [ranks, pieces, others, origins] = [(); 4].map(|()| gpu.indices(count));
        let coefficients = gpu.matrix(count, 1, accumulator(self.basis.elem));
        let (by_node, groups) =
            (matches!(self.owners, Owners::Nodes(_)), self.counts()[0].div_ceil(GROUP));
        launch!(
            gpu,
            rank_terms[count](
                listing!(),
                sorted.order.buffer(),
                ends.buffer(),
                offsets.buffer(),
                ranks.buffer(),
                pieces.buffer(),
                origins.buffer(),
                self.basis.rows,
                groups,
                by_node,
                self.index.elem,
            )
        );
        let [targets, target_offsets] = self.mean.unwrap_or([&unused; 2]);
        launch!(
            gpu,
            weigh_terms[count](
                listing!(),
                self.basis.rows(),
                origins.buffer(),
                self.others.unwrap_or(&unused).buffer(),
                targets.buffer(),
                target_offsets.buffer(),
                others.buffer(),
                coefficients.buffer(),
                f32::NAN,
                self.others.is_some(),
                self.mean.is_some(),
                [self.index.elem, self.basis.elem, coefficients.elem],
            )
        );
        Terms { rows: sorted.keys, ranks, pieces, others, coefficients, origins }
    }
}

#[cube(launch, create_dummy_kernel)]
fn list_rows<I: Int>(listing: &Listing<I>, keys: &mut [u32], #[define(I)] _type: ElemType) {
    let (term, support) = (element(), listing.index.width);
    if term < listing.edge_terms {
        let row = listing.index.get(listing.edges[term / support] as usize, term % support);
        keys[term] = select(is_below::<I>(row, listing.rows), u32::cast_from(row), 0);
    } else if term < listing.count {
        keys[term] = listing.rows as u32;
    }
}

/// Each sorted term's rank, piece and origin. The root terms are still last, and in order.
#[cube(launch, create_dummy_kernel)]
fn rank_terms<I: Int>(
    listing: &Listing<I>,
    order: &[u32],
    ends: &[u32],
    offsets: &[u32],
    ranks: &mut [u32],
    pieces: &mut [u32],
    origins: &mut [u32],
    edges: usize,
    groups: usize,
    #[comptime] by_node: bool,
    #[define(I)] _type: ElemType,
) {
    let (term, support) = (element(), listing.index.width);
    if term < listing.edge_terms {
        let (place, s) = (order[term] as usize / support, order[term] as usize % support);
        let rank = if comptime![by_node] { ends[place] as usize } else { place };
        let mut piece = rank / GROUP;
        if comptime![by_node] {
            if place / CHUNK * CHUNK >= offsets[piece * GROUP] as usize + CHUNK {
                piece = groups + place / CHUNK;
            }
        }
        ranks[term] = rank as u32;
        pieces[term] = piece as u32;
        origins[term] = (listing.edges[place] as usize * support + s) as u32;
    } else if term < listing.count {
        let node = term - listing.edge_terms;
        let rank = if comptime![by_node] { node } else { edges + node };
        ranks[term] = rank as u32;
        pieces[term] = (rank / GROUP) as u32;
        origins[term] = NO_ORIGIN;
    }
}

/// Each sorted term's other and coefficient. `nan` is an argument because WGSL has no such constant.
#[cube(launch, create_dummy_kernel)]
fn weigh_terms<I: Int, F: Float, A: Float>(
    listing: &Listing<I>,
    basis: &Table<F>,
    origins: &[u32],
    edge_others: &[u32],
    targets: &[u32],
    target_offsets: &[u32],
    others: &mut [u32],
    coefficients: &mut [A],
    nan: f32,
    #[comptime] joins_nodes: bool,
    #[comptime] mean: bool,
    #[define(I, F, A)] _types: [ElemType; 3],
) {
    let term = element();
    if term < listing.edge_terms {
        let (edge, s) =
            (origins[term] as usize / basis.width, origins[term] as usize % basis.width);
        let mut coefficient = A::cast_from(basis.get(edge, s));
        if comptime![mean] {
            coefficient /= degree::<A>(target_offsets, targets[edge] as usize);
        }
        coefficients[term] = select(
            is_below::<I>(listing.index.get(edge, s), listing.rows),
            coefficient,
            A::cast_from(nan),
        );
        others[term] = if comptime![joins_nodes] { edge_others[edge] } else { edge as u32 };
    } else if term < listing.count {
        coefficients[term] = A::from_int(1);
        others[term] = (term - listing.edge_terms) as u32;
    }
}

#[cube]
pub(crate) fn degree<A: Float>(offsets: &[u32], node: usize) -> A {
    A::cast_from(offsets[node + 1] - offsets[node])
}
