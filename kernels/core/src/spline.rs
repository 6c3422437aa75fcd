use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;

/// How far outside [0, 1] a graph's coordinates may lie, to allow for rounding.
pub const COORDINATE_SLACK: f64 = 0.01;

/// The pieces of the uniform B-splines of degree 1 to 3, as coefficients of 1, f, f² and f³.
const PIECES: [&[[f64; 4]]; 3] = [
    &[[1.0, -1.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]],
    &[[0.5, -1.0, 0.5, 0.0], [0.5, 1.0, -1.0, 0.0], [0.0, 0.0, 0.5, 0.0]],
    &[
        [1.0 / 6.0, -0.5, 0.5, -1.0 / 6.0],
        [2.0 / 3.0, 0.0, -1.0, 0.5],
        [1.0 / 6.0, 0.5, 0.5, -0.5],
        [0.0, 0.0, 0.0, 1.0 / 6.0],
    ],
];

/// A tensor-product B-spline over the unit cube: the shape of a continuous convolution kernel.
///
/// Each knot has a weight matrix, its *row*. A point touches [`support`](Self::support) of the
/// [`rows`](Self::rows), and the first dimension varies fastest in both.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Definition", into = "Definition")]
pub struct Spline {
    axes: Arc<[Axis]>,
    degree: usize,
}

/// One dimension of a [`Spline`].
///
/// A coordinate u lies in `cell = min(⌊u·cells⌋, last_cell)` at `f = u·cells − cell`, and touches
/// the knots `(cell + j) mod knots` for j = 0..=degree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    /// The kernel size.
    pub knots: usize,
    /// Whether the dimension ends at 0 and 1; a closed one wraps around, like an angle.
    pub open: bool,
    /// The number of polynomial pieces between 0 and 1.
    pub cells: usize,
    /// The distance in weight rows between neighbouring knots.
    pub stride: usize,
}

impl Axis {
    /// The cell of u = 1, which belongs to the piece on its left so that its slope is right.
    pub fn last_cell(&self) -> usize {
        self.cells.max(1) - 1
    }
}

impl Spline {
    /// The most weight rows that a spline may have.
    pub const MAX_ROWS: usize = 1 << 22;
    /// The most weight rows that one point may touch.
    pub const MAX_SUPPORT: usize = 1 << 12;

    /// A spline of `degree` 1 to 3 with `kernel_size[d]` knots in dimension d, which is periodic
    /// unless `open[d]`.
    pub fn new(kernel_size: &[usize], open: &[bool], degree: usize) -> Result<Self, Error> {
        let dims = kernel_size.len();
        let bad_size = |expected: String| {
            Err(Error::argument("kernel_size", format!("{kernel_size:?}"), expected))
        };
        if dims == 0 {
            return bad_size("at least one dimension".into());
        }
        if open.len() != dims {
            let expected = format!("{dims}, one for each entry of `kernel_size`");
            return Err(Error::argument("open", format!("{} entries", open.len()), expected));
        }
        if !(1..=PIECES.len()).contains(&degree) {
            return Err(Error::argument("degree", degree, "1, 2 or 3"));
        }
        let most_dims = Self::MAX_SUPPORT.ilog(degree + 1) as usize;
        if dims > most_dims {
            let expected = format!(
                "at most {most_dims} at degree {degree}, so that a point touches at most {} weight rows",
                Self::MAX_SUPPORT
            );
            return Err(Error::argument("kernel_size", format!("{dims} dimensions"), expected));
        }

        let mut axes = Vec::with_capacity(dims);
        let mut stride = 1_usize;
        for (d, (&knots, &open)) in kernel_size.iter().zip(open).enumerate() {
            let (kind, fewest) = if open { ("open", degree) } else { ("closed", 1) };
            if knots < fewest {
                return bad_size(format!(
                    "at least {fewest} in {kind} dimension {d} at degree {degree}"
                ));
            }
            axes.push(Axis {
                knots,
                open,
                cells: if open { knots - degree } else { knots },
                stride,
            });
            stride = stride.saturating_mul(knots);
            if stride > Self::MAX_ROWS {
                return bad_size(format!("a product of at most {}", Self::MAX_ROWS));
            }
        }
        Ok(Self { axes: axes.into(), degree })
    }

    /// The dimensions, fastest first.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The number of coordinates of a point, D.
    pub fn dims(&self) -> usize {
        self.axes.len()
    }

    /// The polynomial degree.
    pub fn degree(&self) -> usize {
        self.degree
    }

    /// The number of knots in each dimension.
    pub fn kernel_size(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.knots).collect()
    }

    /// Whether each dimension is open.
    pub fn open(&self) -> Vec<bool> {
        self.axes.iter().map(|axis| axis.open).collect()
    }

    /// The number of weight rows, K: the product of the kernel sizes.
    pub fn rows(&self) -> usize {
        self.axes.iter().map(|axis| axis.knots).product()
    }

    /// The number of weight rows that one point touches, S = (degree + 1)^D.
    pub fn support(&self) -> usize {
        (self.degree + 1).pow(self.dims() as u32)
    }

    /// For each knot that a cell touches, its basis value as coefficients of 1, f, f² and f³.
    pub fn pieces(&self) -> &'static [[f64; 4]] {
        PIECES[self.degree - 1]
    }
}

/// A spline as it is stored; reading one back runs the checks of [`Spline::new`].
#[derive(Serialize, Deserialize)]
struct Definition {
    kernel_size: Vec<usize>,
    open: Vec<bool>,
    degree: usize,
}

impl From<Spline> for Definition {
    fn from(spline: Spline) -> Self {
        Self { kernel_size: spline.kernel_size(), open: spline.open(), degree: spline.degree }
    }
}

impl TryFrom<Definition> for Spline {
    type Error = Error;

    fn try_from(stored: Definition) -> Result<Self, Error> {
        Self::new(&stored.kernel_size, &stored.open, stored.degree)
    }
}
