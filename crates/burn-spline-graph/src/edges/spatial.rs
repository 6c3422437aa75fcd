//! An order of points in which those that are near each other in space mostly are near in memory.

use std::ops::Range;

use rayon::prelude::*;

use crate::Table;

/// The bits of a key for each of the first three axes.
const BITS: u32 = 10;
/// Fewer points are sorted faster than threads wake.
const SORTED_ALONE: usize = 1 << 14;

/// `nodes` along a Z-curve through their bounding box. Those that coincide are adjacent, and in order.
pub(super) fn z_order(positions: &Table, nodes: Range<usize>) -> Vec<u32> {
    let (bounds, nodes) = (positions.bounds(nodes.clone()), nodes.start as u32..nodes.end as u32);
    let axes: Vec<_> = bounds
        .iter()
        .take(3)
        .map(|[least, most]| (*least, (1 << BITS) as f32 / (most - least)))
        .collect();
    let key = |node: u32| {
        let cells = axes.iter().zip(positions.row(node)).map(|(&(least, scale), value)| {
            (((value - least) * scale) as u32).min((1 << BITS) - 1)
        });
        u64::from(cells.fold(0, |key, cell| key << 1 | spread(cell))) << 32 | u64::from(node)
    };
    let mut keys: Vec<_> = nodes.map(key).collect();
    if keys.len() < SORTED_ALONE {
        keys.sort_unstable()
    } else {
        keys.par_sort_unstable()
    }
    let bits = |key: &u64| positions.row(*key as u32).iter().map(|value| value.to_bits());
    for cell in keys.chunk_by_mut(|one, other| one >> 32 == other >> 32) {
        cell.sort_by(|one, other| bits(one).cmp(bits(other)));
    }
    keys.into_iter().map(|key| key as u32).collect()
}

/// Ten bits, with two zeros after each.
fn spread(cell: u32) -> u32 {
    let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    steps.into_iter().fold(cell, |bits, (shift, mask)| (bits | bits << shift) & mask)
}
