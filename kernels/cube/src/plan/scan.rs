//! Prefix sums and searches, of which the sorts and compactions are made.

use cubecl::prelude::*;

use crate::device::{UNITS, element, launch};
use crate::{Gpu, Matrix};

/// Replaces each row of `counts` by its exclusive prefix sums, and returns the rows' totals.
pub(super) fn scan(gpu: &Gpu, counts: &Matrix) -> Matrix {
    let totals = gpu.indices(counts.rows);
    launch!(gpu, scan_rows[counts.rows, UNITS](counts.buffer(), totals.buffer(), counts.width));
    totals
}

/// For each key up to and including `keys`, where it starts in `sorted`; or `through` at that place.
pub(super) fn starts(gpu: &Gpu, sorted: &Matrix, keys: usize, through: Option<&Matrix>) -> Matrix {
    let starts = gpu.indices(keys + 1);
    let map = through.unwrap_or(sorted);
    launch!(
        gpu,
        find_starts[keys + 1](
            sorted.buffer(),
            map.buffer(),
            starts.buffer(),
            sorted.rows,
            keys,
            through.is_some()
        )
    );
    starts
}

/// The sum of `value` over the units before this one, and over all. Every unit must call it.
#[cube]
pub(crate) fn scan_cube(value: u32) -> (u32, u32) {
    let (mut sums, unit) = (Shared::<[u32]>::new_slice(UNITS), UNIT_POS as usize);
    let mut sum = value;
    #[unroll]
    for step in 0..comptime![UNITS.ilog2()] {
        let distance = comptime![1_usize << step];
        sums[unit] = sum;
        sync_cube();
        if unit >= distance {
            sum += sums[unit - distance];
        }
        sync_cube();
    }
    sums[unit] = sum;
    sync_cube();
    let total = sums[UNITS - 1];
    sync_cube();
    (sum - value, total)
}

/// The first place in `start..end` whose value is at least `key`, or `end`.
#[cube]
pub(crate) fn lower_bound(sorted: &[u32], start: usize, end: usize, key: usize) -> usize {
    let (mut low, mut high) = (start, end);
    while low < high {
        let middle = low + (high - low) / 2;
        if (sorted[middle] as usize) < key {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

/// One cube for each row; there are few enough for one grid dimension.
#[cube(launch, create_dummy_kernel)]
fn scan_rows(counts: &mut [u32], totals: &mut [u32], width: usize) {
    let mut carry = 0u32;
    for start in range_stepped(0, width, UNITS) {
        let (column, mut count) = (start + UNIT_POS as usize, 0u32);
        if column < width {
            count = counts[CUBE_POS * width + column];
        }
        let (before, total) = scan_cube(count);
        if column < width {
            counts[CUBE_POS * width + column] = carry + before;
        }
        carry += total;
    }
    if UNIT_POS == 0 {
        totals[CUBE_POS] = carry;
    }
}

#[cube(launch, create_dummy_kernel)]
fn find_starts(
    sorted: &[u32],
    map: &[u32],
    starts: &mut [u32],
    len: usize,
    keys: usize,
    #[comptime] mapped: bool,
) {
    let key = element();
    if key <= keys {
        let place = lower_bound(sorted, 0, len, key);
        starts[key] = if comptime![mapped] { map[place] } else { place as u32 };
    }
}
