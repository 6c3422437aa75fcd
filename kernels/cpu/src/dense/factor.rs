//! A matrix that many rows will be multiplied by.

use std::ops::Range;

use burn_spline_core::parallel;

use super::{Band, COUNTING};
use crate::matrix::{Matrix, stream_cycles};
use crate::memory::Scratch;
use crate::simd::{Part, Rows, RowsMut};
use crate::{Isa, Real};

/// Up to this many rows in all, reading the matrix where it lies costs less than packing it.
const ROWS_WORTH_PACKING: usize = 24;
/// The most rows of a panel that are used at once, so that they stay in L2 beside the others.
const SLAB: usize = 384;
/// A matrix up to this size stays in L2. A larger one is fetched ahead, unless the rows are so few
/// that they would wait for it anyway.
const NEAR_BYTES: usize = 400 << 10;
const ROWS_THAT_WAIT: usize = 6;

/// The right side of products, cut into panels of columns that each lie in one piece.
pub struct Factor<'a, T> {
    isa: Isa,
    source: Matrix<'a, T>,
    depth: usize,
    width: usize,
    /// The columns of a panel.
    panel: usize,
    /// The panels before this one are read from `source`.
    first_packed: usize,
    packed: Scratch<T>,
}

impl<'a, T: Real> Factor<'a, T> {
    /// `source`, to be applied to `rows` rows in all.
    pub fn new(isa: Isa, source: Matrix<'a, T>, rows: usize) -> Self {
        let (depth, width) = (source.data.len() / source.stride, source.width);
        // A vector that overhangs the last row would leave the matrix, so such a panel is packed.
        let whole = width / isa.panel::<T>() + usize::from(width == isa.padded::<T>(width));
        let first_packed = if rows > ROWS_WORTH_PACKING { 0 } else { whole };
        Self::pack(isa, source, [depth, width], first_packed, |column, count, to, stride| {
            isa.pad(Matrix { data: &source.data[column..], width: count, ..source }, to, stride);
        })
    }

    /// The transpose of `source`.
    pub fn transposed(isa: Isa, source: Matrix<'a, T>) -> Self {
        let shape = [source.width, source.data.len() / source.stride];
        Self::pack(isa, source, shape, 0, |column, count, to, stride| {
            isa.transpose(source.rows(column..column + count), to, stride);
        })
    }

    fn pack(
        isa: Isa,
        source: Matrix<'a, T>,
        [depth, width]: [usize; 2],
        first_packed: usize,
        copy: impl Fn(usize, usize, &mut [T], usize) + Sync,
    ) -> Self {
        let panel = isa.panel::<T>();
        let mut packed =
            Scratch::new(isa.padded::<T>(width).saturating_sub(first_packed * panel) * depth);
        let cycles = stream_cycles(2 * packed.len());
        parallel::for_each(cycles, packed.chunks_mut(panel * depth).enumerate(), |(index, to)| {
            let column = (first_packed + index) * panel;
            copy(column, panel.min(width - column), to, to.len() / depth);
        });
        Self { isa, source, depth, width, panel, first_packed, packed }
    }

    /// The rough cost of applying this to `rows`; a few wait for the matrix to arrive.
    pub fn cycles(&self, rows: usize) -> usize {
        rows.max(4) * self.depth * self.width.div_ceil(self.isa.lanes::<T>()) / 2
    }

    /// Sets the first rows of `out`, which are whole vectors, to `rows` times this; or adds that.
    ///
    /// The panels go `backwards` on request: a caller that alternates starts on those still cached.
    pub fn apply(
        &self,
        rows: Rows<'_, T>,
        out: &mut [T],
        stride: usize,
        add: bool,
        backwards: bool,
    ) {
        let columns = self.band_width(rows);
        let bands = self.width.div_ceil(columns);
        for turn in 0..bands {
            let index = if backwards { bands - 1 - turn } else { turn };
            let next = if backwards { index.wrapping_sub(1) } else { index + 1 };
            self.apply_band([index, next], rows, &mut out[index * columns..], stride, add);
        }
    }

