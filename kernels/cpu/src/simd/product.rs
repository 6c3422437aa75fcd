//! Small matrix products, blocked in registers, whose rows may lie anywhere.
//!
//! Both products keep an M × N-vector patch of the result in registers, and for each step along
//! the depth load N vectors of B and broadcast M elements of A. The loop over panels of columns is
//! outermost, so that a panel of B stays in L1 while the patches go down it.

use fearless_simd::{dispatch, prelude::*};

use super::{
    Isa, Picker, Vector, add_scaled, dot, for_each_panel, load, load_prefix, prefetch, store, zeros,
};
use crate::Real;
use crate::matrix::Matrix;

/// Chosen rows of a matrix: row i starts at `data[index[i] · stride]`.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    pub data: &'a [T],
    pub stride: usize,
    pub index: &'a [u32],
}

/// [`Rows`] to be written.
pub struct RowsMut<'a, T> {
    pub data: &'a mut [T],
    pub stride: usize,
    pub index: &'a [u32],
}

/// Which columns of B a product takes, and what the one after it will.
pub struct Part<'a, T> {
    pub first: usize,
    /// Fetched into the cache along the way, two lines a step.
    pub next: &'a [T],
}

impl<'a, T> Rows<'a, T> {
    pub fn new(matrix: Matrix<'a, T>, index: &'a [u32]) -> Self {
        Self { data: matrix.data, stride: matrix.stride, index }
    }

    /// The same rows, without their first `count` columns.
    pub fn skip_columns(self, count: usize) -> Self {
        Self { data: &self.data[count..], ..self }
    }
}

impl Isa {
    /// `C = A·B`, or `C += A·B` if `add`. The rows of B and C are padded to whole vectors.
    pub(crate) fn multiply<T: Real>(
        self,
        a: Rows<'_, T>,
        b: Matrix<'_, T>,
        c: RowsMut<'_, T>,
        add: bool,
    ) {
        self.multiply_part(Part { first: 0, next: &[] }, a, b, c, add);
    }

    /// [`Isa::multiply`] by a part of B.
    pub(crate) fn multiply_part<T: Real>(
        self,
        part: Part<'_, T>,
        a: Rows<'_, T>,
        b: Matrix<'_, T>,
        c: RowsMut<'_, T>,
        add: bool,
    ) {
        dispatch!(self.0, simd => multiply(simd, part, a, b, c, add));
    }

    /// [`Isa::multiply`] of one row by [`Isa::panels_for_a_row`] whole panels, each with its first
    /// column. One panel alone would leave the row waiting on its own additions.
    pub(crate) fn multiply_row<'b, T: Real>(
        self,
        a: &[T],
        panel: impl Fn(usize) -> (Matrix<'b, T>, usize),
        c: &mut [T],
        add: bool,
    ) {
        dispatch!(self.0, simd => match panel_vectors(simd) {
            4 => row_patch::<_, T, 2, 4>(simd, a, &panel, c, add),
            _ => row_patch::<_, T, 4, 2>(simd, a, &panel, c, add),
        });
    }

    pub(crate) fn panels_for_a_row<T: Real>(self) -> usize {
        8 * self.lanes::<T>() / self.panel::<T>()
    }

    /// [`Isa::multiply`] by the transpose of B, as dot products. This is the better way when C is
    /// much narrower than a vector, as it must be. B is padded with zeros.
    pub(crate) fn multiply_transposed<T: Real>(
        self,
        a: Rows<'_, T>,
        b: Matrix<'_, T>,
        c: RowsMut<'_, T>,
        add: bool,
    ) {
        dispatch!(self.0, simd => multiply_transposed(simd, a, b, c, add));
    }

    /// `C += Aᵀ·B`, where C has rows of `stride`, and B `width` columns padded to whole vectors.
    pub(crate) fn add_outer<T: Real>(
        self,
        a: Rows<'_, T>,
        b: Rows<'_, T>,
        width: usize,
        c: &mut [T],
        stride: usize,
    ) {
        dispatch!(self.0, simd => add_outer(simd, a, b, width, c, stride));
    }
}

/// Whether there are 32 vector registers rather than 16.
#[inline(always)]
fn roomy<S: Simd>() -> bool {
    S::f32s::LEN == 16 || cfg!(target_arch = "aarch64")
}

