//! A stable merge sort in which each entry works out its own next place.

use cubecl::prelude::*;

use super::entries::{Chosen, Entries};
use crate::device::element;

/// The entries that are sorted by comparing each with all.
pub(super) const RUN: usize = 256;

#[cube(launch, create_dummy_kernel)]
pub(super) fn sort_runs(entries: &Entries, chosen: &mut Chosen, rows: usize) {
    let (row, place) = (element() / entries.len, element() % entries.len);
    if row < rows {
        let (high, low) = entries.key(row, place);
        let start = place / RUN * RUN;
        let mut to = start;
        for other in start..entries.len.min(start + RUN) {
            to += usize::cast_from(entries.precedes(row, other, place, high, low));
        }
        entries.choose(row, place, chosen, to);
    }
}

/// Merges neighbouring sorted runs of `run`.
#[cube(launch, create_dummy_kernel)]
pub(super) fn merge_runs(entries: &Entries, chosen: &mut Chosen, rows: usize, run: usize) {
    let (row, place) = (element() / entries.len, element() % entries.len);
    if row < rows {
        let (high, low) = entries.key(row, place);
        let sibling = entries.len.min(((place / run) ^ 1) * run);
        let (mut first, mut last) = (sibling, entries.len.min(sibling + run));
        while first < last {
            let middle = first + (last - first) / 2;
            if entries.precedes(row, middle, place, high, low) {
                first = middle + 1;
            } else {
                last = middle;
            }
        }
        entries.choose(
            row,
            place,
            chosen,
            place / run / 2 * 2 * run + place % run + first - sibling,
        );
    }
}
