//! A window on a matrix.

use std::ops::Range;

use burn_spline_core::recurrent::NO_ROW;
use cubecl::prelude::*;

use crate::Matrix;

/// Some rows and columns of a matrix, perhaps transposed.
#[derive(Clone)]
pub(crate) struct View<'a> {
    pub matrix: &'a Matrix,
    /// The rows of `matrix` that `rows` counts through. [`NO_ROW`] is a row of zeros.
    list: Option<&'a Matrix>,
    rows: Range<usize>,
    columns: Range<usize>,
    pub transposed: bool,
}

impl Matrix {
    pub(crate) fn view(&self) -> View<'_> {
        View {
            matrix: self,
            list: None,
            rows: 0..self.rows,
            columns: 0..self.width,
            transposed: false,
        }
    }
}

impl<'a> View<'a> {
    pub fn rows(self, first: usize, count: usize) -> Self {
        Self { rows: within(&self.rows, first, count), ..self }
    }

    pub fn columns(self, first: usize, count: usize) -> Self {
        Self { columns: within(&self.columns, first, count), ..self }
    }

    /// The rows in `list`, which counts from the view's first row.
    pub fn listed(self, list: &'a Matrix) -> Self {
        Self { list: Some(list), ..self }
    }

    pub fn transposed(self) -> Self {
        Self { transposed: true, ..self }
    }

    pub fn shape(&self) -> [usize; 2] {
        let (rows, columns) =
            (self.list.map_or(self.rows.len(), |list| list.rows), self.columns.len());
        if self.transposed { [columns, rows] } else { [rows, columns] }
    }

    pub(super) fn source<F: Float>(&self) -> SourceLaunch<F> {
        let (list, rows) =
            (self.list.unwrap_or(self.matrix), self.list.map_or(self.rows.len(), |list| list.rows));
        let (start, pitch) = (self.start(), self.matrix.pitch);
        SourceLaunch::new(
            self.matrix.buffer(),
            list.buffer(),
            start,
            pitch,
            rows,
            self.columns.len(),
            self.list.is_some(),
        )
    }

    pub(super) fn sink<F: Float>(&self, add: bool) -> SinkLaunch<F> {
        assert!(self.list.is_none() && !self.transposed, "only plain windows are written");
        SinkLaunch::new(
            self.matrix.buffer(),
            self.start(),
            self.matrix.pitch,
            self.rows.len(),
            self.columns.len(),
            add,
        )
    }

    fn start(&self) -> usize {
        self.rows.start * self.matrix.pitch + self.columns.start
    }
}

fn within(outer: &Range<usize>, first: usize, count: usize) -> Range<usize> {
    assert!(first + count <= outer.len(), "a window lies outside its matrix");
    outer.start + first..outer.start + first + count
}

/// A [`View`] to read, before it is transposed. It is zero outside.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Source<F: Float> {
    data: Box<[F]>,
    list: Box<[u32]>,
    start: usize,
    pitch: usize,
    rows: usize,
    width: usize,
    #[cube(comptime)]
    listed: bool,
}

#[cube]
impl<F: Float> Source<F> {
    pub fn get<A: Float>(&self, row: usize, column: usize) -> A {
        // No branch, so that the delays of several loads overlap.
        let inside = row < self.rows && column < self.width;
        let stored =
            if comptime![self.listed] { self.list[select(inside, row, 0)] } else { row as u32 };
        let exists = inside && stored != NO_ROW;
        let value =
            self.data[select(exists, self.start + stored as usize * self.pitch + column, 0)];
        select(exists, A::cast_from(value), A::from_int(0))
    }
}

/// A [`View`] to write or add to. What falls outside is dropped.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Sink<F: Float> {
    data: Box<[F]>,
    start: usize,
    pitch: usize,
    pub rows: usize,
    pub width: usize,
    #[cube(comptime)]
    add: bool,
}

#[cube]
impl<F: Float> Sink<F> {
    pub fn put<A: Float>(&mut self, row: usize, column: usize, value: A) {
        if row < self.rows && column < self.width {
            let (place, mut sum) = (self.start + row * self.pitch + column, value);
            if comptime![self.add] {
                sum += A::cast_from(self.data[place]);
            }
            self.data[place] = F::cast_from(sum);
        }
    }
}