/// The most vectors of a panel.
#[inline(always)]
pub(super) fn panel_vectors<S: Simd>(_: S) -> usize {
    if roomy::<S>() { 4 } else { 2 }
}

/// Covers `0..rows` with patches of `vectors` vectors, running `body` for each with its first row
/// and its height as a constant.
///
/// The tallest patch fills the registers. Below eight vectors a patch waits on its own additions,
/// so the last one may as well overhang; `exact` forbids that.
macro_rules! for_each_patch {
    ($simd:ty, $rows:expr, $vectors:expr, $exact:expr, |$row:ident, $height:ident| $body:expr) => {{
        let tallest = match ($vectors, roomy::<$simd>()) {
            (1, _) | (2, true) => 12,
            (3, true) => 8,
            _ => 6,
        };
        let mut $row = 0;
        while $row < $rows {
            let left = $rows - $row;
            $row += for_each_patch!(@first [12 8 6 4 2 1], $height, $body, {
                let allowed = $height <= tallest && ($height != 6 || tallest == 6);
                let below = match $height { 12 => 8, 8 | 6 => 4, other => other / 2 };
                allowed && if $exact { $height <= left } else { left > below || below * $vectors < 8 }
            });
        }
    }};
    (@first [$($choice:literal)*], $height:ident, $body:expr, $fits:block) => {
        $(if { const $height: usize = $choice; $fits } {
            const $height: usize = $choice;
            $body;
            $choice
        } else)* {
            unreachable!("some patch always fits")
        }
    };
}

#[inline(always)]
fn multiply<S: Simd, T: Real>(
    simd: S,
    mut part: Part<'_, T>,
    a: Rows<'_, T>,
    b: Matrix<'_, T>,
    mut c: RowsMut<'_, T>,
    add: bool,
) {
    for_each_panel!(b.width - part.first, Vector::<S, T>::LEN, panel_vectors(simd), |column, N| {
        for_each_patch!(S, a.index.len(), N, false, |row, M| {
            multiply_patch::<S, T, M, N>(simd, a, b, &mut c, &mut part, [row, column], add);
        });
    });
}

#[inline(always)]
fn multiply_patch<S: Simd, T: Real, const M: usize, const N: usize>(
    simd: S,
    a: Rows<'_, T>,
    b: Matrix<'_, T>,
    c: &mut RowsMut<'_, T>,
    part: &mut Part<'_, T>,
    [top, column]: [usize; 2],
    add: bool,
) {
    let (depth, height) = (b.data.len() / b.stride, M.min(a.index.len() - top));
    let mut a_rows = [&a.data[..0]; M];
    for (m, row) in a_rows.iter_mut().enumerate() {
        // An overhanging patch repeats the last row, and stores it once.
        *row = &a.data[a.index[top + m.min(height - 1)] as usize * a.stride..][..depth];
    }
    let mut sums = [zeros::<S, T, N>(simd); M];
    let (first, line) = (part.first, 64 / size_of::<T>());
    let next = part.next.split_off(..part.next.len().min(2 * depth * line)).unwrap_or_default();
    for (k, b_row) in (0..depth).zip(b.data.chunks_exact(b.stride)) {
        if !next.is_empty() {
            prefetch(next.as_ptr().wrapping_add(2 * k * line));
            prefetch(next.as_ptr().wrapping_add((2 * k + 1) * line));
        }
        let b_vectors = load::<S, T, N>(simd, &b_row[first + column..]);
        for (sums, a_row) in sums.iter_mut().zip(a_rows) {
            add_scaled::<S, T, N>(simd, sums, a_row[k], &b_vectors);
        }
    }
    for (m, sums) in sums.into_iter().enumerate() {
        if m < height {
            finish::<S, T, N>(
                simd,
                sums,
                &mut c.data[c.index[top + m] as usize * c.stride + column..],
                add,
            );
        }
    }
}

