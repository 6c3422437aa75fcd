//! What a plan is made from, and how that is cut into blocks.

use std::ops::Range;

use num_traits::One;

use super::Plan;
use super::sort::Sorter;
use crate::parallel;

/// How many edges are staged side by side, so that their basis can be computed in vectors.
pub const LANES: usize = 64;
/// In place of a weight row: leave this term out.
pub const SKIP: u32 = u32::MAX;

/// With fewer owners than this, a block rereads the weights too often.
const FEWEST_OWNERS: usize = 256;
/// A block grows until it has this many terms for each weight row.
const TERMS_PER_ROW: usize = 256;
const CYCLES_PER_TERM: usize = 8;

/// The terms to be planned: edges, grouped by owner, that each have the same number of them.
pub trait TermSource<T>: Sync {
    /// The number of owners.
    fn owners(&self) -> usize;
    /// The number of weight rows.
    fn rows(&self) -> usize;
    /// The number of terms of an edge.
    fn support(&self) -> usize;
    /// The number of edges that belong to the owners before `owner`.
    fn edges_before(&self, owner: usize) -> usize;
    /// What the root weight joins `owner` to, if the layer can have one.
    fn root(&self, owner: usize) -> Option<u32>;
    /// Describes the edges of `owners` in `stage`, which has room for just those.
    fn stage(&self, owners: Range<usize>, stage: &mut Stage<T>);
}

/// A block's edges before they are sorted. Term s of edge e is at `[e / LANES · S + s][e % LANES]`.
#[derive(Default)]
pub struct Stage<T> {
    /// Each edge's owner, counted from the block's first.
    pub owners: Vec<u32>,
    /// Each edge's far end.
    pub others: Vec<u32>,
    /// Each term's weight row, or [`SKIP`].
    pub rows: Vec<[u32; LANES]>,
    /// Each term's coefficient.
    pub coefficients: Vec<[T; LANES]>,
}

impl<T: Copy + Default + One + Send> Plan<T> {
    /// Sorts the terms of `source`. A `traced` plan remembers where each one went.
    pub fn new(source: &impl TermSource<T>, traced: bool) -> Self {
        let terms = source.edges_before(source.owners()) * source.support();
        let blocks = parallel::map_with(
            terms * CYCLES_PER_TERM,
            cut_into_blocks(source).into_iter(),
            Sorter::default,
            |sorter, owners| sorter.sort(source, owners, traced),
        );
        Self { blocks, owners: source.owners(), rows: source.rows() }
    }
}

/// Ranges of owners of about equal cost, an owner weighing as much as its average share of edges.
fn cut_into_blocks<T>(source: &impl TermSource<T>) -> Vec<Range<usize>> {
    let owners = source.owners();
    let edges = source.edges_before(owners);
    let count = (owners / FEWEST_OWNERS)
        .min(edges * source.support() / (TERMS_PER_ROW * source.rows().max(1)));
    let count = count.max(1);
    let degree = edges.div_ceil(owners.max(1)).max(1);
    let weight = |owner: usize| source.edges_before(owner) + owner * degree;

    let mut blocks = Vec::with_capacity(count);
    let mut start = 0;
    for block in 1..=count {
        let goal = weight(owners) * block / count;
        let end = (start..owners).find(|&owner| weight(owner) >= goal).unwrap_or(owners);
        if end > start {
            blocks.push(start..end);
        }
        start = end;
    }
    blocks
}
