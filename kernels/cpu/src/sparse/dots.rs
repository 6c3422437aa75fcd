//! The gradient of the coefficients.

use burn_spline_core::parallel;

use super::schedule::{Copies, Grid};
use super::weights::Multiplier;
use super::{Flow, Pass, Tile};
use crate::Real;
use crate::matrix::Matrix;
use crate::memory::{Scratch, write_once};
use crate::simd::Rows;

impl<T: Real> Pass<'_, T> {
    /// `inputs[owner] · weight[row] · gradients[other]`, summed over the items, for each term of a
    /// traced plan in the order that it was staged. `gradients` is padded.
    pub fn dots(&self, inputs: Matrix<'_, T>, gradients: Matrix<'_, T>) -> Vec<T> {
        let (isa, plan, width) = (self.isa, self.plan, self.weights.shape[1]);
        let weights = super::Weights { root: None, ..self.weights };
        let grid =
            Grid::new(&Pass { items: 1, weights, ..*self }, self.cost(1, width), Copies::default());

        // Terms are sorted by block and row, so every block and group of rows owns a stretch.
        let mut dots = Scratch::new(plan.terms());
        let (mut tasks, mut rest) = (Vec::new(), &mut dots[..]);
        for block in &plan.blocks {
            let mut of_block =
                rest.split_off_mut(..block.terms.len()).expect("blocks tile the terms");
            for rows in &grid.rows {
                let runs = block.runs_in(rows);
                if let (Some(first), Some(last)) = (runs.first(), runs.last()) {
                    let terms = block.terms_of(first.pairs.start..last.pairs.end);
                    tasks.push((
                        block,
                        rows,
                        terms.start,
                        of_block.split_off_mut(..terms.len()).expect("rows tile a block"),
                    ));
                }
            }
        }
        let workspace = || (Tile::new(isa, width), Multiplier::new(isa, weights, Flow::Forward));
        parallel::for_each_with(
            self.items * grid.cycles,
            tasks.into_iter(),
            workspace,
            |(tile, multiplier), task| {
                let (block, rows, first_term, dots) = task;
                dots.fill(T::zero());
                for item in 0..self.items {
                    let (inputs, gradients) =
                        (self.owners_of(inputs, item, block), self.others_of(gradients, item));
                    for (row, pairs) in tile.cut(block, rows) {
                        multiplier.apply(
                            row,
                            Rows::new(inputs, pairs.owners),
                            tile.rows_mut(&pairs),
                            false,
                        );
                        isa.add_dots(pairs, tile.matrix(), gradients, (dots, first_term));
                    }
                }
            },
        );

        let traced = plan.blocks.iter().map(|block| block.trace.len()).sum();
        write_once(traced, |mut result| {
            let mut rest = &dots[..];
            let tasks = plan.blocks.iter().map(|block| {
                (
                    block,
                    rest.split_off(..block.terms.len()).expect("blocks tile the terms"),
                    result.take(block.trace.len()),
                )
            });
            parallel::for_each(traced, tasks, |(block, dots, mut result)| {
                block.trace.iter().for_each(|&place| result.push(&[dots[place as usize]]));
            });
        })
    }
}
