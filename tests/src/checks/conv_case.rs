//! One layer on one graph, to be run on any device.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{DType, Tensor, TensorData};
use burn_spline::{Aggregation, Edges, Spline, SplineConv, SplineConvConfig, plain};

use crate::support::*;

pub const AGGREGATIONS: [Aggregation; 3] = [Aggregation::Sum, Aggregation::Mean, Aggregation::Max];

#[derive(Clone)]
pub struct Case {
    pub spline: Spline,
    pub aggregation: Aggregation,
    /// Under PyG's names. Features may lack the batch axis; `lin.weight` and `bias` may be absent.
    pub tensors: Results,
    /// The tensors that no gradient is asked for.
    pub frozen: Vec<&'static str>,
}

/// How large a [`Case`] is.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub items: usize,
    pub nodes: [usize; 2],
    pub edges: usize,
    pub channels: [usize; 2],
}

impl Sizes {
    pub fn new(nodes: usize, edges: usize, channels: [usize; 2]) -> Self {
        Self { items: 1, nodes: [nodes; 2], edges, channels }
    }
}

impl Case {
    pub fn random(
        random: &mut Random,
        spline: Spline,
        aggregation: Aggregation,
        sizes: Sizes,
    ) -> Self {
        let Sizes { items, nodes: nodes @ [sources, targets], edges, channels: [inputs, outputs] } =
            sizes;
        let mut tensors = vec![
            ("edge_index", random.edge_index(edges, nodes)),
            ("pseudo", random.coordinates(edges, spline.dims())),
            ("x", random.values(&[items, sources, inputs])),
            ("weight", random.values(&[spline.rows(), inputs, outputs])),
            ("bias", random.values(&[outputs])),
            ("grad_out", random.values(&[items, targets, outputs])),
        ];
        tensors.extend(
            (sources == targets).then(|| ("lin.weight", random.values(&[outputs, inputs]))),
        );
        let tensors = tensors.into_iter().map(|(name, data)| (name.to_owned(), data)).collect();
        Self { spline, aggregation, tensors, frozen: Vec::new() }
    }

    /// A small case on a 3 × 4 kernel.
    pub fn small(aggregation: Aggregation, sizes: Sizes) -> Self {
        Self::random(
            &mut Random::new(0),
            Spline::new(&[3, 4], &[true, false], 1).unwrap(),
            aggregation,
            sizes,
        )
    }

    pub fn tensor<const D: usize>(&self, on: &On, name: &str) -> Tensor<D> {
        let data = self.tensors[name].clone();
        let shape: Vec<_> =
            std::iter::repeat_n(1, D - data.rank()).chain(data.shape().iter().copied()).collect();
        let (bytes, _, dtype) = data.into_parts();
        on.floats(TensorData::from_bytes(bytes, shape, dtype))
            .set_require_grad(!self.frozen.contains(&name))
    }

    pub fn layer(&self, on: &On) -> SplineConv {
        let [_, inputs, outputs] = self.tensors["weight"].shape().dims();
        let mut conv = SplineConvConfig::new(inputs, outputs, self.spline.clone())
            .with_aggregation(self.aggregation)
            .init(&on.device);
        let has = |name| self.tensors.contains_key(name);
        let root = || {
            on.floats(self.tensor::<2>(on, "lin.weight").transpose().into_data())
                .set_require_grad(!self.frozen.contains(&"lin.weight"))
        };
        conv.weight = conv.weight.map(|_| self.tensor(on, "weight"));
        conv.lin = has("lin.weight")
            .then(|| Linear { weight: Param::initialized(Default::default(), root()), bias: None });
        conv.bias =
            conv.bias.filter(|_| has("bias")).map(|bias| bias.map(|_| self.tensor(on, "bias")));
        conv
    }

    pub fn edges(&self, on: &On) -> Edges {
        let nodes = |name: &str| self.tensors[name].shape()[self.tensors[name].rank() - 2];
        Edges::bipartite(
            on.ints(self.tensors["edge_index"].clone()),
            self.tensor::<2>(on, "pseudo"),
            nodes("x"),
            nodes("grad_out"),
        )
        .unwrap()
    }

    /// The output and the gradients, through the layer.
    pub fn run(&self, on: &On) -> Results {
        self.run_with(on, |conv, x, x_target, edges| match x_target {
            Some(x_target) => conv.forward_bipartite(x, Some(x_target), edges),
            None => conv.forward(x, edges),
        })
    }

    /// The same through the plain version.
    pub fn run_plain(&self, on: &On) -> Results {
        self.run_with(on, |conv, x, _, edges| {
            let (root, bias) =
                (conv.lin.as_ref().map(|lin| lin.weight.val()), conv.bias.as_ref().map(Param::val));
            plain::spline_conv(
                x,
                edges,
                &self.spline,
                self.aggregation,
                conv.weight.val(),
                root,
                bias,
            )
        })
    }

    /// Compares every variant of the kernels with the plain version in f64.
    #[track_caller]
    pub fn compare(&self, on: &On, seed: u64) {
        let right = self.run_plain(&On::reference(DType::F64));
        on.each_variant(seed, |name| {
            assert_results(name, &self.run(on), &right, tolerance(on.dtype))
        });
    }

    fn run_with(
        &self,
        on: &On,
        forward: impl Fn(&SplineConv, Tensor<3>, Option<Tensor<3>>, &Edges) -> Tensor<3>,
    ) -> Results {
        let (conv, edges, x) = (self.layer(on), self.edges(on), self.tensor(on, "x"));
        let x_target = self.tensors.contains_key("x_target").then(|| self.tensor(on, "x_target"));
        let mut outcome = Outcome::new(
            forward(&conv, x.clone(), x_target.clone(), &edges),
            self.tensor(on, "grad_out").detach(),
        );
        outcome
            .gradient("x", &x)
            .gradient("pseudo", &edges.pseudo())
            .gradient("weight", &conv.weight.val());
        x_target.iter().for_each(|x_target| _ = outcome.gradient("x_target", x_target));
        conv.bias.iter().for_each(|bias| _ = outcome.gradient("bias", &bias.val()));
        conv.lin.iter().for_each(|lin| _ = outcome.gradient("lin.weight", &lin.weight.val()));

        // Back to the layouts of the inputs.
        let restore = |(name, data): (String, TensorData)| {
            let data = if name == "grad.lin.weight" {
                On::reference(DType::F64).floats::<2>(data).transpose().into_data()
            } else {
                data
            };
            let shape =
                self.tensors[name.strip_prefix("grad.").unwrap_or("grad_out")].shape().clone();
            assert!(data.shape().ends_with(&shape), "{name} has the shape {:?}", data.shape());
            let (bytes, _, dtype) = data.into_parts();
            (name, TensorData::from_bytes(bytes, shape, dtype))
        };
        outcome.results.into_iter().map(restore).collect()
    }
}
