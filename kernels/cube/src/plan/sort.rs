//! A stable radix sort, a byte at a time.

use cubecl::prelude::*;

use super::scan::{scan, scan_cube};
use crate::device::{U32, UNITS, launch};
use crate::{Gpu, Matrix};

/// One value of a digit for each unit.
const DIGITS: usize = UNITS;
/// A cube takes this many keys, a unit's worth at a time.
const TILE: usize = 8 * UNITS;
/// The words of a mask with a bit for each unit.
const WORDS: usize = UNITS / 32;

/// Keys in ascending order, and the place that each came from.
#[derive(Clone)]
pub(crate) struct Sorted {
    pub keys: Matrix,
    pub order: Matrix,
}

/// Sorts `keys`, none of which is above `largest`.
pub(crate) fn sort(gpu: &Gpu, keys: &Matrix, largest: usize) -> Sorted {
    let (len, tiles) = (keys.rows, keys.rows.div_ceil(TILE));
    let mut sorted = Sorted { keys: keys.clone(), order: keys.clone() };
    for shift in (0..=largest.max(1).ilog2()).step_by(DIGITS.ilog2() as usize) {
        let (counts, next) = (
            gpu.matrix(DIGITS, tiles, U32),
            Sorted { keys: gpu.indices(len), order: gpu.indices(len) },
        );
        launch!(gpu, count_digits[tiles, UNITS](sorted.keys.buffer(), counts.buffer(), len, tiles, shift));
        let totals = scan(gpu, &counts);
        launch!(gpu, move_by_digit[tiles, UNITS](
            sorted.keys.buffer(), sorted.order.buffer(), counts.buffer(), totals.buffer(),
            next.keys.buffer(), next.order.buffer(), len, tiles, shift,
        ));
        sorted = next;
    }
    sorted
}

#[cube]
fn digit(key: u32, shift: u32) -> usize {
    (key >> shift) as usize % DIGITS
}

/// `counts[digit, tile]`.
#[cube(launch, create_dummy_kernel)]
fn count_digits(keys: &[u32], counts: &mut [u32], len: usize, tiles: usize, shift: u32) {
    let (tile, unit, histogram) =
        (CUBE_POS, UNIT_POS as usize, Shared::<[Atomic<u32>]>::new_slice(DIGITS));
    if tile >= tiles {
        terminate!();
    }
    histogram[unit].store(0);
    sync_cube();
    for place in range_stepped(tile * TILE + unit, len.min((tile + 1) * TILE), UNITS) {
        histogram[digit(keys[place], shift)].fetch_add(1);
    }
    sync_cube();
    counts[unit * tiles + tile] = histogram[unit].load();
}

/// Units with the same digit set their bits in its mask, and so each learns how many come before it.
#[cube(launch, create_dummy_kernel)]
fn move_by_digit(
    keys: &[u32],
    order: &[u32],
    counts: &[u32],
    totals: &[u32],
    new_keys: &mut [u32],
    new_order: &mut [u32],
    len: usize,
    tiles: usize,
    shift: u32,
) {
    let (tile, unit) = (CUBE_POS, UNIT_POS as usize);
    if tile >= tiles {
        terminate!();
    }
    let (masks, mut cursors) =
        (Shared::<[Atomic<u32>]>::new_slice(WORDS * DIGITS), Shared::<[u32]>::new_slice(DIGITS));
    let (smaller, _) = scan_cube(totals[unit]);
    cursors[unit] = smaller + counts[unit * tiles + tile];
    #[unroll]
    for word in 0..WORDS {
        masks[word * DIGITS + unit].store(0);
    }
    for start in range_stepped(tile * TILE, len.min((tile + 1) * TILE), UNITS) {
        let (place, own_word, own_bit) = (start + unit, unit / 32, 1u32 << (UNIT_POS % 32));
        let key = keys[place.min(len - 1)];
        sync_cube();
        if place < len {
            masks[own_word * DIGITS + digit(key, shift)].fetch_or(own_bit);
        }
        sync_cube();
        if place < len {
            let mut to = cursors[digit(key, shift)];
            for word in 0..own_word + 1 {
                let mask = masks[word * DIGITS + digit(key, shift)].load();
                to += select(word == own_word, mask & (own_bit - 1), mask).count_ones();
            }
            new_keys[to as usize] = key;
            new_order[to as usize] = select(shift == 0, place as u32, order[place]);
        }
        sync_cube();
        #[unroll]
        for word in 0..WORDS {
            cursors[unit] += masks[word * DIGITS + unit].load().count_ones();
            masks[word * DIGITS + unit].store(0);
        }
    }
}
