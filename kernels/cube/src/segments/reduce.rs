//! The sum, mean or maximum of each group's rows. For a layer, groups are nodes and rows messages.
//!
//! A unit takes one group and one quad of channels, and [walks](Walk) through the group.

use burn_spline_core::Aggregation;
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::device::{Quad, Rows, U32, accumulator, element, is_nan, launch, zero_quad, zero_quads};
use crate::plan::{Adjacency, HEAT, Walk, degree};
use crate::{Gpu, Matrix};

/// The winner of an empty group.
const NO_WINNER: u32 = u32::MAX;
/// The rows that a unit loads at once.
const AHEAD: usize = 8;

pub(crate) struct Reduction<'a> {
    /// For each item, a row for each member.
    pub rows: &'a Matrix,
    pub members: &'a Adjacency,
    pub items: usize,
    pub aggregation: Aggregation,
}

impl Reduction<'_> {
    /// Sets `out` to the result plus `bias`, or adds that. Returns a maximum's winning rows.
    pub fn launch(
        &self,
        gpu: &Gpu,
        out: &Matrix,
        add: bool,
        bias: Option<&Matrix>,
    ) -> Option<Matrix> {
        let (Self { rows, members, items, aggregation }, sums) = (self, accumulator(out.elem));
        let (heats, quads, max) =
            (members.edges.rows / HEAT, out.width.div_ceil(4), *aggregation == Aggregation::Max);
        let size = bias.iter().fold(rows.vector_size(), |size, bias| size.min(bias.vector_size()));
        // Under a maximum a heat leaves its winners, and otherwise its sums.
        let settled = gpu.matrix(items * heats, 4 * quads, if max { U32 } else { sums });
        let winners = max.then(|| gpu.matrix(out.rows, out.width, U32));
        macro_rules! members {
            () => {
                MembersLaunch::new(
                    rows.rows(),
                    members.edges.buffer(),
                    members.edges.rows,
                    *items,
                    max,
                )
            };
        }
        launch!(
            gpu,
            settle_heats[items * heats * quads](
                size,
                members!(),
                members.ends.buffer(),
                settled.buffer(),
                [rows.elem, sums, settled.elem],
            )
        );
        launch!(
            gpu,
            reduce_groups[out.rows * quads](
                size,
                members!(),
                members.offsets.buffer(),
                settled.buffer(),
                bias.unwrap_or(rows).rows(),
                out.rows(),
                winners.as_ref().unwrap_or(&settled).rows(),
                members.nodes(),
                *aggregation == Aggregation::Mean,
                add,
                bias.is_some(),
                [rows.elem, sums, settled.elem, out.elem],
            )
        );
        winners
    }
}

#[derive(CubeLaunch, CubeType)]
struct Members<F: Float, N: Size> {
    rows: Rows<F, N>,
    /// The rows, by group.
    order: Box<[u32]>,
    count: usize,
    items: usize,
    #[cube(comptime)]
    max: bool,
}

/// One quad's result so far.
#[derive(CubeType)]
struct Tally<A: Float> {
    values: Array<A>,
    winners: Array<u32>,
    item: usize,
    quad: usize,
    #[cube(comptime)]
    max: bool,
}

#[cube]
impl<A: Float> Tally<A> {
    fn new(item: usize, quad: usize, #[comptime] max: bool) -> Tally<A> {
        let (mut values, mut winners) = (Array::<A>::new(4usize), Array::<u32>::new(4usize));
        #[unroll]
        for lane in 0..4usize {
            values[lane] = A::from_int(0);
            winners[lane] = NO_WINNER;
        }
        Tally::<A> { values, winners, item, quad, max }
    }

    /// NaN is larger than any number, and the first of equal rows wins.
    fn take(&mut self, #[comptime] lane: usize, value: A, row: u32) {
        let (best, winner) = (self.values[lane], self.winners[lane]);
        if comptime![self.max] {
            let (is_odd, was_odd) = (is_nan::<A>(value), is_nan::<A>(best));
            let ties = value == best || (is_odd && was_odd);
            let wins = winner == NO_WINNER
                || value > best
                || (is_odd && !was_odd)
                || (ties && row < winner);
            self.values[lane] = select(wins, value, best);
            self.winners[lane] = select(wins, row, winner);
        } else {
            self.values[lane] = best + value;
        }
    }

