//! Row-major matrices, and their form for vector code: aligned rows of whole vectors.

use std::ops::Range;

use burn_spline_core::parallel;

use crate::memory::{Scratch, Writer, write_once};
use crate::simd::NARROW;
use crate::{Isa, Real};

/// Elements in one task of a pass that only streams through memory.
const STREAM_TASK: usize = 1 << 14;
/// How often each row must be read for a copy to cost less than loads that straddle cache lines.
const READS_WORTH_ALIGNING: usize = 160;

/// The number of rows of `width` in one task of a streaming pass.
pub fn rows_per_task(width: usize) -> usize {
    STREAM_TASK.div_ceil(width.max(1))
}

/// The rough cost in cycles of streaming through `elements`.
pub fn stream_cycles(elements: usize) -> usize {
    elements / 3
}

/// Rows of `width` elements that start `stride` apart.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub data: &'a [T],
    pub width: usize,
    pub stride: usize,
}

impl<'a, T: Real> Matrix<'a, T> {
    pub fn dense(data: &'a [T], width: usize) -> Self {
        Self { data, width, stride: width }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.data[row * self.stride..][..self.width]
    }

    pub fn rows(&self, rows: Range<usize>) -> Self {
        Self { data: &self.data[rows.start * self.stride..rows.end * self.stride], ..*self }
    }

    /// Appends the rows to `out`, without their padding.
    pub fn write_to(&self, out: &mut Writer<'_, T>) {
        match self.stride == self.width {
            true => out.push(self.data),
            false if self.width == 1 => {
                self.data.chunks_exact(self.stride).for_each(|row| out.push(&row[..1]))
            }
            false => {
                self.data.chunks_exact(self.stride).for_each(|row| out.push(&row[..self.width]))
            }
        }
    }

    /// The sum of all rows.
    pub fn column_sums(&self, isa: Isa) -> Vec<T> {
        let parts = self.data.chunks(rows_per_task(self.stride).max(64) * self.stride);
        let sum_rows = |rows: &[T]| {
            let mut sums = vec![T::zero(); self.stride];
            isa.add_rows(rows, &mut sums);
            sums
        };
        let parts = parallel::map_with(
            stream_cycles(self.data.len()),
            parts,
            || (),
            |(), rows| sum_rows(rows),
        );
        let mut sums = sum_rows(&parts.concat());
        sums.truncate(self.width);
        sums
    }
}

/// A dense matrix whose rows are whole vectors: the original if it is one, else a copy
/// padded with zeros.
pub struct Padded<'a, T> {
    original: Matrix<'a, T>,
    copy: Option<Scratch<T>>,
    stride: usize,
}

impl<'a, T: Real> Padded<'a, T> {
    /// As [`Padded::new`], for rows that are only gathered, which narrow ones can be as they are.
    /// So can wide ones, where one more partial vector is cheaper than the copy.
    pub fn to_gather(isa: Isa, data: &'a [T], width: usize, reads: usize) -> Self {
        match width <= NARROW || width > 8 * isa.lanes::<T>() {
            true => Self { original: Matrix::dense(data, width), copy: None, stride: width },
            false => Self::new(isa, data, width, reads),
        }
    }

    /// For a pass that will fetch about `reads` rows.
    pub fn new(isa: Isa, data: &'a [T], width: usize, reads: usize) -> Self {
        let (original, stride) = (Matrix::dense(data, width), isa.padded::<T>(width));
        let aligned = data.as_ptr().addr().is_multiple_of(isa.lanes::<T>() * size_of::<T>());
        let ready =
            stride == width && (aligned || reads * width < READS_WORTH_ALIGNING * data.len());
        let copy = (!ready).then(|| {
            let mut copy = Scratch::new(data.len() / width * stride);
            let (rows, cycles) = (rows_per_task(stride), stream_cycles(copy.len()));
            let tasks = data.chunks(rows * width).zip(copy.chunks_mut(rows * stride));
            parallel::for_each(cycles, tasks, |(from, to)| {
                isa.pad(Matrix::dense(from, width), to, stride)
            });
            copy
        });
        Self { original, copy, stride }
    }

    pub fn matrix(&self) -> Matrix<'_, T> {
        match &self.copy {
            Some(copy) => Matrix { data: copy, width: self.original.width, stride: self.stride },
            None => self.original,
        }
    }
}

/// The rows of `table` that `index` names. They are too short to be worth a call to copy each.
pub fn pick_rows<T: Real>(table: &[T], width: usize, index: &[u32]) -> Vec<T> {
    write_once(index.len() * width, |out| {
        let tasks = out.into_rows(width, rows_per_task(width));
        parallel::for_each(3 * index.len() * width, tasks, |(places, mut out)| {
            let (out, index) = (out.zeros(places.len() * width), &index[places]);
            for column in 0..width {
                for (to, &row) in out.chunks_exact_mut(width).zip(index) {
                    to[column] = table[row as usize * width + column];
                }
            }
        });
    })
}

/// Closes the gaps between rows of `width` that lie `stride` apart.
pub fn unpad<T: Copy>(mut data: Vec<T>, width: usize, stride: usize) -> Vec<T> {
    if stride > width {
        let rows = data.len() / stride;
        (1..rows).for_each(|row| data.copy_within(row * stride..row * stride + width, row * width));
        data.truncate(rows * width);
    }
    data
}
