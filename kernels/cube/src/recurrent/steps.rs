//! Steps of the time loop, each a product with the state's weights fused with the cell.
//!
//! A cube takes a few sequences and a tile of units. Its lanes are units, which makes the loads of
//! weights contiguous, and its slices take every n-th step of the depth. Where one tile holds all
//! units, no other cube needs the new state, and so a launch can take many steps.

use std::ops::Range;

use burn_spline_core::recurrent::{Cell, Walk};
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::cell::{self, Slots};
use crate::device::{Table, UNITS, launch};
use crate::{Gpu, Matrix};

/// The most units that one cube takes through time. More weights would not stay in its cache.
const SMALL_LAYER: usize = 128;
/// The steps of one launch, so that a long sequence does not meet a driver's watchdog.
const LONGEST_LAUNCH: usize = 256;
/// Up to this many sequences of a small layer get a cube each.
const FEW_SEQUENCES: usize = 256;
/// The steps of the depth whose loads are in flight together.
const UNROLLED: usize = 4;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Shape {
    cell: Cell,
    /// The sums that a unit needs from the product: its gates, or going back one gradient.
    sums: usize,
    lanes: usize,
    sequences: usize,
    projected: bool,
    /// Whether the arithmetic is in `f64`.
    wide: bool,
}

/// The time loop of one direction.
pub(super) struct Steps<'a> {
    pub gpu: &'a Gpu,
    pub cell: Cell,
    pub projected: bool,
    pub walk: &'a Walk,
    /// The walk's `starts`, the last one twice.
    pub starts: &'a Matrix,
    pub records: &'a Matrix,
    /// A row for each rank.
    pub carries: &'a Matrix,
}

impl Steps<'_> {
    /// The steps of each launch.
    pub fn spans(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let (steps, length) = (self.walk.steps(), if self.is_small() { LONGEST_LAUNCH } else { 1 });
        (0..steps).step_by(length).map(move |first| first..steps.min(first + length))
    }

    /// Writes the next `states`, or under a projection the last slot of the records.
    pub fn forward(
        &self,
        steps: Range<usize>,
        weights: &Matrix,
        bias: Option<&Matrix>,
        states: &Matrix,
    ) {
        let (shape, cubes) = self.shape(self.cell.gates(), &steps);
        launch!(self.gpu, steps_forward[cubes, UNITS](
            self.span(&steps), weights.rows(), bias.unwrap_or(weights).rows(), self.records.rows(), self.carries.rows(), states.rows(),
            bias.is_some(), shape, [weights.elem, states.elem],
        ));
    }

    /// `outputs` is the gradient of each token's output, from everything but the next step; under a
    /// projection, from that too. `transposed` are the state's weights.
    pub fn backward(&self, steps: Range<usize>, transposed: &Matrix, outputs: &Matrix) {
        let (shape, cubes) = self.shape(1, &steps);
        launch!(self.gpu, steps_backward[cubes, UNITS](
            self.span(&steps), transposed.rows(), outputs.rows(), self.records.rows(), self.carries.rows(),
            shape, [transposed.elem, outputs.elem],
        ));
    }

    fn is_small(&self) -> bool {
        self.carries.width <= SMALL_LAYER && !self.projected
    }

    fn shape(&self, sums: usize, steps: &Range<usize>) -> (Shape, usize) {
        let (hidden, size, wide) =
            (self.carries.width, self.carries.rows, self.carries.elem.size() == 8);
        let lanes = if self.is_small() { hidden.next_power_of_two().max(32) } else { 32 };
        let alone = size <= if self.is_small() { FEW_SEQUENCES } else { 1 };
        let sequences = if alone { 1 } else { 16 / self.carries.elem.size() };
        let cubes =
            self.walk.tokens(steps.start).len().div_ceil(sequences) * hidden.div_ceil(lanes);
        (Shape { cell: self.cell, sums, lanes, sequences, projected: self.projected, wide }, cubes)
    }

    fn span(&self, steps: &Range<usize>) -> SpanLaunch {
        SpanLaunch::new(
            self.starts.buffer(),
            steps.start,
            steps.end,
            self.carries.rows,
            self.carries.width,
        )
    }
}

#[derive(CubeLaunch, CubeType)]
struct Span {
    starts: Box<[u32]>,
    first: usize,
    end: usize,
    sequences: usize,
    hidden: usize,
}

/// A cube's sequences at one step.
#[derive(CubeType)]
struct Group {
    rank: usize,
    token: usize,
    /// How many are still running.
    count: usize,
    /// This lane's unit, which may be past the last.
    unit: usize,
}

