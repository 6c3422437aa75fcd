//! Spreading a tile of nodes into shared memory.
//!
//! A unit takes one node and one quad of channels. It fetches each edge's features once, and adds
//! them to the rows that the edge touches, where no other unit writes.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::Matrix;
use crate::device::{Quad, launch, zero_quad, zero_quads};
use crate::plan::{Adjacency, HEAT, Links, Listing, NO_EDGE, SOURCE, TARGET, Walk};
use crate::sparse::operands::Fetched;
use crate::sparse::stencil::row_of;
use crate::sparse::{Pass, Stencil};

/// The coefficients that a unit loads at once, which decides how many edges it takes at once.
const COEFFICIENTS: usize = 16;
const HEAT_UNITS: usize = 128;

/// A pass by node, with the spreads of its heats settled.
#[derive(Clone)]
pub(crate) struct Spreads {
    pub(super) pass: Pass,
    listing: Listing,
    offsets: Matrix,
    /// For each item and heat, a row for each weight row.
    heats: Matrix,
}

impl Spreads {
    /// `listing` is in the order of `adjacency`.
    pub fn new(pass: Pass, listing: &Listing, adjacency: &Adjacency) -> Self {
        let cubes = pass.items * (listing.len / HEAT);
        let heats = pass.gpu.matrix(cubes * pass.stencil.rows, 4 * pass.depth(), pass.sums());
        let spreads =
            Self { pass, listing: listing.clone(), offsets: adjacency.offsets.clone(), heats };
        let Self { pass, heats, .. } = &spreads;
        launch!(&pass.gpu, spread_heats[cubes, HEAT_UNITS](
            pass.features.vector_size(), spreads.neighbors(), adjacency.ends.buffer(), heats.buffer(), cubes,
            [pass.weight.elem, pass.sums()],
        ));
        spreads
    }

    pub(super) fn nodes(&self) -> usize {
        self.offsets.rows - 1
    }

    pub(super) fn edges(&self) -> usize {
        self.listing.len
    }

    pub(super) fn spreader<F: Float, A: Float, N: Size>(&self) -> SpreaderLaunch<F, A, N> {
        let Self { pass, offsets, heats, .. } = self;
        SpreaderLaunch::new(
            self.neighbors(),
            offsets.buffer(),
            heats.buffer(),
            self.nodes(),
            pass.rows(),
            pass.chunk(),
        )
    }

    fn neighbors<F: Float, A: Float, N: Size>(&self) -> NeighborsLaunch<F, A, N> {
        let (Self { pass, listing, .. }, end) =
            (self, if self.pass.backward { TARGET } else { SOURCE });
        NeighborsLaunch::new(
            listing.links(),
            pass.fetched(),
            listing.len / HEAT,
            end,
            pass.stencil.clone(),
        )
    }
}

#[derive(CubeLaunch, CubeType)]
pub(super) struct Neighbors<F: Float, A: Float, N: Size> {
    links: Links<A>,
    pub features: Fetched<F, N>,
    heats: usize,
    #[cube(comptime)]
    end: usize,
    #[cube(comptime)]
    stencil: Stencil,
}

#[derive(CubeLaunch, CubeType)]
pub(super) struct Spreader<F: Float, A: Float, N: Size> {
    pub neighbors: Neighbors<F, A, N>,
    offsets: Box<[u32]>,
    heats: Box<[Quad<A>]>,
    pub nodes: usize,
    /// The weight rows, the root included.
    #[cube(comptime)]
    pub rows: usize,
    #[cube(comptime)]
    pub chunk: usize,
}

#[cube]
impl<F: Float, A: Float, N: Size> Spreader<F, A, N> {
    /// Stages `count` nodes from `first` on: quad `first_quad + q` of a node's `row` is at
    /// `(row · chunk + q) · pitch + node`. What lies past the last node or quad is left as it was.
    pub fn stage(
        &self,
        shared: &mut [Quad<A>],
        item: usize,
        first: usize,
        first_quad: usize,
        #[comptime] count: usize,
        #[comptime] pitch: usize,
    ) {
        let (chunk, depth) = (comptime![self.chunk], comptime![self.neighbors.features.quads]);
        let (rows, step) = (comptime![self.neighbors.stencil.rows], comptime![chunk * pitch]);
        for place in range_stepped(UNIT_POS as usize, comptime![count * chunk], CUBE_DIM as usize) {
            let (node, quad) = (first + place / chunk, first_quad + place % chunk);
            if node < self.nodes && quad < depth {
                let (walk, own) =
                    (Walk::new(&self.offsets, node), place % chunk * pitch + place / chunk);
                let mut root = zero_quad::<A>();
                if comptime![self.rows > rows] {
                    root = self.neighbors.features.quad::<A>(item, node, NO_EDGE, quad);
                }
                for row in 0..rows {
                    shared[own + row * step] = zero_quad::<A>();
                }
                self.neighbors.add_loose(shared, own, step, &walk, item, quad);
                if walk.first_heat < walk.end_heat {
                    self.add_heats(shared, own, step, &walk, item, quad);
                }
                if comptime![self.rows > rows] {
                    shared[own + rows * step] = root;
                }
            }
        }
    }

