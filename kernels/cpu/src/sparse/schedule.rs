//! Cutting a pass into tasks: a grid of groups of blocks and groups of weight rows.
//!
//! Tasks that would add to the same results get copies of them, which are summed in a fixed order.
//! The grid depends on the sizes alone, never on the number of threads, so the bits do not either.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use burn_spline_core::parallel::{self, WORTH_A_THREAD};
use burn_spline_core::plan::Plan;

use super::Pass;
use crate::matrix::{rows_per_task, stream_cycles};
use crate::memory::{Scratch, Writer, write_once};
use crate::{Isa, Real};

const MOST_TASKS: usize = 64;
/// Copies may hold one element for this many cycles of work, which makes them 3% of it.
const CYCLES_PER_COPIED_ELEMENT: usize = 20;
/// Copies may always hold this many elements, and otherwise as many as the features do.
const COPIED_ELEMENTS: usize = 1 << 22;

/// Rough cycles for each pair and each term of a pass.
#[derive(Clone, Copy)]
pub struct Cost {
    pair: usize,
    term: usize,
}

impl Cost {
    /// For `products` with a weight row of `shape` for each pair, and terms of `term_width`.
    pub fn new<T: Real>(
        isa: Isa,
        [inputs, outputs]: [usize; 2],
        products: usize,
        term_width: usize,
    ) -> Self {
        let vectors = |width: usize| width.div_ceil(isa.lanes::<T>());
        let product = (inputs * vectors(outputs)).max(outputs * vectors(inputs)) / 2 + 4;
        Self { pair: products * product, term: 1 + vectors(term_width) * 3 / 2 }
    }

    pub fn of(self, pairs: usize, terms: usize) -> usize {
        pairs * self.pair + terms * self.term
    }
}

/// The elements to be copied for each further group of blocks, group of rows, and task.
#[derive(Clone, Copy, Default)]
pub struct Copies {
    pub per_block_group: usize,
    pub per_row_group: usize,
    pub per_task: usize,
}

/// The tasks of a pass: every group of blocks with every group of rows.
pub struct Grid {
    /// Ranges of `item · blocks + block`.
    pub blocks: Vec<Range<usize>>,
    pub rows: Vec<Range<usize>>,
    /// The cost of the whole pass.
    pub cycles: usize,
}

impl Grid {
    /// As many tasks as the work is worth, as far as their copies stay cheap.
    pub fn new<T: Real>(pass: &Pass<'_, T>, cost: Cost, copies: Copies) -> Self {
        let (Pass { plan, items, .. }, rows) = (*pass, pass.weights.count());
        let block_costs =
            plan.blocks.iter().map(|block| cost.of(block.pair_owners.len(), block.terms.len()) + 1);
        let block_costs = block_costs.collect::<Vec<_>>().repeat(items);
        let cycles = block_costs.iter().sum::<usize>();

        let features = items * plan.owners * pass.weights.shape[0];
        let budget = (cycles / CYCLES_PER_COPIED_ELEMENT).min(COPIED_ELEMENTS.max(features));
        let copied = |[blocks, rows]: [usize; 2]| {
            (blocks - 1) * copies.per_block_group
                + (rows - 1) * copies.per_row_group
                + (blocks * rows - 1) * copies.per_task
        };
        let mut groups = [1, 1];
        while groups[0] * groups[1] * 2 <= MOST_TASKS.min(cycles / WORTH_A_THREAD) {
            let finer = [
                [(2 * groups[0]).min(block_costs.len()), groups[1]],
                [groups[0], (2 * groups[1]).min(rows)],
            ];
            match finer
                .into_iter()
                .filter(|&finer| finer != groups)
                .min_by_key(|&finer| copied(finer))
            {
                // A second thread is worth any copy.
                Some(finer) if groups == [1, 1] || copied(finer) <= budget => groups = finer,
                _ => break,
            }
        }
        let rows = match groups[1] {
            1 => std::iter::once(0..rows).collect(),
            count => cut_evenly(&row_costs(plan, rows, cost), count),
        };
        Self { blocks: cut_evenly(&block_costs, groups[0]), rows, cycles }
    }
}

fn row_costs<T>(plan: &Plan<T>, rows: usize, cost: Cost) -> Vec<usize> {
    // Even an unused row has a gradient to clear, and a used one must be packed.
    let mut costs = vec![cost.pair; rows];
    for block in &plan.blocks {
        for run in block.runs_in(&(0..rows)) {
            costs[run.row] +=
                8 * cost.pair + cost.of(run.pairs.len(), block.terms_of(run.pairs.clone()).len());
        }
    }
    costs
}

/// Up to `count` consecutive ranges that cover `costs`, with about equal sums.
fn cut_evenly(costs: &[usize], count: usize) -> Vec<Range<usize>> {
    let share = costs.iter().sum::<usize>().div_ceil(count);
    let (mut ranges, mut before, mut current) = (Vec::<Range<usize>>::new(), 0, None);
    for (place, &cost) in costs.iter().enumerate() {
        let group = Some((before + cost / 2) / share);
        match ranges.last_mut() {
            Some(range) if group == current => range.end += 1,
            _ => ranges.push(place..place + 1),
        }
        (before, current) = (before + cost, group);
    }
    ranges
}

/// How many equal tasks to cut `cycles` of work into, if each needs its own copy of `len` results.
pub fn summed_tasks(cycles: usize, len: usize) -> usize {
    let affordable = 1 + (cycles / CYCLES_PER_COPIED_ELEMENT).min(COPIED_ELEMENTS) / len.max(1);
    affordable.max(2).min(cycles / WORTH_A_THREAD).clamp(1, MOST_TASKS).isolate_highest_one()
}

/// The sum of `copies` vectors of `len`, which `fill` writes.
pub fn write_summed<T: Real>(
    isa: Isa,
    len: usize,
    copies: usize,
    fill: impl FnOnce(Vec<Writer<'_, T>>),
) -> Vec<T> {
    let (mut further, progress) = (Scratch::new((copies - 1) * len), AtomicUsize::new(0));
    let mut sum = write_once(len, |first| {
        let mut further = Writer::over(&mut further, &progress);
        fill(std::iter::once(first).chain((1..copies).map(|_| further.take(len))).collect());
    });
    add_copies(isa, &mut sum, &further);
    sum
}

/// Adds to `sum` each of the `copies`, which are as long as it is.
pub fn add_copies<T: Real>(isa: Isa, sum: &mut [T], copies: &[T]) {
    if copies.is_empty() {
        return;
    }
    let (len, step) = (sum.len(), rows_per_task(4));
    parallel::for_each(
        stream_cycles(copies.len()),
        sum.chunks_mut(step).enumerate(),
        |(part, sum)| {
            for copy in copies.chunks_exact(len) {
                isa.add_rows(&copy[part * step..][..sum.len()], sum);
            }
        },
    );
}