#[cube]
impl Span {
    fn group(&self, step: usize, #[comptime] shape: Shape) -> Group {
        let (lanes, most) = (comptime![shape.lanes], comptime![shape.sequences]);
        let tiles = self.hidden.div_ceil(lanes);
        let (rank, running) =
            (CUBE_POS / tiles * most, (self.starts[step + 1] - self.starts[step]) as usize);
        Group {
            rank,
            token: self.starts[step] as usize + rank,
            count: (running.max(rank) - rank).min(most),
            unit: CUBE_POS % tiles * lanes + UNIT_POS as usize % lanes,
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn steps_forward<F: Float, A: Float>(
    span: &Span,
    weights: &Table<F>,
    bias: &Table<F>,
    records: &mut Table<A>,
    carries: &mut Table<A>,
    states: &mut Table<A>,
    #[comptime] biased: bool,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let mut shared = Shared::<[A]>::new_slice(comptime![UNITS * shape.sequences * shape.sums]);
    for step in span.first..span.end {
        let group = span.group(step, shape);
        let mut before = group.rank;
        if step > 0 {
            before += span.sequences + span.starts[step - 1] as usize;
        }
        multiply::<F, A>(
            &*states,
            before,
            0,
            states.width,
            weights,
            &group,
            span.hidden,
            &mut shared,
            shape,
        );
        for member in range_stepped(
            UNIT_POS as usize / comptime![shape.lanes],
            group.count,
            comptime![UNITS / shape.lanes],
        ) {
            if group.unit < span.hidden {
                let at =
                    Slots { token: group.token + member, unit: group.unit, hidden: span.hidden };
                let mut shares = Array::<A>::new(comptime![shape.sums]);
                #[unroll]
                for gate in 0..comptime![shape.sums] {
                    shares[gate] = total::<A>(&shared, member, gate, shape);
                    if comptime![biased] {
                        shares[gate] += A::cast_from(bias.get(0, gate * span.hidden + at.unit));
                    }
                }
                let carry = carries.get(group.rank + member, at.unit);
                let (output, next) = cell::forward::<A>(
                    records,
                    &at,
                    &shares,
                    carry,
                    comptime![shape.cell],
                    comptime![shape.wide],
                );
                carries.set(group.rank + member, at.unit, next);
                if comptime![shape.projected] {
                    records.set(at.token, records.width - span.hidden + at.unit, output);
                } else {
                    states.set(span.sequences + at.token, at.unit, output);
                }
            }
        }
        sync_storage();
    }
}

#[cube(launch, create_dummy_kernel)]
fn steps_backward<F: Float, A: Float>(
    span: &Span,
    transposed: &Table<F>,
    outputs: &Table<A>,
    records: &mut Table<A>,
    carries: &mut Table<A>,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let mut shared = Shared::<[A]>::new_slice(comptime![UNITS * shape.sequences]);
    let (column, depth) = (
        span.hidden * comptime![shape.cell.state_gradients()],
        span.hidden * comptime![shape.cell.gates()],
    );
    for done in 0..span.end - span.first {
        let step = span.end - 1 - done;
        let (group, next) = (span.group(step, shape), span.group(step + 1, shape));
        if comptime![!shape.projected] {
            multiply::<F, A>(
                &*records,
                next.token,
                column,
                depth,
                transposed,
                &next,
                span.hidden,
                &mut shared,
                shape,
            );
        }
        for member in range_stepped(
            UNIT_POS as usize / comptime![shape.lanes],
            group.count,
            comptime![UNITS / shape.lanes],
        ) {
            if group.unit < span.hidden {
                let at =
                    Slots { token: group.token + member, unit: group.unit, hidden: span.hidden };
                let mut output = outputs.get(at.token, at.unit);
                if comptime![!shape.projected] {
                    if member < next.count {
                        output += total::<A>(&shared, member, 0, shape);
                    }
                }
                let carry = carries.get(group.rank + member, at.unit);
                let before = cell::backward::<A>(
                    records,
                    &at,
                    output,
                    carry,
                    comptime![shape.cell],
                    comptime![shape.wide],
                );
                carries.set(group.rank + member, at.unit, before);
            }
        }
        sync_storage();
    }
}

/// Leaves in `shared` each slice's part of the group's rows of `left` times its units' weights.
/// Every unit must call it.
#[cube]
fn multiply<F: Float, A: Float>(
    left: &Table<A>,
    row: usize,
    column: usize,
    depth: usize,
    weights: &Table<F>,
    group: &Group,
    hidden: usize,
    shared: &mut [A],
    #[comptime] shape: Shape,
) {
    let (members, count, slices) =
        (comptime![shape.sequences], comptime![shape.sums], comptime![UNITS / shape.lanes]);
    let mut sums = Array::<A>::new(comptime![members * count]);
    #[unroll]
    for sum in 0..comptime![members * count] {
        sums[sum] = A::from_int(0);
    }
    if group.count > 0 && group.unit < hidden {
        for first in range_stepped(
            UNIT_POS as usize / comptime![shape.lanes],
            depth,
            comptime![slices * UNROLLED],
        ) {
            #[unroll]
            for turn in 0..UNROLLED {
                let k = first + comptime![turn * slices];
                if k < depth {
                    let mut factors = Array::<A>::new(count);
                    #[unroll]
                    for sum in 0..count {
                        factors[sum] = A::cast_from(weights.get(k, sum * hidden + group.unit));
                    }
                    #[unroll]
                    for member in 0..members {
                        // Those that have ended repeat the last one that has not.
                        let value = left.get(row + (group.count - 1).min(member), column + k);
                        #[unroll]
                        for sum in 0..count {
                            let place = comptime![member * count + sum];
                            sums[place] = fma(value, factors[sum], sums[place]);
                        }
                    }
                }
            }
        }
    }
    #[unroll]
    for sum in 0..comptime![members * count] {
        shared[comptime![sum * UNITS] + UNIT_POS as usize] = sums[sum];
    }
    sync_cube();
}

/// This lane's product for one member of the group, over all slices.
#[cube]
fn total<A: Float>(shared: &[A], member: usize, sum: usize, #[comptime] shape: Shape) -> A {
    let first =
        (member * comptime![shape.sums] + sum) * UNITS + UNIT_POS as usize % comptime![shape.lanes];
    let mut total = A::from_int(0);
    #[unroll]
    for slice in 0..comptime![UNITS / shape.lanes] {
        total += shared[first + comptime![slice * shape.lanes]];
    }
    total
}
