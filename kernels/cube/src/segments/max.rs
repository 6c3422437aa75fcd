//! The maximum over each target's messages, and the edge that has it. For pooling, the targets are
//! groups, and messages and edges are rows.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::HEAT;
use crate::device::{Table, U32, accumulator, element, is_nan, launch};
use crate::plan::Adjacency;
use crate::{Gpu, Matrix};

/// The winner of a target that no edge reaches.
const NO_WINNER: u32 = u32::MAX;

/// `messages` has, for each item, a row for each edge and then any root terms.
pub(crate) fn reduce(
    gpu: &Gpu,
    messages: &Matrix,
    by_target: &Adjacency,
    items: usize,
    rooted: bool,
    bias: Option<&Matrix>,
) -> (Matrix, Matrix) {
    let (edges, targets, width) =
        (by_target.edges.rows, by_target.offsets.rows - 1, messages.width);
    let (heats, types) = (edges / HEAT, [messages.elem, accumulator(messages.elem)]);
    macro_rules! contest {
        () => {
            ContestLaunch::new(
                messages.rows(),
                by_target.edges.buffer(),
                messages.rows / items,
                items,
                heats,
            )
        };
    }
    let finalists = gpu.matrix(items * heats, width, U32);
    launch!(
        gpu,
        run_heats[items * heats * width](
            contest!(),
            by_target.ends.buffer(),
            finalists.rows(),
            types
        )
    );
    let [out, winners] = [messages.elem, U32].map(|elem| gpu.matrix(items * targets, width, elem));
    launch!(
        gpu,
        take_largest[items * targets * width](
            contest!(),
            by_target.offsets.buffer(),
            finalists.rows(),
            bias.unwrap_or(messages).rows(),
            out.buffer(),
            winners.buffer(),
            edges,
            targets,
            rooted,
            bias.is_some(),
            types,
        )
    );
    (out, winners)
}

#[derive(CubeLaunch, CubeType)]
struct Contest<F: Float> {
    messages: Table<F>,
    /// The edges, by target.
    edges: Box<[u32]>,
    per_item: usize,
    items: usize,
    heats: usize,
}

#[cube]
impl<F: Float> Contest<F> {
    fn message<A: Float>(&self, item: usize, message: usize, channel: usize) -> A {
        A::cast_from(self.messages.get(item * self.per_item + message, channel))
    }

    /// Lets `edge` take the lead if it is the first, or larger; NaN is larger than any number.
    fn challenge<A: Float>(
        &self,
        item: usize,
        edge: u32,
        channel: usize,
        best: &mut A,
        winner: &mut u32,
    ) {
        let value = self.message::<A>(item, edge as usize, channel);
        if *winner == NO_WINNER || value > *best || (is_nan::<A>(value) && !is_nan::<A>(*best)) {
            *best = value;
            *winner = edge;
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn run_heats<F: Float, A: Float>(
    contest: &Contest<F>,
    targets: &[u32],
    finalists: &mut Table<u32>,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (row, channel) = (element() / contest.messages.width, element() % contest.messages.width);
    let (item, start) = (row / contest.heats, row % contest.heats * HEAT);
    if item < contest.items && targets[start] == targets[start + HEAT - 1] {
        let (mut best, mut winner) = (A::from_int(0), NO_WINNER.runtime());
        for place in start..start + HEAT {
            contest.challenge::<A>(item, contest.edges[place], channel, &mut best, &mut winner);
        }
        finalists.set(row, channel, winner);
    }
}

#[cube(launch, create_dummy_kernel)]
fn take_largest<F: Float, A: Float>(
    contest: &Contest<F>,
    offsets: &[u32],
    finalists: &Table<u32>,
    bias: &Table<F>,
    out: &mut [F],
    winners: &mut [u32],
    edges: usize,
    targets: usize,
    #[comptime] rooted: bool,
    #[comptime] biased: bool,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (row, channel) = (element() / contest.messages.width, element() % contest.messages.width);
    let (item, target) = (row / targets, row % targets);
    if item < contest.items {
        let (mut best, mut winner) = (A::from_int(0), NO_WINNER.runtime());
        let (mut place, end) = (offsets[target] as usize, offsets[target + 1] as usize);
        while place < end {
            let mut edge = contest.edges[place];
            if place.is_multiple_of(HEAT) && place + HEAT <= end {
                edge = finalists.get(item * contest.heats + place / HEAT, channel);
                place += HEAT - 1;
            }
            contest.challenge::<A>(item, edge, channel, &mut best, &mut winner);
            place += 1;
        }
        if comptime![rooted] {
            best += contest.message::<A>(item, edges + target, channel);
        }
        if comptime![biased] {
            best += A::cast_from(bias.get(0, channel));
        }
        out[element()] = F::cast_from(best);
        winners[element()] = winner;
    }
}
