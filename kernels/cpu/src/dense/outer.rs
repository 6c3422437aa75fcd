//! The gradients of weights: sums of outer products over many rows.

use burn_spline_core::parallel;

use super::{Band, first_rows};
use crate::matrix::Matrix;
use crate::memory::Scratch;
use crate::simd::Rows;
use crate::{Isa, Real};

/// The rows that are summed in registers; one panel of them fits L1.
const BLOCK: usize = 128;
/// A task's sums: near a square, so that little is fetched for them, and small enough for L2.
const TALLEST: usize = 192;
const WIDEST_BYTES: usize = 1024;

/// Columns of the left sides, each with their number, that tasks take together.
struct Strip<'a, T>(Vec<(Rows<'a, T>, usize)>);

impl<T> Strip<'_, T> {
    fn height(&self) -> usize {
        self.0.iter().map(|&(_, height)| height).sum()
    }
}

/// `leftᵀ · right` for each of `lefts`. Each matrix comes with its width, all have equally many
/// rows, and those of `right` can be read to the end of their last vector.
///
/// A task takes one strip and one band of the columns of `right` through all rows.
pub fn outer_products<T: Real>(
    isa: Isa,
    lefts: &[(Rows<'_, T>, usize)],
    (right, width): (Rows<'_, T>, usize),
) -> Vec<Vec<T>> {
    let lanes = isa.lanes::<T>();
    let count = width.div_ceil(WIDEST_BYTES / size_of::<T>());
    let count = count.next_multiple_of(rayon::current_num_threads());
    let step =
        width.div_ceil(count).next_multiple_of(if count > 8 { isa.panel::<T>() } else { lanes });

    let mut results: Vec<_> =
        lefts.iter().map(|&(_, height)| vec![T::zero(); height * width]).collect();
    let mut strips: Vec<(Strip<'_, T>, Vec<Band<'_, T>>)> = Vec::new();
    for (&(left, _), result) in lefts.iter().zip(&mut results) {
        for (top, part) in (0..).step_by(TALLEST).zip(result.chunks_mut(TALLEST * width)) {
            let piece = (left.skip_columns(top), part.len() / width);
            let parts = Band::cut(part, [width; 2], step);
            match strips.last_mut() {
                Some((strip, bands)) if strip.height() + piece.1 <= TALLEST + TALLEST / 4 => {
                    strip.0.push(piece);
                    bands.iter_mut().zip(parts).for_each(|(band, part)| band.0.extend(part.0));
                }
                _ => strips.push((Strip(vec![piece]), parts)),
            }
        }
    }
    let (strips, bands): (Vec<_>, Vec<_>) = strips.into_iter().unzip();
    let tasks = strips.iter().zip(bands).flat_map(|(strip, bands)| {
        (0..).step_by(step).zip(bands).map(move |(column, band)| (strip, column, band))
    });
    let height: usize = strips.iter().map(Strip::height).sum();
    let cycles = right.index.len() * height * width.div_ceil(lanes) / 2;
    parallel::for_each(cycles, tasks.collect::<Vec<_>>().into_iter(), |(strip, column, band)| {
        sum_tile(isa, strip, (right.skip_columns(column), step.min(width - column)), band);
    });
    results
}

fn sum_tile<T: Real>(
    isa: Isa,
    strip: &Strip<'_, T>,
    (right, width): (Rows<'_, T>, usize),
    band: Band<'_, T>,
) {
    let stride = isa.stride::<T>(width);
    let [mut sums, mut block] = [strip.height(), BLOCK].map(|rows| Scratch::new(rows * stride));
    let mut packed = Scratch::new(BLOCK * TALLEST);
    sums.fill(T::zero());
    for first in (0..right.index.len()).step_by(BLOCK) {
        let rows = first..right.index.len().min(first + BLOCK);
        isa.pick(Rows { index: &right.index[rows.clone()], ..right }, width, &mut block, stride);
        let mut sums = &mut sums[..];
        for &(left, height) in &strip.0 {
            let mut left = Rows { index: &left.index[rows.clone()], ..left };
            // Rows that lie far apart would evict each other from the cache.
            if left.stride > TALLEST {
                for (to, &row) in packed.as_chunks_mut::<TALLEST>().0.iter_mut().zip(left.index) {
                    to[..height]
                        .copy_from_slice(&left.data[row as usize * left.stride..][..height]);
                }
                left = first_rows(&packed, TALLEST, rows.len());
            }
            let own = sums.split_off_mut(..height * stride).expect("the heights add up");
            isa.add_outer(left, first_rows(&block, stride, rows.len()), width, own, stride);
        }
    }
    band.copy_from(Matrix { data: &sums, width, stride });
}