    /// As [`Factor::apply`] without adding, on all threads.
    pub fn apply_in_parallel(&self, rows: Rows<'_, T>, out: &mut [T], stride: usize) {
        let (count, columns) = (rows.index.len(), self.band_width(rows));
        let bands = Band::cut(&mut out[..count * stride], [self.width, stride], columns);
        let space = || Scratch::new(count * columns);
        parallel::for_each_with(
            self.cycles(count),
            bands.into_iter().enumerate(),
            space,
            |space, (index, band)| {
                self.apply_band([index, index + 1], rows, space, columns, false);
                band.copy_from(Matrix::dense(space, columns));
            },
        );
    }

    /// The columns that are taken at once: a panel, or for a single row several.
    fn band_width(&self, rows: Rows<'_, T>) -> usize {
        self.panel * if rows.index.len() == 1 { self.isa.panels_for_a_row::<T>() } else { 1 }
    }

    fn apply_band(
        &self,
        [index, next]: [usize; 2],
        rows: Rows<'_, T>,
        out: &mut [T],
        stride: usize,
        add: bool,
    ) {
        let &[row] = rows.index else {
            return self.apply_panel([index, next], rows, out, stride, add);
        };
        let columns = self.band_width(rows);
        let first = index * columns / self.panel;
        if (index + 1) * columns > self.width {
            for panel in first..self.width.div_ceil(self.panel) {
                let out = &mut out[(panel - first) * self.panel..];
                self.apply_panel([panel; 2], rows, out, stride, add);
            }
            return;
        }
        for slab in self.slabs() {
            let panel = |own| {
                let (matrix, column) = self.columns_of(first + own);
                (matrix.rows(slab.clone()), column)
            };
            let values = &rows.data[row as usize * rows.stride..][slab.clone()];
            self.isa.multiply_row(values, panel, out, add || slab.start > 0);
        }
    }

    /// The matrix that holds panel `index` as its last columns, and the first of these.
    fn columns_of(&self, index: usize) -> (Matrix<'_, T>, usize) {
        let (column, width) = (index * self.panel, self.panel.min(self.width - index * self.panel));
        match index.checked_sub(self.first_packed) {
            Some(packed) => {
                let stride = self.isa.padded::<T>(width);
                let data = &self.packed[packed * self.panel * self.depth..][..self.depth * stride];
                (Matrix { data, width, stride }, 0)
            }
            None => (Matrix { width: column + width, ..self.source }, column),
        }
    }

    fn slabs(&self) -> impl Iterator<Item = Range<usize>> {
        let (depth, slab) = (self.depth, self.depth.div_ceil(self.depth.div_ceil(SLAB)));
        (0..depth).step_by(slab).map(move |top| top..depth.min(top + slab))
    }

    /// Applies panel `index`, while panel `next` is fetched if there is one.
    fn apply_panel(
        &self,
        [index, next]: [usize; 2],
        rows: Rows<'_, T>,
        out: &mut [T],
        stride: usize,
        add: bool,
    ) {
        let (matrix, first) = self.columns_of(index);
        let far = rows.index.len() > ROWS_THAT_WAIT
            && size_of_val(&*self.packed) > NEAR_BYTES
            && self.first_packed == 0;
        let next = self.packed.chunks(self.panel * self.depth).nth(next).unwrap_or_default();
        for Range { start: top, end } in self.slabs() {
            let to = RowsMut { data: out, stride, index: &COUNTING[..rows.index.len()] };
            let next = if end < self.depth { &matrix.data[end * matrix.stride..] } else { next };
            let part = Part {
                first,
                next: &next[..if far { next.len().min((end - top) * self.panel) } else { 0 }],
            };
            self.isa.multiply_part(
                part,
                rows.skip_columns(top),
                matrix.rows(top..end),
                to,
                add || top > 0,
            );
        }
    }
}
