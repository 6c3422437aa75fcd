//! Which weight rows a cell touches.

use burn_spline_core::{Axis, Spline};
use cubecl::prelude::*;

/// The rows of a link's terms, as they follow from its cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stencil {
    /// Without a spline a link has one term, and its cell is that term's row.
    spline: Option<Spline>,
    /// K.
    pub rows: usize,
}

impl Stencil {
    pub fn of(spline: &Spline) -> Self {
        Self { spline: Some(spline.clone()), rows: spline.rows() }
    }

    pub fn single(rows: usize) -> Self {
        Self { spline: None, rows }
    }

    pub fn support(&self) -> usize {
        self.spline.as_ref().map_or(1, Spline::support)
    }

    /// Whether a link's terms all have different rows.
    pub(super) fn is_distinct(&self) -> bool {
        self.axes().iter().all(|axis| axis.knots >= self.order())
    }

    fn axes(&self) -> &[Axis] {
        self.spline.as_ref().map_or(&[], Spline::axes)
    }

    fn order(&self) -> usize {
        self.spline.as_ref().map_or(1, |spline| spline.degree() + 1)
    }
}

#[cube]
pub(super) fn row_of(cell: usize, term: usize, #[comptime] stencil: Stencil) -> usize {
    let (mut row, mut digits, order) = (cell, term, comptime![stencil.order()]);
    #[unroll]
    for d in 0..comptime![stencil.axes().len()] {
        let axis = comptime![stencil.axes()[d]];
        let (knots, stride) = (comptime![axis.knots], comptime![axis.stride]);
        row += digits % order * stride;
        if comptime![!axis.open || axis.cells == 0] {
            row -= (cell / stride % knots + digits % order) / knots * knots * stride;
        }
        digits /= order;
    }
    row
}
