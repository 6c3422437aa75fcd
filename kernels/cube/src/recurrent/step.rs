//! One step of a large layer: a product with the state's weights, fused with the cell.
//!
//! A cube takes a few sequences and a tile of hidden units. Each of its units sums, for all those
//! sequences, a few columns over every n-th step of the depth. Neighbours read neighbouring weights:
//! other columns going forward, and other steps going back.

use burn_spline_core::recurrent::Cell;
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::cell::{self, Record};
use super::steps::Steps;
use crate::Matrix;
use crate::device::{Table, UNITS, launch};
use crate::patch::power_within;

/// The hidden units of a cube.
const TILE: usize = 16;
/// Going back, the hidden units that one unit sums for.
const SPREAD: usize = 4;
const MOST_SEQUENCES: usize = 8;
/// The steps of the depth whose loads are in flight together.
const AHEAD: usize = 8;
/// From one of the units' sums to the next, in another bank.
const PITCH: usize = UNITS + 1;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Shape {
    cell: Cell,
    wide: bool,
    backward: bool,
    projected: bool,
    sequences: usize,
}

impl Shape {
    /// The sums that a unit has for each sequence.
    fn columns(&self) -> usize {
        if self.backward { SPREAD } else { self.cell.gates() }
    }

    fn slices(&self) -> usize {
        UNITS / TILE * if self.backward { SPREAD } else { 1 }
    }

    fn shared(&self) -> usize {
        self.sequences * self.columns() * PITCH
    }
}

impl Steps<'_> {
    /// Writes the next `states`, or under a projection the last slot of the records.
    pub fn forward(&self, step: usize, weights: &Matrix, bias: Option<&Matrix>, states: &Matrix) {
        let ((shape, cubes), before) = (self.shape(step, false), self.walk.state_before(step));
        launch!(self.gpu, step_forward[cubes, UNITS](
            self.step(step, before, self.walk.tokens(step).len()), weights.rows(), bias.unwrap_or(weights).rows(),
            self.records.rows(), self.carries.rows(), states.rows(), self.carries.rows,
            bias.is_some(), shape, [weights.elem, states.elem],
        ));
    }

    /// `outputs` is the gradient of each token's output, from everything but the next step; under a
    /// projection, from that too.
    pub fn backward(&self, step: usize, weights: &Matrix, outputs: &Matrix) {
        let (shape, cubes) = self.shape(step, true);
        let next = if step + 1 < self.walk.steps() { self.walk.tokens(step + 1) } else { 0..0 };
        launch!(self.gpu, step_backward[cubes, UNITS](
            self.step(step, next.start, next.len()), weights.rows(), outputs.rows(), self.records.rows(), self.carries.rows(),
            shape, [weights.elem, outputs.elem],
        ));
    }

    fn shape(&self, step: usize, backward: bool) -> (Shape, usize) {
        let most =
            power_within(self.gpu.shared_quads(self.carries.elem) / PITCH).min(MOST_SEQUENCES);
        let sequences = if self.carries.rows == 1 { 1 } else { most };
        let cubes = self.walk.tokens(step).len().div_ceil(sequences) * self.hidden().div_ceil(TILE);
        (
            Shape {
                cell: self.cell,
                wide: self.is_wide(),
                backward,
                projected: self.projected,
                sequences,
            },
            cubes,
        )
    }

    fn step(&self, step: usize, first_row: usize, rows: usize) -> StepLaunch {
        let tokens = self.walk.tokens(step);
        StepLaunch::new(tokens.start, tokens.len(), first_row, rows, self.hidden())
    }
}

#[derive(CubeLaunch, CubeType)]
struct Step {
    first_token: usize,
    tokens: usize,
    /// The rows that are multiplied: the states before, or the gates' gradients after.
    first_row: usize,
    rows: usize,
    hidden: usize,
}

#[cube]
impl Step {
    /// This cube's first rank and first hidden unit.
    fn corner(&self, #[comptime] shape: Shape) -> (usize, usize) {
        let tiles = self.hidden.div_ceil(TILE);
        (CUBE_POS / tiles * comptime![shape.sequences], CUBE_POS % tiles * TILE)
    }

    /// Whether this unit has a cell to work out, and its rank and hidden unit, or else valid ones.
    fn own(&self, #[comptime] shape: Shape) -> (bool, usize, usize) {
        let ((first_rank, first), member) = (self.corner(shape), UNIT_POS as usize / TILE);
        let (rank, unit) = (first_rank + member, first + UNIT_POS as usize % TILE);
        let exists =
            member < comptime![shape.sequences] && rank < self.tokens && unit < self.hidden;
        (exists, rank.min(self.tokens - 1), unit.min(self.hidden - 1))
    }

