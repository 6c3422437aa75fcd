//! `message[edge] = Σ over its terms coefficient · features[end] · weight[row]`.
//!
//! A cube takes one run, one item and one tile of columns. It fetches each link's features once,
//! stages a scaled copy for each term, and multiplies them by the rows that the whole run shares.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::runs::{Runs, runs, tasks};
use super::stage::{Fetch, fetch_quads, place_of, share};
use crate::Matrix;
use crate::device::{Quad, Rows, launch};
use crate::patch::{Layout, Patch, WIDEST_TILE, power_within, tile_quads, total};
use crate::plan::{Links, Listing, SOURCE, TARGET};
use crate::sparse::operands::{Fetched, Weights};
use crate::sparse::stencil::row_of;
use crate::sparse::{Pass, Stencil, tune};

const USUAL_UNITS: usize = 128;
/// The steps that are staged at once.
const STEPS: usize = 64;
/// Fewer quads of a row than these would not fill the memory's sectors.
const FEWEST_QUADS: usize = 4;
const MOST_QUADS: usize = 16;

/// One product and where it goes.
#[derive(Clone)]
pub(in crate::sparse) struct Product {
    pub pass: Pass,
    listing: Listing,
    messages: Matrix,
    roots: Option<Matrix>,
}

impl Pass {
    /// A message for each item and edge, in the type of sums and summed over the lists. If there is
    /// a root weight, its terms go to `roots`.
    pub(crate) fn messages(
        &self,
        listing: &Listing,
        edges: usize,
        roots: Option<&Matrix>,
    ) -> Matrix {
        let messages = self.gpu.matrix(self.items * edges, self.width(), self.sums());
        let (pass, listing, roots) = (self.clone(), listing.clone(), roots.cloned());
        if self.items * listing.len > 0 {
            tune::Product::ByEdge(Product { pass, listing, messages: messages.clone(), roots })
                .launch_tuned();
        }
        messages
    }

    /// How links are multiplied, if each has `support` terms.
    pub(super) fn edge_shape(&self, support: usize, tiling: Option<[usize; 3]>) -> Shape {
        let (shared, quads) = (self.shared_quads(), tile_quads(self.width(), WIDEST_TILE));
        let usual = Layout::new(
            [tune::ROWS, quads.min(power_within(shared / tune::ROWS))],
            USUAL_UNITS,
            shared,
        );
        // A whole patch of f64 would not leave registers for the fetching.
        let breadth = if self.sums().size() == 8 { 1 } else { usual.breadth };
        let usual = usual.retiled([usual.rows, usual.height, breadth], shared);
        let steps = power_within(shared / usual.pitch()).min(STEPS);
        let chunk = (steps / support.next_power_of_two())
            .max(FEWEST_QUADS)
            .min(self.depth().next_power_of_two())
            .min(MOST_QUADS);
        let terms = support.min(steps / chunk);
        let other = tiling.map(|tiling| usual.retiled(tiling, shared));
        let layout = other.filter(|other| terms * chunk * other.pitch() <= shared).unwrap_or(usual);
        let end = if self.backward { TARGET } else { SOURCE };
        Shape {
            layout: Layout { interleaved: self.backward, ..layout },
            fetch: Fetch { links: layout.rows, quads: chunk, end, units: layout.units() },
            terms,
            tiles: self.width().div_ceil(4 * layout.quads),
        }
    }
}

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub layout: Layout,
    pub fetch: Fetch,
    /// The terms of a link that are staged at once.
    terms: usize,
    /// The tiles that cover the result's columns.
    pub tiles: usize,
}

impl Shape {
    /// Shared memory holds first the stage and then the slices' sums.
    pub fn shared_quads(&self) -> usize {
        (self.terms * self.fetch.quads * self.layout.pitch()).max(self.layout.shared_quads())
    }
}

