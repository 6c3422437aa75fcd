//! Transform first: multiply once for each pair, then hand the result to the pair's terms.

use std::ops::Range;

use burn_spline_core::parallel;

use super::schedule::{Copies, Grid, add_copies};
use super::weights::Multiplier;
use super::{Flow, Pass, Tile};
use crate::Real;
use crate::matrix::Matrix;
use crate::memory::Scratch;
use crate::simd::Rows;

/// Which others a block's terms reach.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Any of this many.
    Shared(usize),
    /// Only its own: the function gives the first that belongs to an owner.
    Own(&'a (dyn Fn(usize) -> usize + Sync)),
}

/// One padded row for each item and other.
pub struct Scattered<T> {
    data: Scratch<T>,
    len: usize,
    width: usize,
    stride: usize,
}

impl<T: Real> Scattered<T> {
    pub fn matrix(&self) -> Matrix<'_, T> {
        Matrix { data: &self.data[..self.len], width: self.width, stride: self.stride }
    }
}

impl<T: Real> Pass<'_, T> {
    /// `result[other] = bias + Σ coefficient · inputs[owner] · weight[row]`.
    pub fn scatter(
        &self,
        inputs: Matrix<'_, T>,
        reach: Reach<'_>,
        bias: Option<&[T]>,
    ) -> Scattered<T> {
        let (isa, plan, width) = (self.isa, self.plan, self.weights.shape[1]);
        let stride = isa.padded::<T>(width);
        let (others, shared) = match reach {
            Reach::Shared(others) => (others, true),
            Reach::Own(first_of) => (first_of(plan.owners), false),
        };
        let copies = match shared {
            true => Copies { per_task: others * stride, ..Copies::default() },
            false => Copies { per_row_group: others * stride, ..Copies::default() },
        };
        let grid = Grid::new(&Pass { items: 1, ..*self }, self.cost(1, width), copies);
        let len = self.items * others * stride;
        let mut data =
            Scratch::new(len * grid.rows.len() * if shared { grid.blocks.len() } else { 1 });

        // In the order of the copies, and within each in the order of its rows.
        let (mut tasks, mut rest) = (Vec::new(), &mut data[..]);
        for rows in &grid.rows {
            let mut add_task = |item: usize, blocks: &Range<usize>, others: Range<usize>| {
                let sums =
                    rest.split_off_mut(..others.len() * stride).expect("the tasks tile the copies");
                let bias = bias.filter(|_| rows.start == 0 && (!shared || blocks.start == 0));
                tasks.push((item, blocks.clone(), rows, others.start, sums, bias));
            };
            match reach {
                Reach::Shared(_) => {
                    grid.blocks.iter().for_each(|blocks| {
                        (0..self.items).for_each(|item| add_task(item, blocks, 0..others))
                    });
                }
                Reach::Own(first_of) => (0..self.items).for_each(|item| {
                    for blocks in &grid.blocks {
                        let (first, last) =
                            (&plan.blocks[blocks.start], &plan.blocks[blocks.end - 1]);
                        add_task(
                            item,
                            blocks,
                            first_of(first.owners.start)..first_of(last.owners.end),
                        );
                    }
                }),
            }
        }

        let workspace =
            || (Tile::new(isa, width), Multiplier::new(isa, self.weights, Flow::Forward));
        parallel::for_each_with(
            self.items * grid.cycles,
            tasks.into_iter(),
            workspace,
            |(tile, multiplier), task| {
                let (item, blocks, rows, first_other, sums, bias) = task;
                isa.fill_rows(bias, sums, stride);
                for block in &plan.blocks[blocks] {
                    let inputs = self.owners_of(inputs, item, block);
                    for (row, pairs) in tile.cut(block, rows) {
                        multiplier.apply(
                            row,
                            Rows::new(inputs, pairs.owners),
                            tile.rows_mut(&pairs),
                            false,
                        );
                        isa.scatter(pairs, tile.matrix(), (sums, first_other, stride));
                    }
                }
            },
        );
        let (sum, further) = data.split_at_mut(len);
        add_copies(isa, sum, further);
        Scattered { data, len, width, stride }
    }
}
