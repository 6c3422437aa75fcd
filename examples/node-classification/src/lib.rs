//! SplineCNN's experiment on Cora: two SplineConv layers over the degree of each edge's target.

use anyhow::{Result, ensure};
use burn::module::Module;
use burn::nn::{Dropout, DropoutConfig};
use burn::optim::GradientsParams;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Int, Tensor};
use burn_spline::tensor::elu;
use burn_spline::tensor::{Nll, nll_loss};
use burn_spline::{Aggregation, Edges, Spline, SplineConv, SplineConvConfig};
use burn_spline_graph::read::Linqs;
use burn_spline_graph::{Links, Membership, Scale, device_edges, target_degree};
use graph_classification::train::adam;

const HIDDEN: usize = 16;
const DROPOUT: f64 = 0.5;
const LEARNING_RATE: f64 = 0.01;
const WEIGHT_DECAY: f32 = 0.005;

/// Which nodes are used how, and for how long.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Recipe {
    /// So many of the first nodes are trained on.
    #[arg(long, default_value_t = 1708)]
    pub train: usize,
    /// So many of the last nodes are scored.
    #[arg(long, default_value_t = 500)]
    pub test: usize,
    /// The steps of each run, all on the whole graph.
    #[arg(long, default_value_t = 200)]
    pub epochs: usize,
}

/// A citation network on a device.
pub struct Experiment {
    recipe: Recipe,
    x: Tensor<2>,
    edges: Edges,
    labels: Tensor<1, Int>,
    classes: usize,
}

#[derive(Module, Debug)]
struct Net {
    first: SplineConv,
    dropout: Dropout,
    second: SplineConv,
}

impl Net {
    fn forward(&self, x: Tensor<2>, edges: &Edges) -> Tensor<2> {
        let hidden = self.dropout.forward(elu(self.first.forward(x, edges)));
        log_softmax(self.second.forward(hidden, edges), 1)
    }
}

impl Experiment {
    /// Makes the citations undirected, and checks that `recipe` fits the papers.
    pub fn new(papers: Linqs, recipe: Recipe, device: &Device) -> Result<Self> {
        let (Recipe { train, test, .. }, nodes) = (recipe, papers.labels.len());
        ensure!(
            train > 0 && test > 0 && train.saturating_add(test) <= nodes,
            "cannot train on {train} and test on {test} of {nodes} papers; set --train and --test"
        );
        ensure!(
            papers.labels[..train].iter().any(|&label| label != papers.labels[0]),
            "the papers to train on are all of one class"
        );
        let (links, device) = (
            Links::new(papers.edges, nodes)?.undirected(Aggregation::Sum)?,
            &device.clone().autodiff(),
        );
        let pseudo =
            target_degree(links.edges(), &Membership::from_sizes(&[nodes])?, Scale::PerGraph)?;
        Ok(Self {
            recipe,
            x: papers.features.into_tensor(device),
            edges: device_edges(links.edges(), &pseudo, [nodes; 2], device)?,
            labels: Tensor::from_data(papers.labels.as_slice(), device),
            classes: papers.classes.len(),
        })
    }

    /// Trains a new network, and returns its accuracy on the test nodes after the last epoch.
    pub fn run(&self, seed: u64) -> Result<f64> {
        let (Recipe { train, test, epochs }, device, [nodes, features]) =
            (self.recipe, self.x.device(), self.x.dims());
        device.seed(seed);
        let spline = Spline::new(&[2], &[true], 1)?;
        let mut net = Net {
            first: SplineConvConfig::new(features, HIDDEN, spline.clone()).init(&device),
            dropout: DropoutConfig::new(DROPOUT).init(),
            second: SplineConvConfig::new(HIDDEN, self.classes, spline).init(&device),
        };
        let mut optimizer = adam(WEIGHT_DECAY);
        for _ in 0..epochs {
            let output = net.forward(self.x.clone(), &self.edges).narrow(0, 0, train);
            let loss = nll_loss(output, self.labels.clone().narrow(0, 0, train), Nll::default());
            let gradients = GradientsParams::from_grads(loss.backward(), &net);
            net = optimizer.step(LEARNING_RATE, net, gradients);
        }
        let chosen =
            net.valid().forward(self.x.clone().inner(), &self.edges).argmax(1).squeeze_dim(1);
        let correct = chosen.equal(self.labels.clone().inner()).int().narrow(0, nodes - test, test);
        Ok(correct.sum().try_into_scalar::<i64>()? as f64 / test as f64)
    }
}