    fn add_heats(
        &self,
        shared: &mut [Quad<A>],
        own: usize,
        step: usize,
        walk: &Walk,
        item: usize,
        quad: usize,
    ) {
        let (rows, depth) =
            (comptime![self.neighbors.stencil.rows], comptime![self.neighbors.features.quads]);
        for row in 0..rows {
            let mut sum = shared[own + row * step];
            for first in range_stepped(walk.first_heat, walk.end_heat, 8usize) {
                #[unroll]
                for turn in 0..8usize {
                    let heat = item * self.neighbors.heats + (first + turn).min(walk.end_heat - 1);
                    let value = self.heats[(heat * rows + row) * depth + quad];
                    sum += select(first + turn < walk.end_heat, value, zero_quad::<A>());
                }
            }
            shared[own + row * step] = sum;
        }
    }
}

#[cube]
impl<F: Float, A: Float, N: Size> Neighbors<F, A, N> {
    /// Adds the loose edges of `walk` to the rows that lie `step` apart from `own` on.
    fn add_loose(
        &self,
        shared: &mut [Quad<A>],
        own: usize,
        step: usize,
        walk: &Walk,
        item: usize,
        quad: usize,
    ) {
        let support = comptime![self.links.support];
        let ahead = comptime![(COEFFICIENTS / support).clamp(1, 8)];
        for first in range_stepped(0, walk.loose, ahead) {
            let (mut cells, mut values) = (Array::<u32>::new(ahead), zero_quads::<A>(ahead));
            let mut coefficients = Array::<A>::new(comptime![ahead * support]);
            #[unroll]
            for turn in 0..ahead {
                let place = walk.place(first + turn);
                let link = self.links.at(place);
                cells[turn] = link.cell() as u32;
                values[turn] =
                    self.features.quad::<A>(item, link.end(comptime![self.end]), NO_EDGE, quad);
                #[unroll]
                for term in 0..support {
                    coefficients[comptime![turn * support + term]] =
                        self.links.coefficient(place, term);
                }
            }
            #[unroll]
            for turn in 0..ahead {
                if first + turn < walk.loose {
                    self.add_edge(
                        shared,
                        own,
                        step,
                        cells[turn] as usize,
                        values[turn],
                        &coefficients,
                        turn,
                    );
                }
            }
        }
    }

    /// Rows that are known to differ are read together, so that their delays overlap.
    fn add_edge(
        &self,
        shared: &mut [Quad<A>],
        own: usize,
        step: usize,
        cell: usize,
        value: Quad<A>,
        coefficients: &Array<A>,
        #[comptime] turn: usize,
    ) {
        let (support, stencil) = (comptime![self.links.support], comptime![self.stencil.clone()]);
        let together = comptime![
            [4, 3, 2]
                .into_iter()
                .find(|&count| stencil.is_distinct() && support.is_multiple_of(count))
                .unwrap_or(1)
        ];
        #[unroll]
        for batch in 0..comptime![support / together] {
            let (mut places, mut sums) = (Array::<u32>::new(together), zero_quads::<A>(together));
            #[unroll]
            for at in 0..together {
                let row = row_of(
                    cell,
                    comptime![batch * together + at].runtime(),
                    comptime![stencil.clone()],
                );
                places[at] = (own + row * step) as u32;
                sums[at] = shared[places[at] as usize];
            }
            #[unroll]
            for at in 0..together {
                let coefficient = coefficients[comptime![turn * support + batch * together + at]];
                shared[places[at] as usize] = fma(Quad::<A>::new(coefficient), value, sums[at]);
            }
        }
    }
}

/// A cube for each item and heat, in which a unit looks through all terms for one row's.
#[cube(launch, create_dummy_kernel)]
fn spread_heats<F: Float, A: Float, N: Size>(
    neighbors: &Neighbors<F, A, N>,
    nodes: &[u32],
    heats: &mut [Quad<A>],
    cubes: usize,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (item, start) = (CUBE_POS / neighbors.heats, CUBE_POS % neighbors.heats * HEAT);
    if CUBE_POS >= cubes || nodes[start] != nodes[start + HEAT - 1] {
        terminate!();
    }
    let (depth, stencil) =
        (comptime![neighbors.features.quads], comptime![neighbors.stencil.clone()]);
    let size = comptime![stencil.rows * depth];
    for own in range_stepped(UNIT_POS as usize, size, HEAT_UNITS) {
        let mut sum = zero_quad::<A>();
        for first in range_stepped(start, start + HEAT, 8usize) {
            #[unroll]
            for turn in 0..8usize {
                let link = neighbors.links.at(first + turn);
                let value = neighbors.features.quad::<A>(
                    item,
                    link.end(comptime![neighbors.end]),
                    NO_EDGE,
                    own % depth,
                );
                let (mut share, mut touches) = (A::from_int(0), false);
                for term in 0..comptime![neighbors.links.support] {
                    let is_own =
                        row_of(link.cell(), term, comptime![stencil.clone()]) == own / depth;
                    share += select(
                        is_own,
                        neighbors.links.coefficient(first + turn, term),
                        A::from_int(0),
                    );
                    touches = touches || is_own;
                }
                sum = select(touches, fma(Quad::<A>::new(share), value, sum), sum);
            }
        }
        heats[CUBE_POS * size + own] = sum;
    }
}
