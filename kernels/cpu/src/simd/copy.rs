//! Moving rows into the layout that the other loops want.

use fearless_simd::{dispatch, prelude::*};

use super::{Isa, Rows, Vector, for_each_panel, load, load_prefix, prefetch, store};
use crate::Real;
use crate::matrix::Matrix;

/// The most lanes of any vector.
pub(crate) const MOST_LANES: usize = 16;
/// How many picked rows are on their way at once.
const ROWS_AHEAD: usize = 6;

impl Isa {
    /// Copies the rows of `from` to rows `stride` apart, filling their last vector with zeros.
    pub(crate) fn pad<T: Real>(self, from: Matrix<'_, T>, to: &mut [T], stride: usize) {
        dispatch!(self.0, simd => pad(simd, from, to, stride));
    }

    /// As [`Isa::pad`], for the transpose of `from`.
    pub(crate) fn transpose<T: Real>(self, from: Matrix<'_, T>, to: &mut [T], stride: usize) {
        dispatch!(self.0, simd => transpose(simd, from, to, stride));
    }

    /// Copies the vectors that hold `width` columns of `from` to rows `stride` apart.
    pub(crate) fn pick<T: Real>(
        self,
        from: Rows<'_, T>,
        width: usize,
        to: &mut [T],
        stride: usize,
    ) {
        dispatch!(self.0, simd => pick(simd, from, width, to, stride));
    }

    /// Sets every row of `to` to `row`, padded with zeros, or to zeros alone.
    pub(crate) fn fill_rows<T: Real>(self, row: Option<&[T]>, to: &mut [T], stride: usize) {
        match row {
            Some(row) => dispatch!(self.0, simd => fill_rows(simd, row, to, stride)),
            None => to.fill(T::zero()),
        }
    }

    /// Adds each row of `rows` to `sums`, which is as long as one.
    pub(crate) fn add_rows<T: Real>(self, rows: &[T], sums: &mut [T]) {
        dispatch!(self.0, simd => add_rows(simd, rows, sums));
    }
}

#[inline(always)]
fn pad<S: Simd, T: Real>(simd: S, from: Matrix<'_, T>, to: &mut [T], stride: usize) {
    let lanes = Vector::<S, T>::LEN;
    if from.width == stride && from.stride == stride {
        return to[..from.data.len()].copy_from_slice(from.data);
    }
    for (start, to) in (0..from.data.len()).step_by(from.stride).zip(to.chunks_exact_mut(stride)) {
        for column in (0..from.width).step_by(lanes) {
            let vector = load_prefix(simd, &from.data[start + column..], from.width - column);
            store::<S, T, 1>([vector], &mut to[column..]);
        }
    }
}

#[inline(always)]
fn pick<S: Simd, T: Real>(simd: S, from: Rows<'_, T>, width: usize, to: &mut [T], stride: usize) {
    for (place, to) in (0..from.index.len()).zip(to.chunks_exact_mut(stride)) {
        let [row, ahead] = [place, (place + ROWS_AHEAD).min(from.index.len() - 1)]
            .map(|place| &from.data[from.index[place] as usize * from.stride..]);
        for column in (0..width).step_by(Vector::<S, T>::LEN) {
            prefetch(ahead.as_ptr().wrapping_add(column));
            store::<S, T, 1>(load::<S, T, 1>(simd, &row[column..]), &mut to[column..]);
        }
    }
}

#[inline(always)]
fn fill_rows<S: Simd, T: Real>(simd: S, row: &[T], to: &mut [T], stride: usize) {
    for column in (0..row.len()).step_by(Vector::<S, T>::LEN) {
        let vector = load_prefix(simd, &row[column..], row.len() - column);
        for to in to.chunks_exact_mut(stride) {
            store::<S, T, 1>([vector], &mut to[column..]);
        }
    }
}

/// The transpose of a square block of one vector a side, by log₂(lanes) perfect shuffles.
#[inline(always)]
pub(crate) fn turn<S: Simd, V: SimdBase<S>>(mut block: [V; MOST_LANES]) -> [V; MOST_LANES] {
    for _ in 0..V::LEN.ilog2() {
        let before = block;
        for i in 0..V::LEN / 2 {
            (block[2 * i], block[2 * i + 1]) = before[i].interleave(before[i + V::LEN / 2]);
        }
    }
    block
}

#[inline(always)]
fn transpose<S: Simd, T: Real>(simd: S, from: Matrix<'_, T>, to: &mut [T], stride: usize) {
    let (lanes, rows) = (Vector::<S, T>::LEN, from.data.len() / from.stride);
    for top in (0..rows).step_by(lanes) {
        for left in (0..from.width).step_by(lanes) {
            let (height, width) = (rows - top, from.width - left);
            let (corner, to) =
                (&from.data[top * from.stride + left..], &mut to[left * stride + top..]);
            // Repeated with constants, so that whole blocks unroll without a test for each row.
            match height >= lanes && width >= lanes {
                true => transpose_block(simd, corner, from.stride, [lanes, lanes], to, stride),
                false => transpose_block(simd, corner, from.stride, [height, width], to, stride),
            }
        }
    }
}

#[inline(always)]
fn transpose_block<S: Simd, T: Real>(
    simd: S,
    from: &[T],
    from_stride: usize,
    [height, width]: [usize; 2],
    to: &mut [T],
    to_stride: usize,
) {
    let lanes = Vector::<S, T>::LEN;
    let mut block = [Vector::<S, T>::splat(simd, T::zero()); MOST_LANES];
    for (row, vector) in block[..lanes].iter_mut().enumerate() {
        if row < height {
            *vector = load_prefix(simd, &from[row * from_stride..], width);
        }
    }
    for (column, &vector) in turn(block)[..lanes].iter().enumerate() {
        if column < width {
            store::<S, T, 1>([vector], &mut to[column * to_stride..]);
        }
    }
}

#[inline(always)]
fn add_rows<S: Simd, T: Real>(simd: S, rows: &[T], sums: &mut [T]) {
    let (lanes, width) = (Vector::<S, T>::LEN, sums.len());
    let whole = width - width % lanes;
    for_each_panel!(whole, lanes, 4, |column, N| {
        let mut panel = load::<S, T, N>(simd, &sums[column..]);
        for row in rows.chunks_exact(width) {
            for (sum, vector) in panel.iter_mut().zip(load::<S, T, N>(simd, &row[column..])) {
                *sum += vector;
            }
        }
        store::<S, T, N>(panel, &mut sums[column..]);
    });
    for column in whole..width {
        rows.chunks_exact(width).for_each(|row| sums[column] += row[column]);
    }
}
