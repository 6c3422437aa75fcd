//! The first k of each row, in two vector passes whose cost does not depend on how the row is ordered.
//!
//! The first pass deals the row out to at least 2k groups and keeps each group's best. The k-th of
//! those is a threshold that at least k elements reach, and seldom many more. The second pass
//! collects these, and only they are compared with each other.

mod key;
mod rank;

use burn_spline_core::{Encoding, Selection, parallel};
use fearless_simd::{dispatch, prelude::*};
pub use key::Word;

use self::key::{Keys, Order};
use self::rank::{FEW, SHORT_ROW, keep_first, kth, rank_short};
use crate::matrix::rows_per_task;
use crate::{Index, Isa};

/// The groups are a multiple of this, which is whole vectors on any processor.
const GROUP_STEP: usize = 16;
/// The elements whose tests make one word of bits.
const STRETCH: usize = 64;
/// A row is shared among threads in parts of at least this length, and this multiple of k.
const SHORTEST_PART: usize = 1 << 16;
const PART_OVER_K: usize = 128;

/// The chosen values and their indices, for `rows` of `len`, which is below 2³¹.
pub fn topk<W: Word, I: Index>(
    rows: &[W],
    len: usize,
    encoding: Encoding,
    selection: Selection,
) -> (Vec<W>, Vec<I>) {
    let (Selection { k, largest, sorted }, count) = (selection, rows.len() / len);
    let (isa, order) = (Isa::current(), Order::new(encoding, largest));
    let parts = (len / SHORTEST_PART.max(PART_OVER_K * k)).max(1);
    let (mut values, mut indices) = (vec![W::default(); count * k], vec![I::default(); count * k]);
    let step = if parts == 1 { rows_per_task(len) } else { 1 };
    let tasks =
        rows.chunks(step * len).zip(values.chunks_mut(step * k).zip(indices.chunks_mut(step * k)));
    let selector = || Selector { order, k, bests: Vec::new(), entries: Vec::new() };
    let cycles = rows.len() + count * (200 + 60 * k);
    parallel::for_each_with(cycles, tasks, selector, |own, (rows, (values, indices))| {
        if parts == 1 {
            return dispatch!(isa.0, simd => own.select_rows(simd, rows, len, sorted, values, indices));
        }
        let best_of = |own: &mut Selector<W>, part: usize| {
            let (start, end) = (part * len / parts, (part + 1) * len / parts);
            dispatch!(isa.0, simd => own.select(simd, &rows[start..end], start, false));
            own.entries.clone()
        };
        own.entries = parallel::map_with(len, 0..parts, selector, best_of).concat();
        keep_first(&mut own.entries, k, sorted);
        own.write(rows, values, indices);
    });
    (values, indices)
}

struct Selector<W: Word> {
    order: Order<W>,
    k: usize,
    /// Each group's best key.
    bests: Vec<W>,
    entries: Vec<W::Entry>,
}

impl<W: Word> Selector<W> {
    #[inline(always)]
    fn select_rows<S: Simd, I: Index>(
        &mut self,
        simd: S,
        rows: &[W],
        len: usize,
        sorted: bool,
        values: &mut [W],
        indices: &mut [I],
    ) {
        let results = values.chunks_mut(self.k).zip(indices.chunks_mut(self.k));
        for (start, (values, indices)) in (0..).step_by(len).zip(results) {
            if len <= SHORT_ROW && start + SHORT_ROW <= rows.len() {
                rank_short(simd, self.order, &rows[start..], len, values, indices);
            } else {
                self.select(simd, &rows[start..start + len], 0, sorted || len <= SHORT_ROW);
                self.write(&rows[start..], values, indices);
            }
        }
    }

    #[inline(always)]
    fn write<I: Index>(&self, row: &[W], values: &mut [W], indices: &mut [I]) {
        for (&entry, (value, index)) in self.entries.iter().zip(values.iter_mut().zip(indices)) {
            (*value, *index) = (row[W::index(entry)], I::of(W::index(entry) as u32));
        }
    }

