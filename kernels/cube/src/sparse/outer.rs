//! The weights' gradient: `grad[row] = Σ over its pairs inputs[owner]ᵀ · Σ coefficient · others[other]`.
//!
//! The pairs lie by row, and are cut at every row and at every multiple of a *stretch*, so no cube
//! gets more than a stretch however many edges touch one row. A row that lies within one stretch is
//! written at once; the parts of the others are summed by a second launch.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::operands::{Ranks, Summands};
use super::{Pass, tile_quads};
use crate::Matrix;
use crate::device::{Quad, Rows, UNITS, element, launch, zero_quad, zero_quads};
use crate::plan::lower_bound;

const SHORTEST_STRETCH: usize = 256;
/// The parts may take this fraction of the memory that a row of inputs and outputs an edge would.
const SHARE_OF_MESSAGES: usize = 6;

/// A cube's tile of a weight row, in quads of inputs and outputs. A unit has one quad of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Tile {
    inputs: usize,
    outputs: usize,
    /// How many tiles cover a row, each way.
    down: usize,
    across: usize,
    /// Units that share their quads take every n-th pair.
    slices: usize,
    /// The pairs staged at once.
    stage: usize,
}

impl Tile {
    fn new(inputs: usize, outputs: usize) -> Self {
        let [height, width] = [inputs, outputs].map(tile_quads);
        let (slices, stage) =
            ((UNITS / (height * width)).min(32), (512 / height.max(width)).min(UNITS));
        Self {
            inputs: height,
            outputs: width,
            down: inputs.div_ceil(4 * height),
            across: outputs.div_ceil(4 * width),
            slices,
            stage,
        }
    }

    fn units(&self) -> usize {
        self.inputs * self.outputs * self.slices
    }
}

/// How the pairs are cut.
#[derive(CubeLaunch, CubeType)]
struct Cuts {
    row_starts: Box<[u32]>,
    rows: usize,
    stretch: usize,
    /// The number of multiples of the stretch that could lie among the pairs, 0 aside.
    count: usize,
}

#[cube]
impl Cuts {
    /// The row that cut `cut` goes through, or `rows` if it goes through none.
    fn row(&self, cut: usize) -> usize {
        let at = (cut + 1) * self.stretch;
        let next = lower_bound(&self.row_starts, 0, self.rows + 1, at);
        select(
            next <= self.rows && self.row_starts[next.min(self.rows)] as usize != at,
            next - 1,
            self.rows,
        )
    }
}

/// Where gradients go: the weight's, and after its rows the root's.
#[derive(CubeLaunch, CubeType)]
struct Gradients<F: Float, N: Size> {
    weight: Rows<F, N>,
    root: Rows<F, N>,
    root_row: usize,
    inputs: usize,
}

#[cube]
impl<F: Float, N: Size> Gradients<F, N> {
    fn set<A: Float>(&mut self, row: usize, input: usize, quad: usize, value: Quad<A>) {
        if row == self.root_row {
            self.root.set_quad::<A>(input, quad, value);
        } else {
            self.weight.set_quad::<A>(row * self.inputs + input, quad, value);
        }
    }
}

impl Pass {
    /// The gradients of the weight and of the root, given a row of `inputs` for each item and owner.
    pub(crate) fn weight_gradient(&self, inputs: &Matrix) -> [Matrix; 2] {
        let (Self { gpu, plan, .. }, outputs, rows) = (self, self.weight.width, self.rows());
        let [weight, root] = [plan.rows, rows - plan.rows]
            .map(|rows| gpu.matrix(rows * self.inputs, outputs, self.weight.elem));
        let (tile, quads, types) = (
            Tile::new(self.inputs, outputs),
            outputs.div_ceil(4),
            [weight.elem, plan.coefficients.elem],
        );

        // Every cut needs room for the part before it and the part after it.
        let affordable = self.items * plan.edges * (self.inputs + outputs)
            / SHARE_OF_MESSAGES
            / (8 * self.inputs * quads).max(1);
        let most_pairs = plan.pair_ranks.rows;
        let stretch = most_pairs.div_ceil(affordable + 1).max(SHORTEST_STRETCH);
        let cuts = most_pairs.saturating_sub(1) / stretch;
        let parts = gpu.matrix(2 * cuts * self.inputs, 4 * quads, types[1]);
        let cut_by = || CutsLaunch::new(plan.row_starts.buffer(), rows, stretch, cuts);
        macro_rules! gradients {
            () => {
                GradientsLaunch::new(weight.rows(), root.rows(), plan.rows, self.inputs)
            };
        }

        let cubes = (rows + cuts) * tile.down * tile.across;
        launch!(gpu, outer_products[cubes, tile.units()](
            inputs.vector_size(), self.others.vector_size(), weight.vector_size(),
            self.summands(), inputs.rows(), self.ranks(), plan.pair_ranks.buffer(), cut_by(),
            parts.rows(), gradients!(), self.items, cubes, tile, types,
        ));
        launch!(
            gpu,
            join_parts[cuts * self.inputs * quads](
                weight.vector_size(),
                cut_by(),
                parts.rows(),
                gradients!(),
                types
            )
        );
        [weight, root]
    }
}

