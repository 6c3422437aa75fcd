//! Prefix sums and searches, of which the sorts and selections are made.

use cubecl::prelude::*;

use crate::device::{Table, U32, UNITS, element, launch};
use crate::{Gpu, Matrix};

/// A cube is scanned as this many groups of this many units.
const SIDE: usize = UNITS.isqrt();

/// For each list of `sorted`, and each key up to and including `keys`, where that key starts.
pub(super) fn starts(gpu: &Gpu, sorted: &Matrix, keys: usize) -> Matrix {
    let starts = gpu.lists(sorted.rows, keys + 1, U32);
    launch!(gpu, find_starts[sorted.rows * (keys + 1)](sorted.rows(), starts.rows(), sorted.rows));
    starts
}

/// The sum of `value` over the units before this one, and over all. Every unit must call it.
#[cube]
pub(crate) fn scan_cube(value: u32) -> (u32, u32) {
    let (mut values, mut groups) =
        (Shared::<[u32]>::new_slice(UNITS), Shared::<[u32]>::new_slice(SIDE));
    let (unit, mut before, mut total) = (UNIT_POS as usize, 0u32, 0u32);
    values[unit] = value;
    sync_cube();
    #[unroll]
    for member in 0..SIDE {
        before += select(member < unit % SIDE, values[unit / SIDE * SIDE + member], 0);
    }
    if unit % SIDE == SIDE - 1 {
        groups[unit / SIDE] = before + value;
    }
    sync_cube();
    #[unroll]
    for group in 0..SIDE {
        before += select(group < unit / SIDE, groups[group], 0);
        total += groups[group];
    }
    (before, total)
}

/// The first place in `list` whose key is at least `key`, or its length.
#[cube]
pub(super) fn lower_bound(sorted: &Table<u32>, list: usize, key: usize) -> u32 {
    let (mut low, mut high) = (0usize, sorted.width);
    while low < high {
        let middle = low + (high - low) / 2;
        if (sorted.get(list, middle) as usize) < key {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low as u32
}

#[cube(launch, create_dummy_kernel)]
fn find_starts(sorted: &Table<u32>, starts: &mut Table<u32>, lists: usize) {
    let (list, key) = (element() / starts.width, element() % starts.width);
    if list < lists {
        starts.set(list, key, lower_bound(sorted, list, key));
    }
}
