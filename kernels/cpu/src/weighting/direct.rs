//! Weight rows of a few vectors, for which sorting the terms would cost more than it saves: each
//! edge reads its rows where they lie.

use std::ops::Range;

use burn_spline_core::parallel;
use fearless_simd::{dispatch, prelude::*};

use super::Weighting;
use crate::matrix::{Matrix, Padded, unpad};
use crate::memory::{Scratch, write_once};
use crate::simd::{Picker, Vector, add_scaled, add_to, dot, for_each_panel, load, store, zeros};
use crate::sparse::{summed_tasks, write_summed};
use crate::{Index, Isa, Real};

const EDGES_PER_STEP: usize = 256;

/// The gradients of some edges; those not wanted are empty.
struct Gradients<'a, T> {
    x: &'a mut [T],
    /// With the stride of the padded weights.
    weight: &'a mut [T],
    basis: &'a mut [T],
}

impl<T: Real, I: Index> Weighting<'_, T, I> {
    pub(super) fn forward_direct(&self, isa: Isa) -> Vec<T> {
        let (outputs, weight) = (self.channels[1], self.padded_weight(isa));
        let (weight, stride) = (weight.matrix(), isa.padded::<T>(outputs));
        write_once(self.edges * outputs, |out| {
            let (tasks, space) =
                (out.into_rows(outputs, EDGES_PER_STEP), || Scratch::new(EDGES_PER_STEP * stride));
            parallel::for_each_with(
                self.direct_cycles(isa),
                tasks,
                space,
                |sums, (edges, mut out)| {
                    let sums = &mut sums[..edges.len() * stride];
                    dispatch!(isa.0, simd => forward(simd, self.part(edges), weight, sums));
                    Matrix { data: sums, width: outputs, stride }.write_to(&mut out);
                },
            );
        })
    }

    pub(super) fn backward_direct(
        &self,
        isa: Isa,
        grad: Matrix<'_, T>,
        wanted: [bool; 3],
    ) -> [Vec<T>; 3] {
        let ([inputs, outputs], weight) = (self.channels, self.padded_weight(isa));
        let (weight, edges, cycles) = (weight.matrix(), self.edges, 2 * self.direct_cycles(isa));
        let sizes = [inputs, weight.data.len(), self.basis.len() / edges];
        let [x_width, weight_len, basis_width] =
            std::array::from_fn(|i| if wanted[i] { sizes[i] } else { 0 });
        let parts = summed_tasks(cycles, weight_len);
        let (mut grad_weight, mut grad_basis) = (Vec::new(), Vec::new());
        let grad_x = write_once(edges * x_width, |mut x| {
            grad_basis = write_once(edges * basis_width, |mut basis| {
                grad_weight = write_summed(isa, weight_len, parts, |weights| {
                    let tasks = weights.into_iter().enumerate().map(|(part, weight)| {
                        let edges = part * edges / parts..(part + 1) * edges / parts;
                        (
                            x.take(edges.len() * x_width),
                            weight,
                            basis.take(edges.len() * basis_width),
                            edges,
                        )
                    });
                    parallel::for_each(
                        cycles,
                        tasks,
                        |(mut x, mut weight_sum, mut basis, edges)| {
                            let (x, basis) = (
                                x.zeros(edges.len() * x_width),
                                basis.zeros(edges.len() * basis_width),
                            );
                            let (to, grad) = (
                                Gradients { x, weight: weight_sum.zeros(weight_len), basis },
                                grad.rows(edges.clone()),
                            );
                            dispatch!(isa.0, simd => backward(simd, self.part(edges), weight, grad, to));
                        },
                    );
                });
            });
        });
        [grad_x, unpad(grad_weight, outputs, weight.stride), grad_basis]
    }

    fn direct_cycles(&self, isa: Isa) -> usize {
        self.basis.len() * (2 + self.row_vectors(isa))
    }

    fn padded_weight(&self, isa: Isa) -> Padded<'_, T> {
        Padded::new(isa, self.weight, self.channels[1], self.basis.len() * self.channels[0])
    }

    fn part(&self, edges: Range<usize>) -> Self {
        let rows = |width: usize| edges.start * width..edges.end * width;
        let terms = rows(self.basis.len() / self.edges);
        Self {
            x: &self.x[rows(self.channels[0])],
            basis: &self.basis[terms.clone()],
            index: &self.index[terms],
            edges: edges.len(),
            ..*self
        }
    }

    /// Each edge's features, coefficients and rows.
    #[inline(always)]
    fn by_edge(&self) -> impl Iterator<Item = (&[T], (&[T], &[I]))> {
        let support = (self.basis.len() / self.edges.max(1)).max(1);
        self.x
            .chunks_exact(self.channels[0])
            .zip(self.basis.chunks_exact(support).zip(self.index.chunks_exact(support)))
    }
}

