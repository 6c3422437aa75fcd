//! Radix selection: a cube finds the k-th key of one part of a row a byte at a time, by counting,
//! and then takes the first k in the order that they stand in.

use cubecl::prelude::*;

use super::entries::{Chosen, Entries};
use crate::device::UNITS;
use crate::plan::scan_cube;

/// A unit for each value of a byte.
const _: () = assert!(UNITS == 256);

#[cube(launch, create_dummy_kernel)]
pub(super) fn select_parts(
    entries: &Entries,
    chosen: &mut Chosen,
    rows: usize,
    parts: usize,
    k: usize,
) {
    if CUBE_POS >= rows * parts {
        terminate!();
    }
    let (row, part, unit) = (CUBE_POS / parts, CUBE_POS % parts, UNIT_POS as usize);
    // The last part also has what is left over.
    let start = part * (entries.len / parts);
    let end = select(part + 1 == parts, entries.len, start + entries.len / parts);
    let (counts, mut found) =
        (Shared::<[Atomic<u32>]>::new_slice(UNITS), Shared::<[u32]>::new_slice(2usize));
    // The k-th key as far as it is known, and how many more are needed of those that begin so.
    let mut high = 0u32;
    let mut low = 0u32;
    let mut needed = k as u32;
    #[unroll]
    for byte in 0..comptime![4 * entries.order.words as u32] {
        let (shift, known) =
            (comptime![24 - byte % 4 * 8], comptime![!(u32::MAX >> (byte % 4 * 8))]);
        counts[unit].store(0u32);
        sync_cube();
        for place in range_stepped(start + unit, end, UNITS) {
            let (own_high, own_low) = entries.key(row, place);
            let word = if comptime![byte < 4] { own_high } else { own_low };
            let matches = if comptime![byte < 4] {
                own_high & known == high
            } else {
                own_high == high && own_low & known == low
            };
            if matches {
                counts[(255 - (word >> shift & 255)) as usize].fetch_add(1u32);
            }
        }
        sync_cube();
        let count = counts[unit].load();
        let (before, _total) = scan_cube(count);
        if before < needed && needed <= before + count {
            found[0] = 255 - UNIT_POS;
            found[1] = needed - before;
        }
        sync_cube();
        if comptime![byte < 4] {
            high |= found[0] << shift;
        } else {
            low |= found[0] << shift;
        }
        needed = found[1];
    }

    let span = (end - start).div_ceil(UNITS);
    let (first, last) = (end.min(start + unit * span), end.min(start + (unit + 1) * span));
    let mut above = 0u32;
    let mut equal = 0u32;
    for place in first..last {
        let (own_high, own_low) = entries.key(row, place);
        above += u32::cast_from(own_high > high || (own_high == high && own_low > low));
        equal += u32::cast_from(own_high == high && own_low == low);
    }
    let (above_before, _above) = scan_cube(above);
    let (equal_before, _equal) = scan_cube(equal);
    let mut to = part * k + (above_before + equal_before.min(needed)) as usize;
    let mut ties = equal_before;
    for place in first..last {
        let (own_high, own_low) = entries.key(row, place);
        let tie = own_high == high && own_low == low;
        if own_high > high || (own_high == high && own_low > low) || (tie && ties < needed) {
            entries.choose(row, place, chosen, to);
            to += 1;
        }
        ties += u32::cast_from(tie);
    }
}