#[cube(launch, create_dummy_kernel)]
fn outer_products<F: Float, A: Float, NX: Size, NG: Size, NW: Size>(
    summands: &Summands<F, A, NG>,
    inputs: &Rows<F, NX>,
    ranks: &Ranks,
    pair_ranks: &[u32],
    cuts: &Cuts,
    parts: &mut Rows<A, Const<4>>,
    gradients: &mut Gradients<F, NW>,
    items: usize,
    cubes: usize,
    #[comptime] tile: Tile,
    #[define(F, A)] _types: [ElemType; 2],
) {
    if CUBE_POS >= cubes {
        terminate!();
    }
    let (height, width, stage, units) = (
        comptime![tile.inputs],
        comptime![tile.outputs],
        comptime![tile.stage],
        comptime![tile.units()],
    );
    let (across, down) = (comptime![tile.across], comptime![tile.down]);
    let (left, top, task) =
        (CUBE_POS % across * width, CUBE_POS / across % down * height, CUBE_POS / across / down);

    // The first tasks start at a row, and the others at a cut.
    let mut row = task;
    if task >= cuts.rows {
        row = cuts.row(task - cuts.rows);
    }
    if row == cuts.rows {
        terminate!();
    }
    let start = select(
        task < cuts.rows,
        cuts.row_starts[row] as usize,
        (task + 1 - cuts.rows) * cuts.stretch,
    );
    let row_end = cuts.row_starts[row + 1] as usize;
    let end = row_end.min((start / cuts.stretch + 1) * cuts.stretch);

    let mut shared =
        Shared::<[Quad<A>]>::new_slice(comptime![(stage * (height + width)).max(4 * units)]);
    let (unit, mut sums) = (UNIT_POS as usize, zero_quads::<A>(4usize));
    let (column, line, slice) = (unit % width, unit / width % height, unit / width / height);
    for item in 0..items {
        for first in range_stepped(start, end, stage) {
            let count = (end - first).min(stage);
            for place in range_stepped(unit, count * height, units) {
                let owner = ranks.row(item, pair_ranks[first + place / height] as usize);
                shared[place] = inputs.quad::<A>(owner, top + place % height);
            }
            for place in range_stepped(unit, count * width, units) {
                shared[stage * height + place] =
                    summands.sum(first + place / width, item, left + place % width);
            }
            sync_cube();
            for pair in range_stepped(slice, count, comptime![tile.slices]) {
                let (input, gradient) =
                    (shared[pair * height + line], shared[stage * height + pair * width + column]);
                #[unroll]
                for i in 0..4usize {
                    sums[i] = fma(Quad::<A>::new(input.extract(i)), gradient, sums[i]);
                }
            }
            sync_cube();
        }
    }

    let size = 4 * height * width;
    #[unroll]
    for i in 0..4usize {
        shared[slice * size + (4 * line + i) * width + column] = sums[i];
    }
    sync_cube();
    for place in range_stepped(unit, size, units) {
        let (input, quad, mut sum) =
            (4 * top + place / width, left + place % width, zero_quad::<A>());
        for slice in 0..comptime![tile.slices] {
            sum += shared[slice * size + place];
        }
        if input < gradients.inputs {
            if task >= cuts.rows {
                parts.set_quad::<A>(
                    (2 * (task - cuts.rows) + 1) * gradients.inputs + input,
                    quad,
                    sum,
                );
            } else if end < row_end {
                parts.set_quad::<A>(
                    2 * (start / cuts.stretch) * gradients.inputs + input,
                    quad,
                    sum,
                );
            } else {
                gradients.set::<A>(row, input, quad, sum);
            }
        }
    }
}

/// The first cut through a row sums all of that row's parts.
#[cube(launch, create_dummy_kernel)]
fn join_parts<F: Float, A: Float, N: Size>(
    cuts: &Cuts,
    parts: &Rows<A, Const<4>>,
    gradients: &mut Gradients<F, N>,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (quads, inputs) = (parts.width / 4, gradients.inputs);
    let (quad, input, first) =
        (element() % quads, element() / quads % inputs, element() / quads / inputs);
    if first < cuts.count {
        let row = cuts.row(first);
        if row < cuts.rows && cuts.row_starts[row] as usize / cuts.stretch == first {
            let mut sum = parts.quad::<A>(2 * first * inputs + input, quad);
            for cut in first..(cuts.row_starts[row + 1] as usize - 1) / cuts.stretch {
                sum += parts.quad::<A>((2 * cut + 1) * inputs + input, quad);
            }
            gradients.set::<A>(row, input, quad, sum);
        }
    }
}