#[inline(always)]
fn row_patch<'b, S: Simd, T: Real, const PANELS: usize, const N: usize>(
    simd: S,
    a: &[T],
    panel: impl Fn(usize) -> (Matrix<'b, T>, usize),
    c: &mut [T],
    add: bool,
) {
    let panels: [_; PANELS] = std::array::from_fn(|index| {
        let (b, first) = panel(index);
        Picker::<S, T, N>::new(simd, &b.data[first..], b.stride)
    });
    let mut sums = [zeros::<S, T, N>(simd); PANELS];
    for (k, &value) in (0..).zip(a) {
        for (sums, panel) in sums.iter_mut().zip(panels) {
            add_scaled::<S, T, N>(simd, sums, value, &panel.row(k));
        }
    }
    for (index, sums) in sums.into_iter().enumerate() {
        finish::<S, T, N>(simd, sums, &mut c[index * N * Vector::<S, T>::LEN..], add);
    }
}

#[inline(always)]
fn multiply_transposed<S: Simd, T: Real>(
    simd: S,
    a: Rows<'_, T>,
    b: Matrix<'_, T>,
    c: RowsMut<'_, T>,
    add: bool,
) {
    let (lanes, depth) = (Vector::<S, T>::LEN, b.width);
    if !add {
        for &row in c.index {
            store::<S, T, 1>(zeros::<S, T, 1>(simd), &mut c.data[row as usize * c.stride..]);
        }
    }
    for_each_panel!(depth - depth % lanes, lanes, 4, |start, N| {
        let a_rows = Picker::<S, T, N>::new(simd, &a.data[start..], a.stride);
        for (column, b_row) in b.data.chunks_exact(b.stride).enumerate() {
            let b_vectors = load::<S, T, N>(simd, &b_row[start..]);
            for (&a_row, &c_row) in a.index.iter().zip(c.index) {
                c.data[c_row as usize * c.stride + column] +=
                    dot::<S, T, N>(a_rows.row(a_row), b_vectors);
            }
        }
    });
    let (start, rest) = (depth - depth % lanes, depth % lanes);
    for (column, b_row) in b.data.chunks_exact(b.stride).enumerate().filter(|_| rest > 0) {
        let b_vector = load::<S, T, 1>(simd, &b_row[start..]);
        for (&a_row, &c_row) in a.index.iter().zip(c.index) {
            let a_vector = load_prefix(simd, &a.data[a_row as usize * a.stride + start..], rest);
            c.data[c_row as usize * c.stride + column] += dot::<S, T, 1>([a_vector], b_vector);
        }
    }
}

#[inline(always)]
fn add_outer<S: Simd, T: Real>(
    simd: S,
    a: Rows<'_, T>,
    b: Rows<'_, T>,
    width: usize,
    c: &mut [T],
    stride: usize,
) {
    let height = c.len() / stride;
    for_each_panel!(width, Vector::<S, T>::LEN, panel_vectors(simd), |column, N| {
        for_each_patch!(S, height, N, true, |row, M| {
            let (a, b) = (a.skip_columns(row), b.skip_columns(column));
            outer_patch::<S, T, M, N>(simd, a, b, &mut c[row * stride + column..], stride);
        });
    });
}

#[inline(always)]
fn outer_patch<S: Simd, T: Real, const M: usize, const N: usize>(
    simd: S,
    a: Rows<'_, T>,
    b: Rows<'_, T>,
    c: &mut [T],
    stride: usize,
) {
    let mut sums = [zeros::<S, T, N>(simd); M];
    let b_rows = Picker::<S, T, N>::new(simd, b.data, b.stride);
    for (&a_row, &b_row) in a.index.iter().zip(b.index) {
        let a_values = &a.data[a_row as usize * a.stride..][..M];
        // The patches go along the rows of A, which lie too far apart for the processor to foresee.
        prefetch(a_values.as_ptr().wrapping_byte_add(128));
        let b_vectors = b_rows.row(b_row);
        for (sums, &a_value) in sums.iter_mut().zip(a_values) {
            add_scaled::<S, T, N>(simd, sums, a_value, &b_vectors);
        }
    }
    for (m, sums) in sums.into_iter().enumerate() {
        finish::<S, T, N>(simd, sums, &mut c[m * stride..], true);
    }
}

#[inline(always)]
fn finish<S: Simd, T: Real, const N: usize>(
    simd: S,
    mut sums: [Vector<S, T>; N],
    to: &mut [T],
    add: bool,
) {
    if add {
        for (sum, before) in sums.iter_mut().zip(load::<S, T, N>(simd, to)) {
            *sum += before;
        }
    }
    store::<S, T, N>(sums, to);
}
