//! The weights' gradient: `grad[row] = Σ over its terms coefficient · inputs[source]ᵀ · gradient[target]`.
//!
//! A cube takes one run of a row's terms and one tile of that row, so no cube gets more than a run
//! however many edges touch one row.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::runs::{Runs, runs, tasks, windows};
use super::stage::{Fetch, fetch_quads, place_of, share};
use crate::Matrix;
use crate::device::{Quad, element, launch, zero_quad};
use crate::patch::{
    Factors, Layout, Patch, WIDEST_TILE, place_in, power_within, tile_quads, total,
};
use crate::plan::{Links, Listing, SOURCE, TARGET};
use crate::sparse::gradients::{Gradients, Parts};
use crate::sparse::operands::Fetched;
use crate::sparse::{Features, Pass};

const USUAL_UNITS: usize = 128;
/// The quads that a unit fetches for one stage.
const TURNS: usize = 8;
const SHORTEST_RUN: usize = 256;
const ENOUGH_CUBES: usize = 1024;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Shape {
    layout: Layout,
    inputs: Fetch,
    outputs: Fetch,
    /// How many tiles cover a weight row, each way.
    down: usize,
    across: usize,
}

impl Pass {
    /// The gradients of the weight and of the root, from the backward pass. `listing` is by row.
    pub(crate) fn weight_gradient(
        &self,
        listing: &Listing,
        edges: usize,
        inputs: &Features,
    ) -> [Matrix; 2] {
        let (shape, rows) = (self.outer_shape(), self.rows());
        // The spare matrices take less than a gradient of each edge's message would.
        let affordable = self.items * edges * 3 / 4 / self.inputs;
        let wanted = affordable.min(ENOUGH_CUBES / (shape.down * shape.across)) + 1;
        let length =
            listing.len.div_ceil(wanted).max(SHORTEST_RUN).next_multiple_of(shape.inputs.links);
        let (spares, sums) = (windows(listing, length), self.sums());
        let gradients = Gradients::new(self, spares);

        let cubes = tasks(listing, rows, length) * shape.down * shape.across;
        launch!(&self.gpu, term_outers[cubes, shape.layout.units()](
            inputs.vector_size(), self.features.vector_size(), gradients.vector_size(),
            listing.links(), runs(listing, rows, length), inputs.fetched(self.items), self.fetched(), gradients.parts(),
            self.items, shape, [self.weight.elem, sums],
        ));
        launch!(
            &self.gpu,
            join_runs[spares * self.inputs * self.depth()](
                gradients.vector_size(),
                listing.links(),
                runs(listing, rows, length),
                gradients.parts(),
                sums,
            )
        );
        gradients.finish()
    }

    fn outer_shape(&self) -> Shape {
        let shared = self.shared_quads();
        let most = power_within((shared / 4).isqrt()).min(WIDEST_TILE);
        let [height, width] = [self.inputs, self.weight.width].map(|width| tile_quads(width, most));
        let layout = Layout::new([4 * height, width], USUAL_UNITS, shared);
        let links = power_within((TURNS * layout.units()).min(shared) / (height + width));
        let fetch = |quads, end| Fetch { links, quads, end, units: layout.units() };
        Shape {
            layout,
            inputs: fetch(height, SOURCE),
            outputs: fetch(width, TARGET),
            down: self.inputs.div_ceil(4 * height),
            across: self.depth().div_ceil(width),
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn term_outers<F: Float, A: Float, NX: Size, NG: Size, NW: Size>(
    links: &Links<A>,
    runs: &Runs,
    inputs: &Fetched<F, NX>,
    grad: &Fetched<F, NG>,
    parts: &mut Parts<A, NW>,
    items: usize,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (layout, left, right) =
        (comptime![shape.layout], comptime![shape.inputs], comptime![shape.outputs]);
    let (across, down, stage) =
        (comptime![shape.across], comptime![shape.down], comptime![left.links]);
    let (height, width) = (comptime![left.quads], comptime![right.quads]);
    let (first_quad, top, task) =
        (CUBE_POS % across * width, CUBE_POS / across % down * height, CUBE_POS / across / down);
    if task >= runs.tasks() {
        terminate!();
    }
    let run = runs.of::<A>(links, 0, task);
    if run.count == 0 && task < runs.windows {
        terminate!();
    }

    let mut shared = Shared::<[Quad<A>]>::new_slice(comptime![
        layout.shared_quads().max(stage * (height + width))
    ]);
    let mut patch = Patch::<A>::new(layout);
    let (above, below) =
        (comptime![Factors::in_rows(0, width)], comptime![Factors::in_rows(stage * width, height)]);
    for item in 0..items {
        for first in range_stepped(0, run.count, stage) {
            let lefts = fetch_quads::<F, A, NX>(inputs, links, &run, item, first, top, left);
            let rights = fetch_quads::<F, A, NG>(grad, links, &run, item, first, first_quad, right);
            #[unroll]
            for turn in 0..comptime![right.turns()] {
                let (link, quad) = share(turn, right);
                let coefficient = links.coefficient(place_of(&run, first + link), 0);
                shared[place_in(above, link, quad)] = rights[turn] * Quad::<A>::new(coefficient);
            }
            #[unroll]
            for turn in 0..comptime![left.turns()] {
                let (link, quad) = share(turn, left);
                shared[place_in(below, link, quad)] = lefts[turn];
            }
            sync_cube();
            patch.add_outer(&shared, (run.count - first).min(stage), below, above);
            sync_cube();
        }
    }

    // Most rows of a fine kernel have no terms, and only need their zeros.
    if run.count > 0 {
        patch.share(&mut shared, 4usize);
    }
    for place in
        range_stepped(UNIT_POS as usize, comptime![layout.size()], comptime![layout.units()])
    {
        let mut sum = zero_quad::<A>();
        if run.count > 0 {
            sum = total::<A>(&shared, place, layout);
        }
        parts.set(
            task >= runs.windows,
            run.cell,
            task,
            4 * top + place / width,
            first_quad + place % width,
            sum,
        );
    }
}

/// A row's second run adds up all but its first.
#[cube(launch, create_dummy_kernel)]
fn join_runs<A: Float, N: Size>(
    links: &Links<A>,
    runs: &Runs,
    parts: &mut Parts<A, N>,
    #[define(A)] _type: ElemType,
) {
    let size = comptime![parts.inputs * parts.quads];
    let task = element() / size;
    if task < runs.windows {
        let run = runs.of::<A>(links, 0, task);
        if run.count > 0 && run.earlier == 1 {
            parts.join(run.cell, element() % size, task, 1, run.left);
        }
    }
}