    fn take_loose<F: Float, N: Size>(&mut self, members: &Members<F, N>, walk: &Walk) {
        for first in range_stepped(0, walk.loose, AHEAD) {
            let (mut rows, mut values) = (Array::<u32>::new(AHEAD), zero_quads::<A>(AHEAD));
            #[unroll]
            for turn in 0..AHEAD {
                rows[turn] = members.order[walk.place(first + turn)];
            }
            #[unroll]
            for turn in 0..AHEAD {
                let row = self.item * members.count + rows[turn] as usize;
                values[turn] = members.rows.quad::<A>(row, self.quad);
            }
            #[unroll]
            for turn in 0..AHEAD {
                // A repeated row cannot change a maximum.
                let counts = comptime![self.max].runtime() || first + turn < walk.loose;
                #[unroll]
                for lane in 0..4usize {
                    self.take(
                        lane,
                        select(counts, values[turn].extract(lane), A::from_int(0)),
                        rows[turn],
                    );
                }
            }
        }
    }

    fn take_heat<F: Float, N: Size, S: Numeric>(
        &mut self,
        members: &Members<F, N>,
        settled: Quad<S>,
        counts: bool,
    ) {
        #[unroll]
        for lane in 0..4usize {
            if comptime![self.max] {
                let winner = u32::cast_from(settled.extract(lane));
                let values =
                    members.rows.quad::<A>(self.item * members.count + winner as usize, self.quad);
                self.take(lane, values.extract(lane), winner);
            } else {
                self.take(
                    lane,
                    select(counts, A::cast_from(settled.extract(lane)), A::from_int(0)),
                    0,
                );
            }
        }
    }
}

#[cube]
fn packed<T: Numeric, S: Numeric>(lanes: &Array<T>) -> Quad<S> {
    let mut quad = Quad::<S>::new(S::from_int(0));
    #[unroll]
    for lane in 0..4usize {
        quad.insert(lane, S::cast_from(lanes[lane]));
    }
    quad
}

#[cube(launch, create_dummy_kernel)]
fn settle_heats<F: Float, A: Float, S: Numeric, N: Size>(
    members: &Members<F, N>,
    groups: &[u32],
    settled: &mut [Quad<S>],
    #[define(F, A, S)] _types: [ElemType; 3],
) {
    let (quads, heats) = (members.rows.width.div_ceil(4), members.count / HEAT);
    let (item, start) = (element() / quads / heats, element() / quads % heats * HEAT);
    if item < members.items && groups[start] == groups[start + HEAT - 1] {
        let mut tally = Tally::<A>::new(item, element() % quads, comptime![members.max]);
        tally.take_loose::<F, N>(members, &Walk::within_heat(start));
        settled[element()] = if comptime![members.max] {
            packed::<u32, S>(&tally.winners)
        } else {
            packed::<A, S>(&tally.values)
        };
    }
}

#[cube(launch, create_dummy_kernel)]
fn reduce_groups<F: Float, A: Float, S: Numeric, O: Float, N: Size>(
    members: &Members<F, N>,
    offsets: &[u32],
    settled: &[Quad<S>],
    bias: &Rows<O, N>,
    out: &mut Rows<O, N>,
    winners: &mut Rows<u32, N>,
    groups: usize,
    #[comptime] mean: bool,
    #[comptime] add: bool,
    #[comptime] biased: bool,
    #[define(F, A, S, O)] _types: [ElemType; 4],
) {
    let quads = out.width.div_ceil(4);
    let (row, quad) = (element() / quads, element() % quads);
    let (item, group) = (row / groups, row % groups);
    if item < members.items {
        let (walk, mut tally) =
            (Walk::new(offsets, group), Tally::<A>::new(item, quad, comptime![members.max]));
        let mut rest = zero_quad::<A>();
        if comptime![add] {
            rest = out.quad::<A>(row, quad);
        }
        if comptime![biased] {
            rest += bias.quad::<A>(0, quad);
        }
        tally.take_loose::<F, N>(members, &walk);
        // A maximum already loads a row for each lane.
        let ahead = comptime![if members.max { 1 } else { AHEAD }];
        for first in range_stepped(walk.first_heat, walk.end_heat, ahead) {
            #[unroll]
            for turn in 0..ahead {
                let heat = item * (members.count / HEAT) + (first + turn).min(walk.end_heat - 1);
                tally.take_heat::<F, N, S>(
                    members,
                    settled[heat * quads + quad],
                    first + turn < walk.end_heat,
                );
            }
        }
        let mut result = packed::<A, A>(&tally.values);
        if comptime![mean] {
            result /= Quad::<A>::new(degree::<A>(offsets, group).max(A::from_int(1)));
        }
        out.set_quad::<A>(row, quad, result + rest);
        if comptime![members.max] {
            winners.set_quad::<u32>(row, quad, packed::<u32, u32>(&tally.winners));
        }
    }
}
