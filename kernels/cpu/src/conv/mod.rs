//! The fused SplineConv layer:
//! `out[t] = bias + x[t]·root + aggregate over edges (s, t) of Σ basis · x[s]·weight[row]`.

mod graph;
mod max;

use burn_spline_core::plan::Plan;
use burn_spline_core::{Aggregation, Spline, parallel};

pub use graph::Graph;

use self::graph::End;
use crate::matrix::{Matrix, Padded, pick_rows, rows_per_task, stream_cycles};
use crate::memory::write_once;
use crate::sparse::{Cost, Flow, Gather, Gathered, Pass, Reach, Weights};
use crate::{Index, Isa, Real, basis};

/// A layer and its input. There is at least one input and one output channel.
pub struct Conv<'a, T, I> {
    /// The instruction set to use.
    pub isa: Isa,
    /// The graph.
    pub graph: Graph<'a, T, I>,
    /// The kernel's shape.
    pub spline: &'a Spline,
    /// How a target combines its edges.
    pub aggregation: Aggregation,
    /// The number of sets of features.
    pub items: usize,
    /// `[items, sources, inputs]`.
    pub x: &'a [T],
    /// `[K, inputs, outputs]`.
    pub weight: &'a [T],
    /// `[inputs, outputs]`; only where sources and targets are the same nodes.
    pub root: Option<&'a [T]>,
    /// Inputs and outputs.
    pub channels: [usize; 2],
}

