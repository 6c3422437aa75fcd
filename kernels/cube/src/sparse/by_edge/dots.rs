//! The coefficients' gradient: `inputs[source] · weight[row] · gradient[target]` for each term.
//!
//! A cube takes one term of one run. It multiplies the inputs by that row, a tile at a time, and dots
//! the result with the gradients.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::product::Shape;
use super::runs::{Runs, runs, tasks};
use super::stage::{Fetch, fetch_quads, place_of, share};
use crate::Matrix;
use crate::device::{Quad, launch, zero_quad, zero_quads};
use crate::patch::{Patch, total};
use crate::plan::{Links, Listing, TARGET, degree};
use crate::sparse::operands::{Fetched, Weights};
use crate::sparse::stencil::row_of;
use crate::sparse::{Features, Pass, Stencil};

impl Pass {
    /// `[E, S]` in the type of sums, summed over the items, from the forward pass. For a mean,
    /// `mean` is the offsets by target.
    pub(crate) fn coefficient_gradient(
        &self,
        listing: &Listing,
        edges: usize,
        grad: &Features,
        mean: Option<&Matrix>,
    ) -> Matrix {
        let dots = self.gpu.matrix(edges, listing.lists * listing.support, self.sums());
        let (shape, cells) = (self.edge_shape(1, None), self.stencil.rows);
        let cubes = tasks(listing, cells, shape.layout.rows) * dots.width;
        launch!(&self.gpu, term_dots[cubes, shape.layout.units()](
            self.features.vector_size(), self.weight_vector_size(), grad.vector_size(),
            listing.links(), runs(listing, cells, shape.layout.rows), self.fetched(), self.weights(), grad.fetched(self.items),
            mean.unwrap_or(&listing.starts).buffer(), dots.buffer(), dots.width, self.items,
            mean.is_some(), self.stencil.clone(), shape, [self.weight.elem, dots.elem],
        ));
        dots
    }
}

#[cube(launch, create_dummy_kernel)]
fn term_dots<F: Float, A: Float, NX: Size, NW: Size, NG: Size>(
    links: &Links<A>,
    runs: &Runs,
    inputs: &Fetched<F, NX>,
    weights: &Weights<F, NW>,
    grad: &Fetched<F, NG>,
    target_offsets: &[u32],
    dots: &mut [A],
    columns: usize,
    items: usize,
    #[comptime] mean: bool,
    #[comptime] stencil: Stencil,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (column, task, support) =
        (CUBE_POS % columns, CUBE_POS / columns, comptime![links.support]);
    if task >= runs.tasks() {
        terminate!();
    }
    let run = runs.of::<A>(links, column / support, task);
    if run.count == 0 {
        terminate!();
    }
    let (layout, fetch, tiles) =
        (comptime![shape.layout], comptime![shape.fetch], comptime![shape.tiles]);
    let (chunk, depth, quads) =
        (comptime![fetch.quads], comptime![inputs.quads], comptime![layout.quads]);
    let outputs = comptime![Fetch { quads, end: TARGET, ..fetch }];
    let mut shared = Shared::<[Quad<A>]>::new_slice(comptime![shape.shared_quads()]);
    let (mut rows, mut sums) =
        (Shared::<[u32]>::new_slice(1usize), zero_quads::<A>(comptime![outputs.turns()]));
    if UNIT_POS == 0 {
        rows[0] = row_of(run.cell, column % support, stencil) as u32;
    }

    for round in 0..items * tiles {
        let (item, tile, mut patch) = (round / tiles, round % tiles, Patch::<A>::new(layout));
        for first_quad in range_stepped(0, depth.runtime(), chunk) {
            let values = fetch_quads::<F, A, NX>(inputs, links, &run, item, 0, first_quad, fetch);
            #[unroll]
            for turn in 0..comptime![fetch.turns()] {
                let (link, quad) = share(turn, fetch);
                shared[quad * comptime![layout.pitch()] + link] = values[turn];
            }
            sync_cube();
            patch.add_product::<F, NW>(&shared, &rows, 1, first_quad, weights, tile, chunk, depth);
            sync_cube();
        }
        patch.share(&mut shared, 1usize);
        let grads = fetch_quads::<F, A, NG>(grad, links, &run, item, 0, tile * quads, outputs);
        #[unroll]
        for turn in 0..comptime![outputs.turns()] {
            let (link, quad) = share(turn, outputs);
            if tile * quads + quad < comptime![grad.quads] {
                sums[turn] =
                    fma(total::<A>(&shared, link * quads + quad, layout), grads[turn], sums[turn]);
            }
        }
        sync_cube();
    }

    #[unroll]
    for turn in 0..comptime![outputs.turns()] {
        let (link, quad) = share(turn, outputs);
        shared[link * quads + quad] = sums[turn];
    }
    sync_cube();
    for own in range_stepped(UNIT_POS as usize, run.count, comptime![fetch.units]) {
        let (link, mut sum) = (links.at(place_of(&run, own)), zero_quad::<A>());
        for quad in 0..quads {
            sum += shared[own * quads + quad];
        }
        let mut dot = (sum.extract(0usize) + sum.extract(1usize))
            + (sum.extract(2usize) + sum.extract(3usize));
        if comptime![mean] {
            dot /= degree::<A>(target_offsets, link.end(TARGET));
        }
        dots[link.edge() as usize * columns + column] = dot;
    }
}