    /// Leaves in `shared` each slice's part of the product. Every unit must call it.
    fn multiply<F: Float, A: Float>(
        &self,
        left: &Table<A>,
        column: usize,
        depth: usize,
        weights: &Table<F>,
        shared: &mut [A],
        #[comptime] shape: Shape,
    ) {
        let (members, columns, slices) =
            (comptime![shape.sequences], comptime![shape.columns()], comptime![shape.slices()]);
        let ahead = comptime![if shape.wide { AHEAD / 2 } else { AHEAD }];
        let ((first_rank, first_unit), place) = (self.corner(shape), UNIT_POS as usize);
        let slice = if comptime![shape.backward] { place % slices } else { place / TILE };
        let unit = first_unit
            + if comptime![shape.backward] { place / slices * SPREAD } else { place % TILE };
        let mut sums = Array::<A>::new(comptime![members * columns]);
        #[unroll]
        for sum in 0..comptime![members * columns] {
            sums[sum] = A::from_int(0);
        }
        for first in range_stepped(
            slice,
            select(first_rank < self.rows, depth, 0),
            comptime![slices * ahead],
        ) {
            let (mut factors, mut values) = (
                Array::<A>::new(comptime![ahead * columns]),
                Array::<A>::new(comptime![ahead * members]),
            );
            // What lies outside repeats the last, so that loads need no test.
            #[unroll]
            for turn in 0..ahead {
                let k = (first + comptime![turn * slices]).min(depth - 1);
                #[unroll]
                for n in 0..columns {
                    factors[comptime![turn * columns + n]] =
                        A::cast_from(if comptime![shape.backward] {
                            weights.get((unit + n).min(self.hidden - 1), k)
                        } else {
                            weights.get(k, n * self.hidden + unit.min(self.hidden - 1))
                        });
                }
                #[unroll]
                for member in 0..members {
                    let row = self.first_row + (first_rank + member).min(self.rows - 1);
                    values[comptime![turn * members + member]] = left.get(row, column + k);
                }
            }
            #[unroll]
            for turn in 0..ahead {
                if first + comptime![turn * slices] < depth {
                    #[unroll]
                    for sum in 0..comptime![members * columns] {
                        let value = values[comptime![turn * members + sum / columns]];
                        sums[sum] = fma(
                            value,
                            factors[comptime![turn * columns + sum % columns]],
                            sums[sum],
                        );
                    }
                }
            }
        }
        #[unroll]
        for sum in 0..comptime![members * columns] {
            shared[comptime![sum * PITCH] + place] = sums[sum];
        }
        sync_cube();
    }
}

/// The product for this unit's cell, over all slices: one gate's, or going back the only one.
#[cube]
fn total<A: Float>(shared: &[A], gate: usize, #[comptime] shape: Shape) -> A {
    let (member, lane, slices) =
        (UNIT_POS as usize / TILE, UNIT_POS as usize % TILE, comptime![shape.slices()]);
    let mut total = A::from_int(0);
    #[unroll]
    for slice in 0..slices {
        total += if comptime![shape.backward] {
            shared[(member * SPREAD + lane % SPREAD) * PITCH + lane / SPREAD * slices + slice]
        } else {
            shared[(member * comptime![shape.columns()] + gate) * PITCH + slice * TILE + lane]
        };
    }
    total
}

#[cube(launch, create_dummy_kernel)]
fn step_forward<F: Float, A: Float>(
    step: &Step,
    weights: &Table<F>,
    bias: &Table<F>,
    records: &mut Table<A>,
    carries: &mut Table<A>,
    states: &mut Table<A>,
    sequences: usize,
    #[comptime] biased: bool,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (mut shared, gates) =
        (Shared::<[A]>::new_slice(comptime![shape.shared()]), comptime![shape.cell.gates()]);
    let (exists, rank, unit) = step.own(shape);
    let token = step.first_token + rank;
    let (mut record, carry) =
        (Record::<A>::load(&*records, token, unit, step.hidden, gates), carries.get(rank, unit));
    let mut state = Array::<A>::new(gates);
    #[unroll]
    for gate in 0..gates {
        state[gate] = if comptime![biased] {
            A::cast_from(bias.get(0, gate * step.hidden + unit))
        } else {
            A::from_int(0)
        };
    }
    step.multiply::<F, A>(&*states, 0, states.width, weights, &mut shared, shape);
    if exists {
        #[unroll]
        for gate in 0..gates {
            state[gate] += total::<A>(&shared, gate, shape);
        }
        let (output, next) = cell::forward::<A>(
            records,
            &mut record,
            &state,
            carry,
            comptime![shape.cell],
            comptime![shape.wide],
        );
        carries.set(rank, unit, next);
        if comptime![shape.projected] {
            records.set(token, records.width - step.hidden + unit, output);
        } else {
            states.set(sequences + token, unit, output);
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn step_backward<F: Float, A: Float>(
    step: &Step,
    weights: &Table<F>,
    outputs: &Table<A>,
    records: &mut Table<A>,
    carries: &mut Table<A>,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (exists, rank, unit) = step.own(shape);
    let token = step.first_token + rank;
    let mut record = Record::<A>::load(&*records, token, unit, step.hidden, Cell::RECORDED);
    let (mut output, carry) = (outputs.get(token, unit), carries.get(rank, unit));
    if comptime![!shape.projected] {
        let mut shared = Shared::<[A]>::new_slice(comptime![shape.shared()]);
        let column = step.hidden * comptime![shape.cell.state_gradients()];
        step.multiply::<F, A>(&*records, column, weights.width, weights, &mut shared, shape);
        if exists && rank < step.rows {
            output += total::<A>(&shared, 0, shape);
        }
    }
    if exists {
        let before = cell::backward::<A>(
            records,
            &mut record,
            output,
            carry,
            comptime![shape.cell],
            comptime![shape.wide],
        );
        carries.set(rank, unit, before);
    }
}