impl<T: Real, I: Index> Conv<'_, T, I> {
    /// The output, `[items, targets, outputs]`, and for each of its elements the winning message
    /// if the aggregation is a maximum.
    pub fn forward(&self, bias: Option<&[T]>) -> (Vec<T>, Vec<i32>) {
        let [inputs, outputs] = self.channels;
        if self.is_empty() {
            let row = bias.map_or_else(|| vec![T::zero(); outputs], <[T]>::to_vec);
            let out = row.repeat(self.items * self.graph.nodes[1]);
            let winners = if self.aggregation == Aggregation::Max { out.len() } else { 0 };
            return (out, vec![crate::segments::NO_WINNER; winners]);
        }
        if self.aggregation == Aggregation::Max {
            return self.forward_max(bias);
        }
        let out = if self.transforms_first() {
            let reach = Reach::Shared(self.graph.nodes[1]);
            let sums = self.pass(&self.plan(End::Source, false)).scatter(
                Matrix::dense(self.x, inputs),
                reach,
                bias,
            );
            let (sums, len) = (sums.matrix(), self.items * self.graph.nodes[1] * outputs);
            write_once(len, |out| {
                let tasks = out.into_rows(outputs, rows_per_task(outputs));
                parallel::for_each(stream_cycles(len), tasks, |(rows, mut out)| {
                    sums.rows(rows).write_to(&mut out)
                });
            })
        } else {
            let x = Padded::to_gather(self.isa, self.x, inputs, self.reads());
            let job = Gather {
                flow: Flow::Forward,
                others: x.matrix(),
                product: true,
                bias,
                owners: None,
            };
            self.pass(&self.plan(End::Target, false)).gather(job).product
        };
        (out, Vec::new())
    }

    /// The gradients of `x`, `pseudo`, `weight`, `root` and `bias`, as far as they are `wanted`.
    pub fn backward(&self, grad: &[T], winners: &[i32], wanted: [bool; 5]) -> [Option<Vec<T>>; 5] {
        let [want_x, want_pseudo, want_weight, want_root, want_bias] = wanted;
        let (isa, [inputs, outputs]) = (self.isa, self.channels);
        let (x, grad) =
            (Matrix::dense(self.x, inputs), Padded::new(isa, grad, outputs, self.reads()));
        let (grad, want_weights) = (grad.matrix(), want_weight || want_root);
        let grad_bias = want_bias.then(|| grad.column_sums(isa));
        if self.is_empty() {
            let zeros = |wanted: bool, like: &[T]| wanted.then(|| vec![T::zero(); like.len()]);
            let grad_root = self.root.and_then(|root| zeros(want_root, root));
            return [
                zeros(want_x, self.x),
                zeros(want_pseudo, self.graph.pseudo),
                zeros(want_weight, self.weight),
                grad_root,
                grad_bias,
            ];
        }

        let routed =
            (self.aggregation == Aggregation::Max).then(|| self.route_to_winners(grad, winners));
        let others = routed.as_ref().map_or(grad, |routed| Matrix { data: routed, ..grad });
        let mut grad_pseudo = None;
        let by_source = want_x || want_pseudo || routed.is_some() || self.transforms_first();
        let Gathered { product, mut weight_gradient } = if by_source {
            let plan = self.plan(End::Source, want_pseudo);
            grad_pseudo =
                want_pseudo.then(|| self.pseudo_gradient(self.pass(&plan).dots(x, others)));
            let owners = want_weights.then_some(x);
            self.pass(&plan).gather(Gather {
                flow: Flow::Backward,
                others,
                product: want_x,
                bias: None,
                owners,
            })
        } else {
            // A first layer can do with the plan of its forward pass.
            let (x, owners) = (
                Padded::to_gather(self.isa, self.x, inputs, self.reads()),
                want_weights.then_some(grad),
            );
            let job = Gather {
                flow: Flow::Forward,
                others: x.matrix(),
                product: false,
                bias: None,
                owners,
            };
            self.pass(&self.plan(End::Target, false)).gather(job)
        };
        let grad_root = want_root.then(|| weight_gradient[self.weight.len()..].to_vec());
        weight_gradient.truncate(self.weight.len());
        [
            want_x.then_some(product),
            grad_pseudo,
            want_weight.then_some(weight_gradient),
            grad_root,
            grad_bias,
        ]
    }

    /// The gradient of `pseudo`, from that of the coefficients in the order of their sources.
    fn pseudo_gradient(&self, by_source: Vec<T>) -> Vec<T> {
        let (dims, Graph { pseudo, .. }) = (self.spline.dims(), self.graph);
        let points = pick_rows(pseudo, dims, &self.graph.by(End::Source).edges);
        let slopes = basis::backward(self.spline, &points, &by_source);
        let mut gradient = pick_rows(&slopes, dims, &self.graph.places_by_source());
        if self.aggregation == Aggregation::Mean {
            let (factors, rows) = (self.graph.mean_factors(), rows_per_task(dims));
            let tasks = gradient.chunks_mut(rows * dims).zip(self.graph.targets().chunks(rows));
            parallel::for_each(2 * pseudo.len(), tasks, |(gradient, targets)| {
                for (slopes, target) in gradient.chunks_exact_mut(dims).zip(targets) {
                    slopes.iter_mut().for_each(|slope| *slope *= factors[target.get()]);
                }
            });
        }
        gradient
    }

    /// Whether multiplying before summing is cheaper. Both ways take about as many products, but
    /// the terms then move outputs rather than inputs, to rows that threads cannot share.
    fn transforms_first(&self) -> bool {
        let per_term = |width| Cost::new::<T>(self.isa, self.channels, 0, width).of(0, 1);
        2 * per_term(self.channels[1]) < per_term(self.channels[0])
    }

    /// Whether there are no features, or no targets to send them to.
    fn is_empty(&self) -> bool {
        self.x.is_empty() || self.graph.nodes[1] == 0
    }

    /// How many rows of features a pass fetches.
    fn reads(&self) -> usize {
        self.items * self.graph.edges() * self.spline.support()
    }

    fn pass<'p>(&'p self, plan: &'p Plan<T>) -> Pass<'p, T> {
        let weights = Weights { rows: self.weight, root: self.root, shape: self.channels };
        Pass { isa: self.isa, plan, weights, items: self.items }
    }
}
