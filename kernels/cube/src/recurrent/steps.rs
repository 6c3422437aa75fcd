//! The time loop of one direction: all in one cube for each sequence if the layer is small
//! (`resident`), and otherwise a launch for each step (`step`).

use burn_spline_core::recurrent::{Cell, Walk};

use crate::dense::gather;
use crate::{Gpu, Matrix};

/// The most units whose weights stay in one processor's registers and cache.
const SMALL_LAYER: usize = 128;

pub(super) struct Steps<'a> {
    pub gpu: &'a Gpu,
    pub cell: Cell,
    pub projected: bool,
    pub walk: &'a Walk,
    /// The walk's `starts`, the last one twice.
    pub starts: &'a Matrix,
    pub records: &'a Matrix,
    /// A row for each rank.
    pub carries: &'a Matrix,
}

impl Steps<'_> {
    /// Takes all steps of a layer without a projection.
    pub fn forward_through(&self, weights: &Matrix, bias: Option<&Matrix>, states: &Matrix) {
        if self.hidden() <= SMALL_LAYER {
            return self.forward_resident(weights, bias, states);
        }
        (0..self.walk.steps()).for_each(|step| self.forward(step, weights, bias, states));
    }

    /// Takes them back. `outputs` is the gradient of each token's output, from all but the next step.
    pub fn backward_through(&self, weights: &Matrix, outputs: &Matrix) {
        if self.hidden() <= SMALL_LAYER {
            let transposed = self.gpu.matrix(weights.width, weights.rows, weights.elem);
            gather(self.gpu, &weights.view().transposed(), &transposed.view(), false);
            return self.backward_resident(&transposed, outputs);
        }
        (0..self.walk.steps()).rev().for_each(|step| self.backward(step, weights, outputs));
    }

    pub(super) fn hidden(&self) -> usize {
        self.carries.width
    }

    /// Whether the arithmetic is in `f64`.
    pub(super) fn is_wide(&self) -> bool {
        self.carries.elem.size() == 8
    }
}
