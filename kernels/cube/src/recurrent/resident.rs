//! A small layer's time loop, in which a cube takes one sequence through many steps.
//!
//! Each unit has one quad of the weights' columns in one slice of their rows. It keeps in registers
//! as many as fit, and the rest stay in the cache. The vector that they multiply lies in shared
//! memory and the carry in a register, so no step waits for the device's memory.

use std::ops::Range;

use burn_spline_core::recurrent::Cell;
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::cell::{self, Record};
use super::steps::Steps;
use crate::Matrix;
use crate::device::{Quad, Rows, Table, UNITS, launch, zero_quad, zero_quads};

/// The steps of one launch, so that a long sequence does not meet a driver's watchdog.
const LONGEST_LAUNCH: usize = 256;
/// The quads of weights in a unit's registers, in f32 and in f64. NVIDIA allows 1,020 bytes in all.
const KEPT_QUADS: [usize; 2] = [40, 16];
/// More slices would take longer to add up than they save.
const MOST_SLICES: usize = 16;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Shape {
    cell: Cell,
    wide: bool,
    hidden: usize,
    /// The weights' rows, and their quads of columns.
    depth: usize,
    lanes: usize,
    slices: usize,
    /// The rows of a slice, and how many of them are in registers.
    rows: usize,
    kept: usize,
}

impl Shape {
    fn units(&self) -> usize {
        self.hidden.max(self.lanes * self.slices)
    }
}

