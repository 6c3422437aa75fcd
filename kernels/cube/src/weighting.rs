//! `out[e] = Σ basis[e, s] · x[e] · weight[index[e, s]]`, and its gradients.
//!
//! This is a sparse layer in which every edge is both an owner and that owner's only other.

use burn_spline_core::Cache;

use crate::plan::{Owners, Plan, TermSource};
use crate::sparse::Pass;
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
        self.pass(&self.x).forward(None)
    }

    /// The gradients of `x`, `weight` and `basis`, as far as they are `wanted`. That of `basis` is
    /// in the type of the sums.
    pub fn backward(
        &self,
        grad: &Matrix,
        [want_x, want_weight, want_basis]: [bool; 3],
    ) -> [Option<Matrix>; 3] {
        grad.assert_is([self.x.rows, self.weight.width], self.x.elem);
        let pass = self.pass(grad);
        [
            want_x.then(|| pass.input_gradient()),
            want_weight.then(|| pass.weight_gradient(&self.x)).map(|[weight, _]| weight),
            want_basis.then(|| pass.coefficient_gradient(&self.x, None)),
        ]
    }

    fn pass(&self, others: &Matrix) -> Pass {
        let (Self { gpu, basis, index, .. }, rows) = (self, self.rows);
        let shape = [self.x.rows, basis.width];
        basis.assert_is(shape, self.x.elem);
        index.assert_is(shape, index.elem);
        self.weight.assert_is([rows * self.x.width, self.weight.width], self.x.elem);
        assert!(rows > 0 || shape.contains(&0), "terms need weight rows");
        let plan = self.cache.get_or_make((shape, rows, basis.elem), || {
            let owners = Owners::edges_by_cell(gpu, index, rows);
            Plan::new(
                gpu,
                TermSource { owners, basis, index, rows, others: None, mean: None, roots: 0 },
            )
        });
        Pass {
            gpu: self.gpu.clone(),
            plan: Plan::clone(&plan),
            weight: self.weight.clone(),
            root: None,
            inputs: self.x.width,
            items: 1,
            others: others.clone(),
            winners: None,
        }
    }
}
