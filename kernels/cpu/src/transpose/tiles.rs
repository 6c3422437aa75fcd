//! Copying by tiles, whose columns are adjacent in the source and whose rows are in the result.
//!
//! Either side may span several axes, so that short axes still fill the vectors. A tile is turned
//! into a buffer that stays in the cache, and leaves it in long runs.

use std::ops::Range;

use burn_spline_core::CopyAxis;
use fearless_simd::{dispatch, prelude::*};

use super::{Bits, Output, for_each_part, offsets};
use crate::Isa;
use crate::memory::Scratch;
use crate::simd::{MOST_LANES, prefetch, turn};

/// The bytes of a tile, and of its runs in the result where both sides are long.
const TILE_BYTES: usize = 256 << 10;
const RUN_BYTES: usize = 1024;
/// A side takes on further axes until it has so many elements.
const LONG_SIDE: usize = 64;
/// A thin tile stops here, and so stays in L1.
const LONGEST_SIDE: usize = 1024;
/// How many elements of the result are fetched before they are written.
const AHEAD: usize = 512;
/// Smaller tiles cost more to set up than to copy, and thinner ones shuffle mostly nothing.
const THINNEST_TILE: usize = 5;
const SMALLEST_TILE: usize = 192;

pub(super) struct Tiles {
    /// The axes of each side, and all others; outermost first.
    rows: Vec<CopyAxis>,
    columns: Vec<CopyAxis>,
    outer: Vec<CopyAxis>,
    /// The rows and columns of a tile.
    shape: [usize; 2],
}

impl Tiles {
    pub fn plan<E>(axes: &[CopyAxis]) -> Option<Self> {
        let (mut outer, mut rows, mut columns) = (axes.to_vec(), Vec::new(), Vec::new());
        loop {
            let [height, width] = [&rows, &columns].map(|side| CopyAxis::count(side));
            let row =
                outer.iter().position(|axis| axis.to == height).filter(|_| height < LONG_SIDE);
            let column =
                outer.iter().position(|axis| axis.from == width).filter(|_| width < LONG_SIDE);
            match (row, column) {
                (Some(row), Some(column)) if row == column && height == 1 => return None,
                (Some(next), column) if column.is_none() || height <= width => {
                    rows.insert(0, outer.remove(next))
                }
                (_, Some(next)) => columns.insert(0, outer.remove(next)),
                _ => break,
            }
        }
        let [height, width] = [&rows, &columns].map(|side| CopyAxis::count(side));
        let elements = TILE_BYTES / size_of::<E>();
        let even = |extent: usize, most: usize| {
            extent.div_ceil(extent.div_ceil(most)).next_multiple_of(MOST_LANES).min(extent)
        };
        let tall =
            even(height, (RUN_BYTES / size_of::<E>()).max((elements / width).min(LONGEST_SIDE)));
        let shape = [tall, even(width, (elements / tall).min(LONGEST_SIDE))];
        (height.min(width) >= THINNEST_TILE && height * width >= SMALLEST_TILE).then_some(Self {
            rows,
            columns,
            outer,
            shape,
        })
    }

