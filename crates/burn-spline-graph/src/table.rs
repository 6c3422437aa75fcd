use burn_spline::Error;

/// Rows of equally many numbers, one for each node or edge.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    values: Vec<f32>,
    width: usize,
}

impl Table {
    /// `values`, row after row.
    pub fn new(values: Vec<f32>, width: usize) -> Result<Self, Error> {
        if width == 0 || !values.len().is_multiple_of(width) {
            let expected = format!("at least 1, and a divisor of the {} values", values.len());
            return Err(Error::argument("width", width, expected));
        }
        Ok(Self { values, width })
    }

    /// A table of `rows`.
    pub fn from_rows<const WIDTH: usize>(rows: impl IntoIterator<Item = [f32; WIDTH]>) -> Self {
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
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }
}