impl Steps<'_> {
    pub(super) fn forward_resident(
        &self,
        weights: &Matrix,
        bias: Option<&Matrix>,
        states: &Matrix,
    ) {
        let shape = self.resident_shape(weights);
        for steps in self.spans() {
            launch!(self.gpu, sequence_forward[self.walk.tokens(steps.start).len(), shape.units()](
                weights.vector_size(), self.span(&steps), weights.rows(), bias.unwrap_or(weights).rows(),
                self.records.rows(), self.carries.rows(), states.rows(), bias.is_some(), shape, [weights.elem, states.elem],
            ));
        }
    }

    pub(super) fn backward_resident(&self, transposed: &Matrix, outputs: &Matrix) {
        let shape = self.resident_shape(transposed);
        for steps in self.spans().rev() {
            launch!(self.gpu, sequence_backward[self.walk.tokens(steps.start).len(), shape.units()](
                transposed.vector_size(), self.span(&steps), transposed.rows(), outputs.rows(),
                self.records.rows(), self.carries.rows(), shape, [transposed.elem, outputs.elem],
            ));
        }
    }

    fn spans(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let steps = self.walk.steps();
        (0..steps)
            .step_by(LONGEST_LAUNCH)
            .map(move |first| first..steps.min(first + LONGEST_LAUNCH))
    }

    fn span(&self, steps: &Range<usize>) -> SpanLaunch {
        SpanLaunch::new(self.starts.buffer(), steps.start, steps.end, self.carries.rows)
    }

    fn resident_shape(&self, weights: &Matrix) -> Shape {
        let (depth, lanes) = (weights.rows, weights.width.div_ceil(4));
        let rows = depth.div_ceil((UNITS / lanes).min(MOST_SLICES)).next_multiple_of(4);
        let kept = rows.min(KEPT_QUADS[usize::from(self.is_wide())]);
        let (cell, wide, hidden) = (self.cell, self.is_wide(), self.hidden());
        Shape { cell, wide, hidden, depth, lanes, slices: depth.div_ceil(rows), rows, kept }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Span {
    starts: Box<[u32]>,
    first: usize,
    end: usize,
    sequences: usize,
}

#[cube]
impl Span {
    /// The token of this cube's sequence at `step`.
    fn token(&self, step: usize) -> usize {
        self.starts[step] as usize + CUBE_POS
    }

    fn runs_at(&self, step: usize) -> bool {
        self.token(step) < self.starts[step + 1] as usize
    }

    /// Where this cube's sequence ends, or else the span.
    fn own_end(&self) -> usize {
        let (mut low, mut high) = (self.first, self.end);
        if self.runs_at(high - 1) {
            low = high;
        }
        while low < high {
            let middle = (low + high) / 2;
            if self.runs_at(middle) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

/// A unit's share of the weights.
#[derive(CubeType)]
struct Share<A: Float> {
    kept: Array<Quad<A>>,
    lane: usize,
    slice: usize,
    #[cube(comptime)]
    shape: Shape,
}

#[cube]
impl<A: Float> Share<A> {
    /// Units past the last slice repeat its work.
    fn load<F: Float, N: Size>(weights: &Rows<F, N>, #[comptime] shape: Shape) -> Share<A> {
        let (unit, lanes) = (UNIT_POS as usize, comptime![shape.lanes]);
        let (lane, slice) = (unit % lanes, (unit / lanes).min(comptime![shape.slices - 1]));
        let mut kept = zero_quads::<A>(comptime![shape.kept]);
        #[unroll]
        for row in 0..comptime![shape.kept] {
            kept[row] =
                weight::<F, A, N>(weights, slice * comptime![shape.rows] + row, lane, shape);
        }
        Share::<A> { kept, lane, slice, shape }
    }

    /// Leaves each slice's part of `vector · weights` in `sums`. Every unit must call it.
    fn multiply<F: Float, N: Size>(&self, weights: &Rows<F, N>, vector: &[A], sums: &mut [A]) {
        let shape = comptime![self.shape];
        let (first, mut sum) = (self.slice * comptime![shape.rows], zero_quad::<A>());
        sync_cube();
        #[unroll]
        for row in 0..comptime![shape.kept] {
            sum = fma(Quad::<A>::new(vector[first + row]), self.kept[row], sum);
        }
        if comptime![shape.kept < shape.rows] {
            // Unrolled whole, these loads would be hoisted out of the time loop and spilled.
            let end = (first + comptime![shape.rows]).min(comptime![shape.depth]);
            for group in range_stepped(first + comptime![shape.kept], end, 4usize) {
                #[unroll]
                for row in 0..4usize {
                    let weights = weight::<F, A, N>(weights, group + row, self.lane, shape);
                    sum = fma(Quad::<A>::new(vector[group + row]), weights, sum);
                }
            }
        }
        #[unroll]
        for column in 0..4usize {
            sums[4 * (self.slice * comptime![shape.lanes] + self.lane) + column] =
                sum.extract(column);
        }
        sync_cube();
    }
}

#[cube]
fn weight<F: Float, A: Float, N: Size>(
    weights: &Rows<F, N>,
    row: usize,
    lane: usize,
    #[comptime] shape: Shape,
) -> Quad<A> {
    let depth = comptime![shape.depth];
    if comptime![depth.is_multiple_of(shape.rows)] {
        weights.quad::<A>(row, lane)
    } else {
        select(row < depth, weights.quad::<A>(row.min(depth - 1), lane), zero_quad::<A>())
    }
}

/// One column of the product, over all slices.
#[cube]
fn total<A: Float>(sums: &[A], column: usize, #[comptime] shape: Shape) -> A {
    let mut total = A::from_int(0);
    #[unroll]
    for slice in 0..comptime![shape.slices] {
        total += sums[comptime![4 * slice * shape.lanes] + column];
    }
    total
}

/// Sets `vector` to one row of `from`, from `column` on, if that `exists`; and otherwise to zeros.
#[cube]
fn fill<A: Float>(
    vector: &mut [A],
    from: &Table<A>,
    row: usize,
    column: usize,
    exists: bool,
    #[comptime] shape: Shape,
) {
    for place in range_stepped(
        UNIT_POS as usize,
        comptime![shape.slices * shape.rows],
        comptime![shape.units()],
    ) {
        vector[place] = A::from_int(0);
        if exists && place < comptime![shape.depth] {
            vector[place] = from.get(row, column + place);
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn sequence_forward<F: Float, A: Float, N: Size>(
    span: &Span,
    weights: &Rows<F, N>,
    bias: &Table<F>,
    records: &mut Table<A>,
    carries: &mut Table<A>,
    states: &mut Table<A>,
    #[comptime] biased: bool,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    if !span.runs_at(span.first) {
        terminate!();
    }
    let (hidden, gates) = (comptime![shape.hidden], comptime![shape.cell.gates()]);
    let mut vector = Shared::<[A]>::new_slice(comptime![shape.slices * shape.rows]);
    let mut sums = Shared::<[A]>::new_slice(comptime![4 * shape.slices * shape.lanes]);
    let before =
        select(span.first > 0, span.sequences + span.token(span.first.max(1) - 1), CUBE_POS);
    fill::<A>(&mut vector, &*states, before, 0, true, shape);
    let (share, unit) =
        (Share::<A>::load::<F, N>(weights, shape), (UNIT_POS as usize).min(hidden - 1));
    let (mut carry, mut token, mut biases) =
        (carries.get(CUBE_POS, unit), span.token(span.first), Array::<A>::new(gates));
    #[unroll]
    for gate in 0..gates {
        biases[gate] = if comptime![biased] {
            A::cast_from(bias.get(0, gate * hidden + unit))
        } else {
            A::from_int(0)
        };
    }
    for step in span.first..span.own_end() {
        let (mut record, next) =
            (Record::<A>::load(&*records, token, unit, hidden, gates), span.token(step + 1));
        share.multiply::<F, N>(weights, &vector, &mut sums);
        if (UNIT_POS as usize) < hidden {
            let mut state = Array::<A>::new(gates);
            #[unroll]
            for gate in 0..gates {
                state[gate] = total::<A>(&sums, gate * hidden + unit, shape) + biases[gate];
            }
            let (output, after) = cell::forward::<A>(
                records,
                &mut record,
                &state,
                carry,
                comptime![shape.cell],
                comptime![shape.wide],
            );
            carry = after;
            vector[unit] = output;
            states.set(span.sequences + token, unit, output);
        }
        token = next;
    }
    if (UNIT_POS as usize) < hidden {
        carries.set(CUBE_POS, unit, carry);
    }
}

#[cube(launch, create_dummy_kernel)]
fn sequence_backward<F: Float, A: Float, N: Size>(
    span: &Span,
    transposed: &Rows<F, N>,
    outputs: &Table<A>,
    records: &mut Table<A>,
    carries: &mut Table<A>,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    if !span.runs_at(span.first) {
        terminate!();
    }
    let (hidden, first_slot, end) =
        (comptime![shape.hidden], comptime![shape.cell.state_gradients()], span.own_end());
    let mut vector = Shared::<[A]>::new_slice(comptime![shape.slices * shape.rows]);
    let mut sums = Shared::<[A]>::new_slice(comptime![4 * shape.slices * shape.lanes]);
    let mut continues = span.runs_at(end);
    fill::<A>(
        &mut vector,
        &*records,
        span.token(end),
        comptime![first_slot * hidden],
        continues,
        shape,
    );
    let (share, unit) =
        (Share::<A>::load::<F, N>(transposed, shape), (UNIT_POS as usize).min(hidden - 1));
    let (mut carry, mut token) = (carries.get(CUBE_POS, unit), span.token(end - 1));
    for done in 0..end - span.first {
        let mut record = Record::<A>::load(&*records, token, unit, hidden, Cell::RECORDED);
        let (outside, next) = (outputs.get(token, unit), span.token((end - done).max(2) - 2));
        share.multiply::<F, N>(transposed, &vector, &mut sums);
        if (UNIT_POS as usize) < hidden {
            let output =
                outside + select(continues, total::<A>(&sums, unit, shape), A::from_int(0));
            carry = cell::backward::<A>(
                records,
                &mut record,
                output,
                carry,
                comptime![shape.cell],
                comptime![shape.wide],
            );
            #[unroll]
            for gate in 0..comptime![shape.cell.gates()] {
                vector[gate * hidden + unit] = record.get(comptime![first_slot + gate]);
            }
        }
        continues = true;
        token = next;
    }
    if (UNIT_POS as usize) < hidden {
        carries.set(CUBE_POS, unit, carry);
    }
}
