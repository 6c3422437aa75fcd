//! The order in which the CPU works through a sparse layer.
//!
//! A layer is a sum of *terms*: a coefficient that joins an *owner* to an *other* through one
//! weight row. Owners are targets and others sources, or the reverse. The terms of one (owner, row)
//! *pair* can share a single product with that row, so a plan cuts the owners into blocks that fit
//! the cache, and sorts each block's terms by row, then by pair.

mod sort;
mod source;

use std::ops::Range;

pub use source::{LANES, SKIP, Stage, TermSource};

/// The terms of one graph under one spline, in working order.
#[derive(Debug)]
pub struct Plan<T> {
    /// Blocks of consecutive owners.
    pub blocks: Vec<Block<T>>,
    /// The number of owners.
    pub owners: usize,
    /// The number of weight rows. The root weight, if any, is the row after these.
    pub rows: usize,
}

/// The terms of consecutive owners, sorted by weight row and then by pair.
#[derive(Debug)]
pub struct Block<T> {
    /// The owners.
    pub owners: Range<usize>,
    /// The rows that occur, ascending.
    pub runs: Vec<Run>,
    /// Each pair's owner, counted from the block's first.
    pub pair_owners: Vec<u32>,
    /// Where each pair's terms start, followed by the number of terms. A run's pairs are ordered by
    /// how many they have, because a loop whose length repeats is one that the processor predicts.
    pub pair_starts: Vec<u32>,
    /// The terms.
    pub terms: Vec<Term<T>>,
    /// If the plan is traced: for each edge of the block, the places of its terms.
    pub trace: Vec<u32>,
}

/// The pairs of a block that use one weight row.
#[derive(Clone, Debug)]
pub struct Run {
    /// The weight row.
    pub row: usize,
    /// The pairs.
    pub pairs: Range<usize>,
}

/// One summand of a pair.
#[derive(Clone, Copy, Debug, Default)]
pub struct Term<T> {
    /// The node, or message, at the far end.
    pub other: u32,
    /// Its coefficient.
    pub coefficient: T,
}

impl<T> Plan<T> {
    /// The number of (owner, row) pairs.
    pub fn pairs(&self) -> usize {
        self.blocks.iter().map(|block| block.pair_owners.len()).sum()
    }

    /// The number of terms.
    pub fn terms(&self) -> usize {
        self.blocks.iter().map(|block| block.terms.len()).sum()
    }
}

impl<T> Block<T> {
    /// The runs whose rows lie in `rows`.
    pub fn runs_in(&self, rows: &Range<usize>) -> &[Run] {
        let before = |end: usize| self.runs.partition_point(|run| run.row < end);
        &self.runs[before(rows.start)..before(rows.end)]
    }

    /// The places of the terms of `pairs`.
    pub fn terms_of(&self, pairs: Range<usize>) -> Range<usize> {
        self.pair_starts[pairs.start] as usize..self.pair_starts[pairs.end] as usize
    }
}
