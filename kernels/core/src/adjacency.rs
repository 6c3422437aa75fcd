use std::ops::Range;

use num_traits::AsPrimitive;

/// A graph's edges grouped by one of their ends, the *owner*, and otherwise in their given order.
#[derive(Debug)]
pub struct Adjacency {
    /// Where each owner's edges start, followed by the number of edges.
    pub offsets: Vec<u32>,
    /// Each edge's number in the graph.
    pub edges: Vec<u32>,
    /// Each edge's other end.
    pub others: Vec<u32>,
}

impl Adjacency {
    /// Counting-sorts the edges `(owners[e], others[e])` by owner.
    ///
    /// # Panics
    ///
    /// If an owner is not below `nodes`.
    pub fn new<I: AsPrimitive<u32>>(owners: &[I], others: &[I], nodes: usize) -> Self {
        // Shifted by one, so that the cursors end up as the offsets.
        let mut offsets = vec![0_u32; nodes + 1];
        let cursors = &mut offsets[1..];
        for owner in owners {
            cursors[owner.as_() as usize] += 1;
        }
        counts_to_starts(cursors);
        let mut edges = vec![0; owners.len()];
        for (edge, owner) in owners.iter().enumerate() {
            let cursor = &mut cursors[owner.as_() as usize];
            edges[*cursor as usize] = edge as u32;
            *cursor += 1;
        }
        let others = edges.iter().map(|&edge| others[edge as usize].as_()).collect();
        Self { offsets, edges, others }
    }

    /// The number of owners.
    pub fn nodes(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The places of `owner`'s edges in [`edges`](Self::edges) and [`others`](Self::others).
    pub fn places(&self, owner: usize) -> Range<usize> {
        self.offsets[owner] as usize..self.offsets[owner + 1] as usize
    }
}

/// The middle step of a counting sort: replaces each count by the sum of those before it, and
/// returns the sum of all.
#[inline]
pub(crate) fn counts_to_starts(counts: &mut [u32]) -> u32 {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start))
}
