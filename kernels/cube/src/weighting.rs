//! `out[e] = Σ basis[e, s] · x[e] · weight[index[e, s]]`, and its gradients.
//!
//! The index may be anything, so no two columns can be assumed to go together: each is sorted by
//! row and multiplied in turn. Every edge is its own source and target.

use std::sync::Arc;

use burn_spline_core::Cache;

use crate::dense::{converted, zeros};
use crate::device::accumulator;
use crate::plan::{Listing, Terms};
use crate::sparse::{Features, Pass, Stencil};
use crate::{Gpu, Matrix};

/// The arguments. An index outside the weights makes its edge's result NaN.
pub struct Weighting<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// `[E, inputs]`.
    pub x: Matrix,
    /// `[K · inputs, outputs]`.
    pub weight: Matrix,
    /// K.
    pub rows: usize,
    /// `[E, S]`.
    pub basis: Matrix,
    /// `[E, S]`.
    pub index: Matrix,
    /// Keeps the forward pass's plan for the backward pass.
    pub cache: &'a Cache,
}

impl Weighting<'_> {
    /// The result, `[E, outputs]`.
    pub fn forward(&self) -> Matrix {
        converted(self.gpu, self.messages(&self.pass(&self.x, false)), self.x.elem)
    }

    /// The gradients of `x`, `weight` and `basis` in the type of sums, as far as they are `wanted`.
    pub fn backward(
        &self,
        grad: &Matrix,
        [want_x, want_weight, want_basis]: [bool; 3],
    ) -> [Option<Matrix>; 3] {
        grad.assert_is([self.x.rows, self.weight.width], self.x.elem);
        let (gpu, edges, forward, backward) =
            (self.gpu, self.x.rows, self.pass(&self.x, false), self.pass(grad, true));
        let of_weight = || match self.is_empty() {
            true => self.zeros(self.weight.rows, self.weight.width),
            false => {
                let [of_weight, _] =
                    backward.weight_gradient(&self.terms().by_row(gpu), edges, &forward.features);
                of_weight
            }
        };
        let of_basis = || match self.is_empty() {
            true => self.zeros(edges, self.basis.width),
            false => {
                forward.coefficient_gradient(&self.by_column(), edges, &backward.features, None)
            }
        };
        [
            want_x.then(|| self.messages(&backward)),
            want_weight.then(of_weight),
            want_basis.then(of_basis),
        ]
    }

    fn messages(&self, pass: &Pass) -> Matrix {
        match self.is_empty() {
            true => self.zeros(self.x.rows, pass.width()),
            false => pass.messages(&self.by_column(), self.x.rows, None),
        }
    }

    fn is_empty(&self) -> bool {
        [self.x.rows, self.x.width, self.weight.width, self.basis.width].contains(&0)
    }

    fn zeros(&self, rows: usize, width: usize) -> Matrix {
        zeros(self.gpu, rows, width, accumulator(self.x.elem))
    }

    fn pass(&self, features: &Matrix, backward: bool) -> Pass {
        let (Self { gpu, x, weight, rows, basis, index, .. }, shape) =
            (self, [self.x.rows, self.basis.width]);
        basis.assert_is(shape, x.elem);
        index.assert_is(shape, index.elem);
        weight.assert_is([rows * x.width, weight.width], x.elem);
        assert!(*rows > 0 || shape.contains(&0), "terms need weight rows");
        Pass {
            gpu: Gpu::clone(gpu),
            stencil: Stencil::single(*rows),
            weight: weight.clone(),
            root: None,
            inputs: x.width,
            items: 1,
            features: Features { rows: features.clone(), winners: None },
            backward,
        }
    }

    fn by_column(&self) -> Arc<Listing> {
        let Self { gpu, rows, basis, .. } = self;
        self.cache.get_or_make((basis.rows, basis.width, *rows, basis.elem), || {
            self.terms().by_column(gpu)
        })
    }

    fn terms(&self) -> Terms {
        let (basis, index) = (self.basis.clone(), self.index.clone());
        Terms { basis, index, rows: self.rows, graph: None, mean: None }
    }
}
