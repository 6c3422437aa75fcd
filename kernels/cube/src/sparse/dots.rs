//! The coefficients' gradient: `inputs[owner] · weight[row] · others[other]` for each term.
//!
//! A cube takes one slot. It multiplies the group's inputs by the slot's row, a tile at a time, and
//! then each unit dots the result with the rows that its terms fetch.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::operands::{Ranks, Summands, Weights};
use super::patch::{Patch, Shape, staged, total};
use super::{Pass, tune};
use crate::Matrix;
use crate::device::{Quad, Rows, launch, zero_quad};
use crate::plan::{GROUP, Slot, degree, lower_bound};

impl Pass {
    /// `[E, S]` in the type of the sums, summed over the items. For a mean, `mean` is the offsets by other.
    pub(crate) fn coefficient_gradient(&self, inputs: &Matrix, mean: Option<&Matrix>) -> Matrix {
        let (plan, types) = (&self.plan, [inputs.elem, self.plan.coefficients.elem]);
        let dots = self.gpu.matrix(plan.edges, plan.support, types[1]);
        let shape = Shape::new(
            [self.inputs, self.weight.width.max(1)],
            false,
            types[1].size(),
            tune::CANDIDATES[0],
        );
        launch!(&self.gpu, term_dots[plan.slots.rows, shape.units()](
            inputs.vector_size(), self.weight_vector_size(), self.others.vector_size(),
            self.summands(), self.weights(), inputs.rows(), self.ranks(), plan.slots.buffer(), plan.pair_ranks.buffer(),
            plan.piece_starts.buffer(), mean.unwrap_or(&plan.row_starts).buffer(), dots.buffer(),
            plan.piece_starts.rows - 1, plan.rows, self.items, mean.is_some(), shape, types,
        ));
        dots
    }
}

#[cube(launch, create_dummy_kernel)]
fn term_dots<F: Float, A: Float, NX: Size, NW: Size, NG: Size>(
    summands: &Summands<F, A, NG>,
    weights: &Weights<F, NW>,
    inputs: &Rows<F, NX>,
    ranks: &Ranks,
    slots: &[Quad<u32>],
    pair_ranks: &[u32],
    piece_starts: &[u32],
    other_offsets: &[u32],
    dots: &mut [A],
    pieces: usize,
    root_row: usize,
    items: usize,
    #[comptime] mean: bool,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    if CUBE_POS >= piece_starts[pieces] as usize {
        terminate!();
    }
    let slot = Slot::read(slots, CUBE_POS);
    if slot.row == root_row {
        terminate!();
    }
    let (depth, stage, columns, units) = (
        comptime![shape.depth],
        comptime![shape.stage],
        comptime![shape.columns],
        comptime![shape.units()],
    );
    let (mut shared, unit) =
        (Shared::<[Quad<A>]>::new_slice(comptime![shape.shared_quads()]), UNIT_POS as usize);
    let end_pair = slot.first_pair + slot.mask.count_ones() as usize;
    let (first_term, end_term) = (
        summands.pair_starts[slot.first_pair] as usize + unit,
        summands.pair_starts[end_pair] as usize,
    );
    for term in range_stepped(first_term, end_term, units) {
        dots[summands.origins[term] as usize] = A::from_int(0);
    }

    for round in 0..items * comptime![shape.tiles] {
        let (item, tile, mut patch) = (
            round / comptime![shape.tiles],
            round % comptime![shape.tiles],
            Patch::<A>::new(shape),
        );
        for first_step in range_stepped(0, depth.runtime(), stage) {
            for owner in range_stepped(unit / stage, GROUP, units / stage) {
                let mut value = zero_quad::<A>();
                if slot.mask & (1u32 << owner as u32) != 0 {
                    value = inputs.quad::<A>(
                        ranks.row(item, slot.group * GROUP + owner),
                        first_step + unit % stage,
                    );
                }
                shared[staged(unit % stage, owner)] = value;
            }
            sync_cube();
            for step in
                range_stepped(patch.slice, (depth - first_step).min(stage), comptime![shape.slices])
            {
                patch.add_step::<F, NW>(&shared, step, weights, slot.row, first_step + step, tile);
            }
            sync_cube();
        }
        patch.share(&mut shared);
        // Into the first slice's place, which only this unit reads here.
        for place in range_stepped(unit, GROUP * columns, units) {
            shared[place] = total::<A>(&shared, place, shape);
        }
        sync_cube();

        for term in range_stepped(first_term, end_term, units) {
            let pair = lower_bound(&summands.pair_starts, slot.first_pair, end_pair, term + 1) - 1;
            let (owner, mut sum) = (pair_ranks[pair] as usize % GROUP, zero_quad::<A>());
            for column in 0..columns {
                sum = fma(
                    shared[owner * columns + column],
                    summands.fetch(term, item, tile * columns + column),
                    sum,
                );
            }
            let mut dot = (sum.extract(0usize) + sum.extract(1usize))
                + (sum.extract(2usize) + sum.extract(3usize));
            if comptime![mean] {
                dot /= degree::<A>(other_offsets, summands.others[term] as usize);
            }
            dots[summands.origins[term] as usize] += dot;
        }
        sync_cube();
    }
}
