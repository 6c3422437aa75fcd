//! Products of dense matrices, on the same register-blocked loops as the sparse ones.
//!
//! Threads share a product by its columns. Each element is summed in one order however the work is
//! cut, so neither the number of threads nor the number of rows changes a bit.

mod factor;
mod outer;

pub use factor::Factor;
pub use outer::outer_products;

use crate::matrix::Matrix;
use crate::simd::Rows;

/// The most rows that one product takes.
pub const MOST_ROWS: usize = 240;

static COUNTING: [u32; MOST_ROWS] = {
    let (mut numbers, mut row) = ([0; MOST_ROWS], 0);
    while row < MOST_ROWS {
        numbers[row] = row as u32;
        row += 1;
    }
    numbers
};

/// The first `count` rows of `data`, up to [`MOST_ROWS`].
pub fn first_rows<T>(data: &[T], stride: usize, count: usize) -> Rows<'_, T> {
    Rows { data, stride, index: &COUNTING[..count] }
}

/// Some columns of a matrix, as a slice of each row.
struct Band<'a, T>(Vec<&'a mut [T]>);

impl<'a, T: crate::Real> Band<'a, T> {
    /// Cuts `width` columns of the rows in `data` into bands of `step`.
    fn cut(data: &'a mut [T], [width, stride]: [usize; 2], step: usize) -> Vec<Self> {
        let empty = |_| Self(Vec::with_capacity(data.len() / stride));
        let mut bands: Vec<_> = (0..width.div_ceil(step)).map(empty).collect();
        for row in data.chunks_exact_mut(stride) {
            bands
                .iter_mut()
                .zip(row[..width].chunks_mut(step))
                .for_each(|(band, part)| band.0.push(part));
        }
        bands
    }

    fn copy_from(self, rows: Matrix<'_, T>) {
        for (to, from) in self.0.into_iter().zip(rows.data.chunks_exact(rows.stride)) {
            to.copy_from_slice(&from[..to.len()]);
        }
    }
}
