use std::ops::Range;

use burn::tensor::{Device, Tensor, TensorData};
use burn_spline::{Aggregation, Error, Groups};
use burn_spline_cpu::segments::Segments;

/// Rows of equally many numbers on the host, one for each node or edge.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<T = f32> {
    values: Vec<T>,
    width: usize,
}

impl<T: Copy> Table<T> {
    /// `values`, row after row.
    pub fn new(values: Vec<T>, width: usize) -> Result<Self, Error> {
        if width == 0 || !values.len().is_multiple_of(width) {
            let expected = format!("at least 1, and a divisor of the {} values", values.len());
            return Err(Error::argument("width", width, expected));
        }
        Ok(Self { values, width })
    }

    /// A table of `rows`.
    pub fn from_rows<const WIDTH: usize>(rows: impl IntoIterator<Item = [T; WIDTH]>) -> Self {
        const { assert!(WIDTH > 0, "a table has at least one column") };
        Self { values: rows.into_iter().flatten().collect(), width: WIDTH }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All values, row after row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The rows.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.width)
    }

    /// A table of just these columns, of which there must be one.
    pub fn columns(&self, columns: Range<usize>) -> Result<Self, Error> {
        if columns.is_empty() || columns.end > self.width {
            return Err(Error::argument(
                "columns",
                format!("{columns:?}"),
                format!("some of 0..{}", self.width),
            ));
        }
        Self::new(
            self.rows().flat_map(|row| &row[columns.clone()]).copied().collect(),
            columns.len(),
        )
    }

    /// Each row followed by that of `right`, as PyG's transforms do under `cat=True`.
    pub fn beside(&self, right: &Self) -> Result<Self, Error> {
        right.check_rows("right", self.len(), "row on the left")?;
        let values =
            self.rows().zip(right.rows()).flat_map(|(left, right)| left.iter().chain(right));
        Self::new(values.copied().collect(), self.width + right.width)
    }

    pub(crate) fn row(&self, row: u32) -> &[T] {
        &self.values[row as usize * self.width..][..self.width]
    }

    /// These rows, which must exist, in this order.
    pub(crate) fn picked(&self, rows: impl IntoIterator<Item = u32>) -> Self {
        let mut values = Vec::new();
        rows.into_iter().for_each(|row| values.extend_from_slice(self.row(row)));
        Self { values, width: self.width }
    }

    /// The rows of `tables` one after the other; all have `width`.
    pub(crate) fn stacked<'a>(tables: impl Iterator<Item = &'a Self>, width: usize) -> Self
    where
        T: 'a,
    {
        Self { values: tables.map(Self::values).collect::<Vec<_>>().concat(), width }
    }

    pub(crate) fn check_rows(
        &self,
        name: &'static str,
        rows: usize,
        each: &str,
    ) -> Result<(), Error> {
        match self.len() == rows {
            true => Ok(()),
            false => Err(Error::argument(
                name,
                format!("{} rows", self.len()),
                format!("{rows}, one for each {each}"),
            )),
        }
    }
}

impl Table {
    /// As `[rows, width]` on `device`.
    pub fn into_tensor(self, device: &Device) -> Tensor<2> {
        let shape = [self.len(), self.width];
        Tensor::from_data(TensorData::new(self.values, shape), device)
    }

    /// The least and the greatest number of each column in `rows`; without any, ∞ and −∞.
    ///
    /// # Panics
    ///
    /// If there are no such rows.
    pub fn bounds(&self, rows: Range<usize>) -> Vec<[f32; 2]> {
        // Sixteen rows at a time are one long row, which vector instructions can go along.
        let (values, long) =
            (&self.values[rows.start * self.width..rows.end * self.width], 16 * self.width);
        let [mut least, mut most] = [f32::INFINITY, f32::NEG_INFINITY].map(|none| vec![none; long]);
        for values in values.chunks(long) {
            for ((least, most), &value) in least.iter_mut().zip(&mut most).zip(values) {
                (*least, *most) = (
                    if value < *least { value } else { *least },
                    if value > *most { value } else { *most },
                );
            }
        }
        let bound = |long: &[f32], column: usize, pick: fn(f32, f32) -> f32| {
            long[column..].iter().copied().step_by(self.width).fold(long[column], pick)
        };
        (0..self.width)
            .map(|column| [bound(&least, column, f32::min), bound(&most, column, f32::max)])
            .collect()
    }

    /// [`segment_reduce`](burn_spline::segment_reduce) on the host.
    pub fn pooled(&self, groups: &Groups, aggregation: Aggregation) -> Result<Self, Error> {
        self.check_rows("groups", groups.assignment().len(), "row of the groups")?;
        Self::new(
            Segments { groups, aggregation, items: 1, width: self.width }.forward(&self.values).0,
            self.width,
        )
    }
}
