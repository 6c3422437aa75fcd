//! The gradients of weights: sums of outer products over many rows.

use burn_spline_core::parallel;

use super::{Band, first_rows};
use crate::matrix::Matrix;
use crate::memory::Scratch;
use crate::simd::Rows;
use crate::{Isa, Real};

/// The rows that are summed in registers; one panel of them fits L1.
const BLOCK: usize = 128;
/// The bytes of a task's sums, which stay in L2 while the rows pass.
const SUMS_BYTES: usize = 400 << 10;

/// `leftᵀ · right` for each of `lefts`. Each matrix comes with its width, all have equally many
/// rows, and those of `right` can be read to the end of their last vector.
///
/// A task takes a band of columns through all rows, so that it fetches its part of `right` once.
pub fn outer_products<T: Real>(
    isa: Isa,
    lefts: &[(Rows<'_, T>, usize)],
    (right, width): (Rows<'_, T>, usize),
) -> Vec<Vec<T>> {
    let height: usize = lefts.iter().map(|&(_, height)| height).sum();
    if height == 0 {
        return Vec::new();
    }
    let (lanes, panel) = (isa.lanes::<T>(), isa.panel::<T>());
    let widest = (SUMS_BYTES / (height * panel * size_of::<T>())).clamp(1, 8) * panel;
    let tasks = width.div_ceil(widest).next_multiple_of(rayon::current_num_threads());
    let step = width.div_ceil(tasks).next_multiple_of(if tasks > 8 { panel } else { lanes });

    let mut results: Vec<_> =
        lefts.iter().map(|&(_, height)| vec![T::zero(); height * width]).collect();
    let mut bands: Vec<_> = (0..width.div_ceil(step)).map(|_| Band(Vec::new())).collect();
    for result in &mut results {
        bands
            .iter_mut()
            .zip(Band::cut(result, [width; 2], step))
            .for_each(|(band, part)| band.0.extend(part.0));
    }
    let cycles = right.index.len() * height * width.div_ceil(lanes) / 2;
    let stride = isa.stride::<T>(step);
    let space = || [height, BLOCK].map(|rows| Scratch::new(rows * stride));
    parallel::for_each_with(
        cycles,
        bands.into_iter().enumerate(),
        space,
        |[sums, block], (index, band)| {
            let columns = step.min(width - index * step);
            sums.fill(T::zero());
            for first in (0..right.index.len()).step_by(BLOCK) {
                let rows = first..right.index.len().min(first + BLOCK);
                let part =
                    Rows { index: &right.index[rows.clone()], ..right.skip_columns(index * step) };
                isa.pick(part, columns, block, stride);
                let mut sums = &mut sums[..];
                for &(left, height) in lefts {
                    let left = Rows { index: &left.index[rows.clone()], ..left };
                    let own = sums.split_off_mut(..height * stride).expect("the heights add up");
                    isa.add_outer(
                        left,
                        first_rows(block, stride, rows.len()),
                        columns,
                        own,
                        stride,
                    );
                }
            }
            band.copy_from(Matrix { data: sums, width: columns, stride });
        },
    );
    results
}
