//! The three passes over a [`Plan`] that every layer and gradient is made of.
//!
//! Each goes through a block's runs a *tile* of pairs at a time, small enough to stay in L1
//! between its two steps. The same plan may serve several *items*: sets of features on one graph.

mod dots;
mod gather;
mod scatter;
mod schedule;
mod weights;

use std::ops::Range;

use burn_spline_core::plan::{Block, Plan};

pub use gather::{Gather, Gathered};
pub use scatter::Reach;
pub use schedule::{Cost, summed_tasks, write_summed};
pub use weights::{Flow, Weights};

use crate::matrix::Matrix;
use crate::memory::Scratch;
use crate::simd::{Pairs, Rows, RowsMut};
use crate::{Isa, Real};

/// A plan, and the weights that its rows stand for.
#[derive(Clone, Copy)]
pub struct Pass<'a, T> {
    pub isa: Isa,
    pub plan: &'a Plan<T>,
    pub weights: Weights<'a, T>,
    pub items: usize,
}

impl<'a, T: Real> Pass<'a, T> {
    /// The items and blocks that a range of `item · blocks + block` stands for.
    fn blocks(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (usize, &'a Block<T>)> + use<'a, T> {
        let blocks = &self.plan.blocks;
        range.map(|place| (place / blocks.len(), &blocks[place % blocks.len()]))
    }

    fn cost(&self, products: usize, term_width: usize) -> Cost {
        Cost::new::<T>(self.isa, self.weights.shape, products, term_width)
    }

    /// The rows of `by_owner` that belong to `block` in `item`.
    fn owners_of<'m>(
        &self,
        by_owner: Matrix<'m, T>,
        item: usize,
        block: &Block<T>,
    ) -> Matrix<'m, T> {
        let first = item * self.plan.owners;
        by_owner.rows(first + block.owners.start..first + block.owners.end)
    }

    /// The rows of `by_other` that belong to `item`.
    fn others_of<'m>(&self, by_other: Matrix<'m, T>, item: usize) -> Matrix<'m, T> {
        let others = by_other.data.len() / by_other.stride / self.items;
        by_other.rows(item * others..(item + 1) * others)
    }
}

/// The most pairs in a tile; a multiple of every patch height.
const TILE_PAIRS: usize = 192;
const TILE_BYTES: usize = 32 << 10;

static IN_ORDER: [u32; TILE_PAIRS] = {
    let (mut rows, mut row) = ([0; TILE_PAIRS], 0);
    while row < TILE_PAIRS {
        rows[row] = row as u32;
        row += 1;
    }
    rows
};

/// Working space for one row of `width` for each of some pairs.
struct Tile<T> {
    data: Scratch<T>,
    width: usize,
    stride: usize,
    capacity: usize,
}

impl<T: Real> Tile<T> {
    fn new(isa: Isa, width: usize) -> Self {
        let stride = isa.stride::<T>(width);
        let in_cache = TILE_BYTES / (stride * size_of::<T>()) / 24 * 24;
        // Rows too wide for L1 come with wide weights, whose packing wants many pairs to share it.
        let capacity = if in_cache == 0 { TILE_PAIRS } else { in_cache.clamp(48, TILE_PAIRS) };
        Self { data: Scratch::new(capacity * stride), width, stride, capacity }
    }

    /// The pairs of `block` in `rows`, a tileful at a time, each with its weight row.
    fn cut<'b>(
        &self,
        block: &'b Block<T>,
        rows: &Range<usize>,
    ) -> impl Iterator<Item = (usize, Pairs<'b, T>)> + use<'b, T> {
        let capacity = self.capacity;
        block.runs_in(rows).iter().flat_map(move |run| {
            let Range { start, end } = run.pairs;
            (start..end)
                .step_by(capacity)
                .map(move |at| (run.row, Pairs::new(block, at..end.min(at + capacity))))
        })
    }

    fn matrix(&self) -> Matrix<'_, T> {
        Matrix { data: &self.data, width: self.width, stride: self.stride }
    }

    fn rows(&self, pairs: &Pairs<'_, T>) -> Rows<'_, T> {
        Rows::new(self.matrix(), &IN_ORDER[..pairs.owners.len()])
    }

    fn rows_mut(&mut self, pairs: &Pairs<'_, T>) -> RowsMut<'_, T> {
        RowsMut {
            data: &mut self.data,
            stride: self.stride,
            index: &IN_ORDER[..pairs.owners.len()],
        }
    }
}