    pub fn copy<E: Bits>(&self, isa: Isa, source: &[E], out: &Output<'_, E>) {
        let ([tall, wide], [height, width]) =
            (self.shape, [&self.rows, &self.columns].map(|side| CopyAxis::count(side)));
        let (down, across) = (height.div_ceil(tall), width.div_ceil(wide));
        let buffers = || {
            (
                Scratch::<E>::new((tall + 2 * MOST_LANES) * wide + MOST_LANES),
                Vec::with_capacity(tall),
            )
        };
        for_each_part(
            CopyAxis::count(&self.outer) * down * across,
            out.len,
            buffers,
            |(turned, starts), tile| {
                let [from, to] = offsets(&self.outer, tile / down / across);
                let (top, left) = (tile % down * tall, tile / down % across * wide);
                let (rows, columns) = (top..height.min(top + tall), left..width.min(left + wide));
                starts.clear();
                for ([start, _], count, axis) in stretches(&self.rows, rows.clone()) {
                    starts.extend((0..count).map(|row| from + left + start + row * axis.from));
                }
                // Whole columns lie side by side, as they may in the result; others are kept out of each other's sets.
                let pitch = if down == 1 && tall <= LONG_SIDE {
                    tall
                } else {
                    tall.next_multiple_of(MOST_LANES) | MOST_LANES
                };
                dispatch!(isa.0, simd => turn_tile(simd, source, starts, columns.len(), turned, pitch));

                let mut turned = &turned[..];
                dispatch!(isa.0, _simd => for ([_, start], count, axis) in stretches(&self.columns, columns) {
                    let joined = axis.to == pitch && pitch == height;
                    let (runs, len) = if joined { (1, count * pitch) } else { (count, rows.len()) };
                    let next = if joined || axis.to < AHEAD { AHEAD } else { axis.to * AHEAD.div_ceil(len) };
                    for run in 0..runs {
                        // SAFETY: these are elements of this tile, and tiles do not overlap.
                        unsafe { out.write(to + top + start + run * axis.to, &turned[run * pitch..][..len], next) };
                    }
                    turned = &turned[count * pitch..];
                });
            },
        );
    }
}

/// Cuts `range` of a side where its innermost axis ends: each stretch's offsets, length and axis.
fn stretches(
    side: &[CopyAxis],
    mut range: Range<usize>,
) -> impl Iterator<Item = ([usize; 2], usize, CopyAxis)> {
    let axis = side[side.len() - 1];
    std::iter::from_fn(move || {
        let (start, count) =
            (range.start, (axis.extent - range.start % axis.extent).min(range.len()));
        range.start += count;
        (count > 0).then(|| (offsets(side, start), count, axis))
    })
}

/// `turned[column · pitch + row] = source[starts[row] + column]`.
///
/// Only whole vectors are stored. The last block of rows goes first, so that what it overhangs is
/// written after it.
#[inline(always)]
fn turn_tile<S: Simd, E: Bits>(
    simd: S,
    source: &[E],
    starts: &[usize],
    width: usize,
    turned: &mut [E],
    pitch: usize,
) {
    let lanes = E::Vector::<S>::LEN;
    for (block, starts) in starts.chunks(lanes).enumerate().rev() {
        let last = starts.iter().copied().max().unwrap_or(0);
        for left in (0..width).step_by(lanes) {
            let (source, turned) = (&source[left..], &mut turned[left * pitch + block * lanes..]);
            if last + lanes > source.len() {
                turn_elements(source, starts, turned, pitch, lanes.min(width - left));
            } else if starts.len() == lanes && left + lanes <= width {
                // Repeated with constants, so that whole blocks unroll without a test for each row.
                turn_block(simd, source, &starts[..lanes], turned, pitch, lanes);
            } else {
                turn_block(simd, source, starts, turned, pitch, width - left);
            }
        }
    }
}

#[inline(always)]
fn turn_block<S: Simd, E: Bits>(
    simd: S,
    source: &[E],
    starts: &[usize],
    turned: &mut [E],
    pitch: usize,
    width: usize,
) {
    let lanes = E::Vector::<S>::LEN;
    let mut block = [E::Vector::<S>::splat(simd, E::zeroed()); MOST_LANES];
    for (row, vector) in block[..lanes].iter_mut().enumerate() {
        let start = starts[row.min(starts.len() - 1)];
        prefetch(source.as_ptr().wrapping_add(start).wrapping_byte_add(256));
        *vector = SimdBase::from_slice(simd, &source[start..start + lanes]);
    }
    for (column, vector) in turn(block)[..lanes].iter().enumerate() {
        if column < width {
            vector.store_slice(&mut turned[column * pitch..][..lanes]);
        }
    }
}

/// For a block whose vectors would overhang the end of the source.
#[cold]
fn turn_elements<E: Bits>(
    source: &[E],
    starts: &[usize],
    turned: &mut [E],
    pitch: usize,
    width: usize,
) {
    for (row, &start) in starts.iter().enumerate() {
        (0..width).for_each(|column| turned[column * pitch + row] = source[start + column]);
    }
}