impl Product {
    pub fn launch(&self, tiling: [usize; 3]) {
        let Self { pass, listing, messages, roots } = self;
        let shape = pass.edge_shape(listing.support, Some(tiling));
        let (cells, length, elem) = (pass.rows(), shape.layout.rows, pass.weight.elem);
        let cubes = tasks(listing, cells, length) * pass.items * shape.tiles;
        let roots = roots.as_ref().unwrap_or(messages);
        for list in 0..listing.lists {
            launch!(&pass.gpu, edge_products[cubes, shape.layout.units()](
                pass.features.vector_size(), pass.weight_vector_size(), messages.vector_size(),
                listing.links(), runs(listing, cells, length), pass.fetched(), pass.weights(), messages.rows(), roots.rows(),
                list, pass.items, messages.rows / pass.items, roots.rows / pass.items,
                pass.stencil.clone(), shape, [elem, pass.sums()],
            ));
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn edge_products<F: Float, A: Float, NX: Size, NW: Size, NY: Size>(
    links: &Links<A>,
    runs: &Runs,
    features: &Fetched<F, NX>,
    weights: &Weights<F, NW>,
    messages: &mut Rows<A, NY>,
    roots: &mut Rows<F, NY>,
    list: usize,
    items: usize,
    edges: usize,
    nodes: usize,
    #[comptime] stencil: Stencil,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (layout, fetch, tiles) =
        (comptime![shape.layout], comptime![shape.fetch], comptime![shape.tiles]);
    let (tile, task, item) =
        (CUBE_POS % tiles, CUBE_POS / tiles % runs.tasks(), CUBE_POS / tiles / runs.tasks());
    let run = runs.of::<A>(links, list, task);
    if item >= items || run.count == 0 {
        terminate!();
    }
    let (terms, chunk, depth) =
        (comptime![shape.terms], comptime![fetch.quads], comptime![features.quads]);
    let mut shared = Shared::<[Quad<A>]>::new_slice(comptime![shape.shared_quads()]);
    let (mut rows, mut patch) = (Shared::<[u32]>::new_slice(terms), Patch::<A>::new(layout));
    let is_root = run.cell == comptime![stencil.rows];
    let support = select(is_root, 1, comptime![links.support].runtime());

    for first_quad in range_stepped(0, depth.runtime(), chunk) {
        let values = fetch_quads::<F, A, NX>(features, links, &run, item, 0, first_quad, fetch);
        for first_term in range_stepped(0, support, terms) {
            for term in range_stepped(UNIT_POS as usize, terms, comptime![fetch.units]) {
                rows[term] = row_of(run.cell, first_term + term, comptime![stencil.clone()]) as u32;
            }
            #[unroll]
            for turn in 0..comptime![fetch.turns()] {
                let (link, quad) = share(turn, fetch);
                #[unroll]
                for term in 0..terms {
                    let listed = if comptime![terms == links.support] {
                        term.runtime()
                    } else {
                        (first_term + term).min(support - 1)
                    };
                    let coefficient = links.coefficient(place_of(&run, link), listed);
                    shared[(comptime![term * chunk] + quad) * comptime![layout.pitch()] + link] =
                        values[turn] * Quad::<A>::new(coefficient);
                }
            }
            sync_cube();
            patch.add_product::<F, NW>(
                &shared,
                &rows,
                (support - first_term).min(terms),
                first_quad,
                weights,
                tile,
                chunk,
                depth,
            );
            sync_cube();
        }
    }

    patch.share(&mut shared, 1usize);
    let quads = comptime![layout.quads];
    for place in range_stepped(UNIT_POS as usize, run.count * quads, comptime![fetch.units]) {
        let (link, quad) = (links.at(run.start + place / quads), tile * quads + place % quads);
        let mut sum = total::<A>(&shared, place, layout);
        if is_root {
            roots.set_quad::<A>(item * nodes + link.end(SOURCE), quad, sum);
        } else {
            let row = item * edges + link.edge() as usize;
            if list > 0 && 4 * quad < messages.width {
                sum += messages.quad::<A>(row, quad);
            }
            messages.set_quad::<A>(row, quad, sum);
        }
    }
}
