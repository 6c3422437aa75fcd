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
        let (offsets, edges) = sort_by_owner(owners, nodes);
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

/// Where each of `nodes` starts, followed by the length, and the places of `owners` in that order.
pub(crate) fn sort_by_owner<I: AsPrimitive<u32>>(
    owners: &[I],
    nodes: usize,
) -> (Vec<u32>, Vec<u32>) {
    // Shifted by one, so that the cursors end up as the offsets.
    let mut offsets = vec![0_u32; nodes + 1];
    let cursors = &mut offsets[1..];
    // Sorted input is common, and the worst for counting: each step would wait for the last.
    if owners.is_sorted_by_key(|owner| owner.as_()) {
        owners.iter().zip(1..).for_each(|(owner, end)| cursors[owner.as_() as usize] = end);
        cursors.iter_mut().fold(0, |before, end| {
            *end = before.max(*end);
            *end
        });
        return (offsets, (0..owners.len() as u32).collect());
    }
    for owner in owners {
        cursors[owner.as_() as usize] += 1;
    }
    counts_to_starts(cursors);
    let mut places = vec![0; owners.len()];
    for (place, owner) in owners.iter().enumerate() {
        let cursor = &mut cursors[owner.as_() as usize];
        places[*cursor as usize] = place as u32;
        *cursor += 1;
    }
    (offsets, places)
}

/// The middle step of a counting sort: replaces each count by the sum of those before it, and
/// returns the sum of all.
#[inline]
pub(crate) fn counts_to_starts(counts: &mut [u32]) -> u32 {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start))
}