#[inline(always)]
fn forward<S: Simd, T: Real, I: Index>(
    simd: S,
    op: Weighting<'_, T, I>,
    weight: Matrix<'_, T>,
    out: &mut [T],
) {
    let inputs = op.channels[0];
    for_each_panel!(weight.width, Vector::<S, T>::LEN, 4, |column, N| {
        let weights = Picker::<S, T, N>::new(simd, &weight.data[column..], weight.stride);
        for ((x, (basis, index)), out) in op.by_edge().zip(out.chunks_exact_mut(weight.stride)) {
            let mut sums = zeros::<S, T, N>(simd);
            for (i, &x) in x.iter().enumerate() {
                add_scaled::<S, T, N>(
                    simd,
                    &mut sums,
                    x,
                    &blend(simd, weights, basis, index, [inputs, i]),
                );
            }
            store::<S, T, N>(sums, &mut out[column..]);
        }
    });
}

/// `Σ basis[s] · weight[index[s], i]`.
#[inline(always)]
fn blend<S: Simd, T: Real, I: Index, const N: usize>(
    simd: S,
    weights: Picker<'_, S, T, N>,
    basis: &[T],
    index: &[I],
    [inputs, i]: [usize; 2],
) -> [Vector<S, T>; N] {
    let mut sums = zeros::<S, T, N>(simd);
    for (&coefficient, row) in basis.iter().zip(index) {
        add_scaled::<S, T, N>(
            simd,
            &mut sums,
            coefficient,
            &weights.row((row.get() * inputs + i) as u32),
        );
    }
    sums
}

#[inline(always)]
fn backward<S: Simd, T: Real, I: Index>(
    simd: S,
    op: Weighting<'_, T, I>,
    weight: Matrix<'_, T>,
    grad: Matrix<'_, T>,
    to: Gradients<'_, T>,
) {
    let inputs = op.channels[0];
    for_each_panel!(weight.width, Vector::<S, T>::LEN, 4, |column, N| {
        let weights = Picker::<S, T, N>::new(simd, &weight.data[column..], weight.stride);
        for (edge, (x, (basis, index))) in op.by_edge().enumerate() {
            let grad = load::<S, T, N>(simd, &grad.data[edge * grad.stride + column..]);
            for (i, &x) in x.iter().enumerate() {
                if !to.x.is_empty() {
                    to.x[edge * inputs + i] +=
                        dot::<S, T, N>(blend(simd, weights, basis, index, [inputs, i]), grad);
                }
                if !to.weight.is_empty() {
                    for (&coefficient, row) in basis.iter().zip(index) {
                        let sum =
                            &mut to.weight[(row.get() * inputs + i) * weight.stride + column..];
                        add_to::<S, T, N>(simd, sum, coefficient * x, &grad);
                    }
                }
            }
            if !to.basis.is_empty() {
                for (sum, row) in to.basis[edge * basis.len()..].iter_mut().zip(index) {
                    let mut product = zeros::<S, T, N>(simd);
                    for (i, &x) in x.iter().enumerate() {
                        add_scaled::<S, T, N>(
                            simd,
                            &mut product,
                            x,
                            &weights.row((row.get() * inputs + i) as u32),
                        );
                    }
                    *sum += dot::<S, T, N>(product, grad);
                }
            }
        }
    });
}