    /// Leaves in `entries` the first k of `row`, whose indices start at `first`.
    #[inline(always)]
    fn select<S: Simd>(&mut self, simd: S, row: &[W], first: usize, sorted: bool) {
        let (order, groups) = (self.order, (2 * self.k).next_multiple_of(GROUP_STEP));
        self.entries.clear();
        if row.len() < groups + groups / 2 {
            self.entries.resize(row.len(), W::Entry::default());
            for (index, (entry, &bits)) in self.entries.iter_mut().zip(row).enumerate() {
                *entry = order.key(bits).entry(first + index);
            }
        } else {
            let threshold = self.threshold(simd, row, groups);
            self.collect(simd, row, first, threshold);
        }
        keep_first(&mut self.entries, self.k, sorted);
    }

    #[inline(always)]
    fn threshold<S: Simd>(&mut self, simd: S, row: &[W], groups: usize) -> W {
        let lanes = Keys::<S, W>::LEN;
        self.bests.clear();
        self.bests.resize(groups, W::LEAST);
        // Four rounds at a time, so that a group's best is not stored and loaded between them.
        let mut rounds = row.chunks_exact(4 * groups);
        for round in &mut rounds {
            for (at, bests) in (0..groups).step_by(lanes).zip(self.bests.chunks_exact_mut(lanes)) {
                let mut best = Keys::<S, W>::from_slice(simd, bests);
                for turn in 0..4 {
                    best = best.max(self.order.keys(simd, &round[turn * groups + at..]));
                }
                best.store_slice(bests);
            }
        }
        let rest = rounds.remainder();
        for round in rest[..rest.len() - rest.len() % GROUP_STEP].chunks(groups) {
            for (bests, bits) in self.bests.chunks_exact_mut(lanes).zip(round.chunks_exact(lanes)) {
                Keys::<S, W>::from_slice(simd, bests)
                    .max(self.order.keys(simd, bits))
                    .store_slice(bests);
            }
        }
        // The last few join in a step that ends with the row, whose other places have had their turn.
        let splat = |value: W| Keys::<S, W>::splat(simd, value);
        let (last, seen) = (&row[row.len() - GROUP_STEP..], GROUP_STEP - rest.len() % GROUP_STEP);
        for (at, bests) in (0..GROUP_STEP).step_by(lanes).zip(self.bests.chunks_exact_mut(lanes)) {
            let places = Keys::<S, W>::from_fn(simd, W::small) + splat(W::small(at));
            let unseen = places.simd_ge(splat(W::small(seen)));
            let keys = unseen.select(self.order.keys(simd, &last[at..]), splat(W::LEAST));
            Keys::<S, W>::from_slice(simd, bests).max(keys).store_slice(bests);
        }
        match groups {
            GROUP_STEP => kth::<S, W, GROUP_STEP>(simd, &self.bests, self.k),
            FEW => kth::<S, W, FEW>(simd, &self.bests, self.k),
            _ => *self.bests.select_nth_unstable(groups - self.k).1,
        }
    }

    /// Takes what is above `threshold`, and what equals it as long as that could be among the first k.
    #[inline(always)]
    fn collect<S: Simd>(&mut self, simd: S, row: &[W], first: usize, threshold: W) {
        let (lanes, bar) = (Keys::<S, W>::LEN, Keys::<S, W>::splat(simd, threshold));
        for start in (0..row.len()).step_by(STRETCH) {
            let (mut above, mut equal) = (0, 0);
            if let Some(stretch) = row[start..].first_chunk::<STRETCH>() {
                for at in (0..STRETCH).step_by(lanes) {
                    let keys = self.order.keys(simd, &stretch[at..]);
                    above |= keys.simd_gt(bar).to_bitmask() << at;
                    equal |= keys.simd_eq(bar).to_bitmask() << at;
                }
            } else {
                for at in (start..row.len()).step_by(lanes) {
                    // The last vector steps back to end with the row.
                    let back = (at + lanes).saturating_sub(row.len());
                    let keys = self.order.keys(simd, &row[at - back..]);
                    above |= keys.simd_gt(bar).to_bitmask() >> back << (at - start);
                    equal |= keys.simd_eq(bar).to_bitmask() >> back << (at - start);
                }
            }
            // The order is fixed by the stretches, and so is the same for every vector width.
            for (mut hits, most) in [(above, usize::MAX), (equal, self.k)] {
                while hits != 0 && self.entries.len() < most {
                    let index = start + hits.trailing_zeros() as usize;
                    self.entries.push(self.order.key(row[index]).entry(first + index));
                    hits &= hits - 1;
                }
            }
        }
    }
}
