//! The fused SplineConv layer:
//! `out[t] = bias + x[t]·root + aggregate over edges (s, t) of Σ basis · x[s]·weight[row]`.

use std::sync::Arc;

use burn_spline_core::{Aggregation, GraphCache, Spline};

use crate::dense::column_sums;
use crate::device::{INDEX, accumulator};
use crate::plan::{Adjacency, Listing, SOURCE, TARGET, Terms};
use crate::segments::Reduction;
use crate::sparse::by_node::Spreads;
use crate::sparse::{Features, Pass, Stencil};
use crate::{Gpu, Matrix, basis};

/// The orders that a graph's terms are listed in.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Node(usize),
    Cell,
    Row,
}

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
        let pass = self.pass(Features { rows: self.x.clone(), winners: None }, false);
        match self.spreads(&pass, TARGET) {
            Some(spreads) => (spreads.product(bias), None),
            None => self.through_messages(&pass, TARGET, bias),
        }
    }

    /// The gradients of `x`, `pseudo`, `weight`, `root` and the bias, as far as they are `wanted`.
    /// Those of the weights are in the type of sums.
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
        let (edges, inputs) = (self.index.width, Features { rows: self.x.clone(), winners: None });
        let pass = self.pass(Features { rows: grad.clone(), winners: winners.cloned() }, true);
        let spreads =
            (want_x || want_weight || want_root).then(|| self.spreads(&pass, SOURCE)).flatten();

        let of_x = want_x.then(|| match &spreads {
            Some(spreads) => spreads.product(None),
            None => self.through_messages(&pass, SOURCE, None).0,
        });
        let [of_weight, of_root] = match &spreads {
            _ if !(want_weight || want_root) => [None, None],
            Some(spreads) => spreads.weight_gradient(&inputs).map(Some),
            None => pass.weight_gradient(&self.listing(Order::Row), edges, &inputs).map(Some),
        };
        let of_pseudo = want_pseudo.then(|| {
            let (forward, listing) = (self.pass(inputs, false), self.listing(Order::Cell));
            let of_basis =
                forward.coefficient_gradient(&listing, edges, &pass.features, self.mean().as_ref());
            basis::backward(self.gpu, self.spline, &self.pseudo, &of_basis)
        });
        [
            of_x,
            of_pseudo,
            of_weight.filter(|_| want_weight),
            of_root.filter(|_| want_root),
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

    fn pass(&self, features: Features, backward: bool) -> Pass {
        Pass {
            gpu: self.gpu.clone(),
            stencil: Stencil::of(self.spline),
            weight: self.weight.clone(),
            root: self.root.clone(),
            inputs: self.x.width,
            items: self.items,
            features,
            backward,
        }
    }

    /// The pass by the nodes at `end`, if that suits it. A maximum needs each edge's message.
    fn spreads(&self, pass: &Pass, end: usize) -> Option<Spreads> {
        (self.aggregation != Aggregation::Max && pass.suits_nodes()).then(|| {
            Spreads::new(pass.clone(), &self.listing(Order::Node(end)), &self.adjacency()[end])
        })
    }

    /// The pass by edge, combined for the nodes at `end`; and a maximum's winners.
    fn through_messages(
        &self,
        pass: &Pass,
        end: usize,
        bias: Option<&Matrix>,
    ) -> (Matrix, Option<Matrix>) {
        let (items, members) = (self.items, &self.adjacency()[end]);
        let out = self.gpu.matrix(items * self.nodes[end], pass.width(), self.x.elem);
        let rows = &pass.messages(&self.listing(Order::Cell), self.index.width, Some(&out));
        // A mean is already in the coefficients.
        let max = self.aggregation == Aggregation::Max && !pass.backward;
        let aggregation = if max { Aggregation::Max } else { Aggregation::Sum };
        let winners = Reduction { rows, members, items, aggregation }.launch(
            self.gpu,
            &out,
            self.root.is_some(),
            bias,
        );
        (out, winners)
    }

    fn listing(&self, order: Order) -> Arc<Listing> {
        let (gpu, sums) = (self.gpu, accumulator(self.x.elem));
        let key = (self.spline.clone(), self.aggregation == Aggregation::Mean, sums);
        self.cache.plans.get_or_make((key.clone(), order), || {
            let terms = self.cache.plans.get_or_make(key, || {
                let [basis, index] = basis::forward(gpu, self.spline, &self.pseudo, [sums, INDEX]);
                let graph = Some((self.index.clone(), self.nodes));
                Terms { basis, index, rows: self.spline.rows(), graph, mean: self.mean() }
            });
            match order {
                Order::Node(end) => terms.by_node(gpu, &self.adjacency()[end]),
                Order::Cell => terms.by_cell(gpu),
                Order::Row => terms.by_row(gpu),
            }
        })
    }

    /// For a mean, the offsets by target.
    fn mean(&self) -> Option<Matrix> {
        (self.aggregation == Aggregation::Mean).then(|| self.adjacency()[TARGET].offsets.clone())
    }

    fn adjacency(&self) -> Arc<[Adjacency; 2]> {
        self.cache.topology.get_or_make((), || Adjacency::both(self.gpu, &self.index, self.nodes))
    }
}
