//! `out[e] = Σ basis[e, s] · x[e] · weight[index[e, s]]`, and its gradients.
//!
//! This is a sparse layer in which every edge is both an owner and that owner's only other.

mod direct;

use std::ops::Range;

use burn_spline_core::plan::{LANES, Plan, Stage, TermSource};
use num_traits::AsPrimitive;

use crate::basis::column;
use crate::matrix::{Matrix, Padded};
use crate::sparse::{Flow, Gather, Gathered, Pass, Weights};
use crate::{Index, Isa, Real};

/// Up to this many vectors in a weight row, the terms are not sorted.
const DIRECT_VECTORS: usize = 32;

/// The arguments. Every index is a row of `weight`.
pub struct Weighting<'a, T, I> {
    /// `[E, inputs]`.
    pub x: &'a [T],
    /// `[K, inputs, outputs]`.
    pub weight: &'a [T],
    /// `[E, S]`.
    pub basis: &'a [T],
    /// `[E, S]`.
    pub index: &'a [I],
    /// E.
    pub edges: usize,
    /// Inputs and outputs.
    pub channels: [usize; 2],
}

impl<T: Real, I: Index> Weighting<'_, T, I> {
    /// The result, `[E, outputs]`.
    pub fn forward(&self) -> Vec<T> {
        let isa = Isa::current();
        if self.is_empty() {
            return vec![T::zero(); self.edges * self.channels[1]];
        }
        if self.row_vectors(isa) <= DIRECT_VECTORS {
            return self.forward_direct(isa);
        }
        let plan = Plan::new(self, false);
        let x = Padded::to_gather(isa, self.x, self.channels[0], self.basis.len());
        let job = Gather {
            flow: Flow::Forward,
            others: x.matrix(),
            product: true,
            bias: None,
            owners: None,
        };
        self.pass(isa, &plan).gather(job).product
    }

    /// The gradients of `x`, `weight` and `basis`, as far as they are `wanted`.
    pub fn backward(&self, grad: &[T], wanted: [bool; 3]) -> [Option<Vec<T>>; 3] {
        let isa = Isa::current();
        if self.is_empty() {
            let inputs = [self.x, self.weight, self.basis];
            return std::array::from_fn(|i| wanted[i].then(|| vec![T::zero(); inputs[i].len()]));
        }
        let grad = Padded::new(isa, grad, self.channels[1], self.basis.len());
        // The gradient of the weights stores to every row that it reads, which doubles the cost.
        let mut gradients = match 2 * self.row_vectors(isa) <= DIRECT_VECTORS {
            true => self.backward_direct(isa, grad.matrix(), wanted),
            false => self.backward_sorted(isa, grad.matrix(), wanted),
        };
        std::array::from_fn(|i| wanted[i].then(|| std::mem::take(&mut gradients[i])))
    }

    fn backward_sorted(
        &self,
        isa: Isa,
        grad: Matrix<'_, T>,
        [want_x, want_weight, want_basis]: [bool; 3],
    ) -> [Vec<T>; 3] {
        let (plan, x) = (Plan::new(self, want_basis), Matrix::dense(self.x, self.channels[0]));
        let (pass, owners) = (self.pass(isa, &plan), want_weight.then_some(x));
        let Gathered { product, weight_gradient } = pass.gather(Gather {
            flow: Flow::Backward,
            others: grad,
            product: want_x,
            bias: None,
            owners,
        });
        [product, weight_gradient, if want_basis { pass.dots(x, grad) } else { Vec::new() }]
    }

    /// Whether some size is 0, so that all sums are.
    fn is_empty(&self) -> bool {
        self.basis.is_empty() || self.weight.is_empty()
    }

    fn row_vectors(&self, isa: Isa) -> usize {
        self.channels[0] * self.channels[1].div_ceil(isa.lanes::<T>())
    }

    fn pass<'a>(&'a self, isa: Isa, plan: &'a Plan<T>) -> Pass<'a, T> {
        Pass {
            isa,
            plan,
            weights: Weights { rows: self.weight, root: None, shape: self.channels },
            items: 1,
        }
    }
}

impl<T: Real, I: Index> TermSource<T> for Weighting<'_, T, I> {
    fn owners(&self) -> usize {
        self.edges
    }

    fn rows(&self) -> usize {
        self.weight.len() / (self.channels[0] * self.channels[1])
    }

    fn support(&self) -> usize {
        self.basis.len() / self.owners()
    }

    fn edges_before(&self, owner: usize) -> usize {
        owner
    }

    fn root(&self, _: usize) -> Option<u32> {
        None
    }

    fn stage(&self, edges: Range<usize>, stage: &mut Stage<T>) {
        stage.owners.iter_mut().zip(0..).for_each(|(owner, place)| *owner = place);
        stage.others.iter_mut().zip(edges.start as u32..).for_each(|(other, edge)| *other = edge);
        let support = self.support();
        let terms = edges.start * support..edges.end * support;
        let groups = self.basis[terms.clone()]
            .chunks(LANES * support)
            .zip(self.index[terms].chunks(LANES * support));
        let lines = stage.coefficients.chunks_mut(support).zip(stage.rows.chunks_mut(support));
        for ((basis, index), (coefficients, rows)) in groups.zip(lines) {
            for s in 0..support {
                coefficients[s] = column(basis, support, s);
                rows[s] = column(index, support, s).map(AsPrimitive::<u32>::as_);
            }
        }
    }
}
