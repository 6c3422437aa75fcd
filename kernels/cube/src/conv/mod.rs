//! The fused SplineConv layer:
//! `out[t] = bias + x[t]·root + aggregate over edges (s, t) of Σ basis · x[s]·weight[row]`.

use std::sync::Arc;

use burn_spline_core::{Aggregation, GraphCache, Spline};

use crate::dense::column_sums;
use crate::device::{U32, accumulator};
use crate::plan::{Adjacency, Owners, Plan, TermSource, keys};
use crate::segments::max;
use crate::sparse::Pass;
use crate::{Gpu, Matrix, basis};

const SOURCE: usize = 0;
const TARGET: usize = 1;

/// A layer, its graph and its input.
pub struct Conv<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// The sources above the targets, `[2, E]`, known to be in range.
    pub index: Matrix,
    /// `[E, D]`.
    pub pseudo: Matrix,
    /// The numbers of sources and targets.
    pub nodes: [usize; 2],
    /// Where what is derived from the graph is kept between calls.
    pub cache: &'a GraphCache,
    /// The kernel's shape.
    pub spline: &'a Spline,
    /// How a target combines its edges.
    pub aggregation: Aggregation,
    /// The number of sets of features.
    pub items: usize,
    /// `[items · sources, inputs]`.
    pub x: Matrix,
    /// `[K · inputs, outputs]`.
    pub weight: Matrix,
    /// `[inputs, outputs]`; only where sources and targets are the same nodes.
    pub root: Option<Matrix>,
}

impl Conv<'_> {
    /// The output, `[items · targets, outputs]`, and under a maximum each element's winning edge.
    pub fn forward(&self, bias: Option<&Matrix>) -> (Matrix, Option<Matrix>) {
        self.assert_shapes();
        bias.inspect(|bias| bias.assert_is([1, self.weight.width], self.x.elem));
        if self.aggregation != Aggregation::Max {
            return (self.pass(Some(TARGET), &self.x, None).forward(bias), None);
        }
        let messages = self.pass(None, &self.x, None).forward(None);
        let (out, winners) = max::reduce(
            self.gpu,
            &messages,
            &self.by(TARGET),
            self.items,
            self.root.is_some(),
            bias,
        );
        (out, Some(winners))
    }

    /// The gradients of `x`, `pseudo`, `weight`, `root` and the bias, as far as they are `wanted`.
    pub fn backward(
        &self,
        grad: &Matrix,
        winners: Option<&Matrix>,
        wanted: [bool; 5],
    ) -> [Option<Matrix>; 5] {
        let [want_x, want_pseudo, want_weight, want_root, want_bias] = wanted;
        self.assert_shapes();
        grad.assert_is([self.items * self.nodes[TARGET], self.weight.width], self.x.elem);
        winners.inspect(|winners| winners.assert_is([grad.rows, grad.width], winners.elem));
        let pass = || self.pass(Some(SOURCE), grad, winners);
        let grad_pseudo = want_pseudo.then(|| {
            let mean = (self.aggregation == Aggregation::Mean).then(|| self.by(TARGET));
            let grad_basis = pass()
                .coefficient_gradient(&self.x, mean.as_ref().map(|by_target| &by_target.offsets));
            basis::backward(self.gpu, self.spline, &self.pseudo, &grad_basis)
        });
        let [grad_weight, grad_root] = if want_weight || want_root {
            pass().weight_gradient(&self.x).map(Some)
        } else {
            [None, None]
        };
        [
            want_x.then(|| pass().input_gradient()),
            grad_pseudo,
            grad_weight.filter(|_| want_weight),
            grad_root.filter(|_| want_root),
            want_bias.then(|| column_sums(self.gpu, grad)),
        ]
    }

    fn assert_shapes(&self) {
        let (Self { x, index, pseudo, weight, nodes, .. }, edges) = (self, self.index.width);
        index.assert_is([2, edges], index.elem);
        pseudo.assert_is([edges, self.spline.dims()], pseudo.elem);
        x.assert_is([self.items * nodes[SOURCE], x.width], x.elem);
        weight.assert_is([self.spline.rows() * x.width, weight.width], x.elem);
        self.root.iter().for_each(|root| root.assert_is([x.width, weight.width], x.elem));
        assert!(edges == 0 || !nodes.contains(&0), "edges need nodes");
        assert!(
            self.root.is_none() || nodes[SOURCE] == nodes[TARGET],
            "a root weight needs one set of nodes"
        );
        assert_eq!(
            *self.cache.topology.get_or_make((), || (edges, *nodes)),
            (edges, *nodes),
            "the cache is another graph's"
        );
    }

    /// A pass in which `end` owns the terms, or with `None` the edges, for their messages.
    fn pass(&self, end: Option<usize>, others: &Matrix, winners: Option<&Matrix>) -> Pass {
        Pass {
            gpu: self.gpu.clone(),
            plan: Plan::clone(&self.plan(end)),
            weight: self.weight.clone(),
            root: self.root.clone(),
            inputs: self.x.width,
            items: self.items,
            others: others.clone(),
            winners: winners.cloned(),
        }
    }

    fn plan(&self, end: Option<usize>) -> Arc<Plan> {
        let (gpu, mean, sums) =
            (self.gpu, self.aggregation == Aggregation::Mean, accumulator(self.x.elem));
        self.cache.plans.get_or_make((self.spline.clone(), mean, end, sums), || {
            let ([basis, index], rows) =
                (&basis::forward(gpu, self.spline, &self.pseudo, [sums, U32]), self.spline.rows());
            let owners = end.map_or_else(
                || Owners::edges_by_cell(gpu, index, rows),
                |end| Owners::Nodes(Adjacency::clone(&self.by(end))),
            );
            let others = self.ends(if end == Some(SOURCE) { TARGET } else { SOURCE });
            let degrees = mean.then(|| (self.ends(TARGET), self.by(TARGET)));
            let mean =
                degrees.as_ref().map(|(targets, by_target)| [targets.as_ref(), &by_target.offsets]);
            let roots =
                if self.nodes[SOURCE] == self.nodes[TARGET] { self.nodes[SOURCE] } else { 0 };
            Plan::new(
                gpu,
                TermSource { owners, basis, index, rows, others: Some(&others), mean, roots },
            )
        })
    }

    fn ends(&self, end: usize) -> Arc<Matrix> {
        let index = &self.index;
        self.cache.topology.get_or_make(end, || {
            keys(self.gpu, index, [end * index.pitch, 1], index.width, self.nodes[end])
        })
    }

    fn by(&self, end: usize) -> Arc<Adjacency> {
        self.cache
            .topology
            .get_or_make(end, || Adjacency::new(self.gpu, &self.ends(end), self.nodes[end]))
    }
}
