//! The network.

use burn::module::Module;
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::activation::{log_softmax, relu};
use burn::tensor::{Device, Tensor};
use burn::train::{ClassificationOutput, InferenceStep, TrainOutput, TrainStep};
use burn_spline::tensor::{Nll, nll_loss};
use burn_spline::{Error, Spline, SplineConv, SplineConvConfig};
use burn_spline_graph::{Batch, global_max_pool, global_mean_pool};

const WIDTHS: [usize; 3] = [32, 64, 64];
const KERNEL_SIZE: usize = 3;
const DROPOUT: f64 = 0.2;

/// Three SplineConv layers with ELU, a mean and a maximum over each graph, and a linear head.
#[derive(Module, Debug)]
pub struct Classifier {
    convs: Vec<SplineConv>,
    dropout: Dropout,
    head: Linear,
}

impl Classifier {
    /// A network for nodes of `features`, edges of `dims` coordinates, and `classes`.
    pub fn new(
        features: usize,
        dims: usize,
        classes: usize,
        device: &Device,
    ) -> Result<Self, Error> {
        let spline = Spline::new(&vec![KERNEL_SIZE; dims], &vec![true; dims], 1)?;
        let widths = [features].into_iter().chain(WIDTHS).zip(WIDTHS);
        let convs = widths
            .map(|(from, to)| SplineConvConfig::new(from, to, spline.clone()).try_init(device));
        Ok(Self {
            convs: convs.collect::<Result<_, _>>()?,
            dropout: DropoutConfig::new(DROPOUT).init(),
            head: LinearConfig::new(2 * WIDTHS[WIDTHS.len() - 1], classes).init(device),
        })
    }

    /// Each graph's logits.
    pub fn forward(&self, batch: &Batch) -> Tensor<2> {
        let x =
            self.convs.iter().fold(batch.x.clone(), |x, conv| elu(conv.forward(x, &batch.edges)));
        let pooled = vec![
            global_mean_pool(x.clone(), &batch.membership),
            global_max_pool(x, &batch.membership),
        ];
        self.head.forward(self.dropout.forward(Tensor::cat(pooled, 1)))
    }
}

/// Burn's own ELU selects by a mask, which on a CPU takes longer than the convolutions.
fn elu(x: Tensor<2>) -> Tensor<2> {
    let positive = relu(x.clone());
    (x - positive.clone()).exp() - 1 + positive
}

impl InferenceStep for Classifier {
    type Input = Batch;
    type Output = ClassificationOutput;

    fn step(&self, batch: Batch) -> ClassificationOutput {
        let logits = self.forward(&batch);
        let loss = nll_loss(log_softmax(logits.clone(), 1), batch.labels.clone(), Nll::default());
        ClassificationOutput::new(loss, logits, batch.labels)
    }
}

impl TrainStep for Classifier {
    type Input = Batch;
    type Output = ClassificationOutput;

    fn step(&self, batch: Batch) -> TrainOutput<ClassificationOutput> {
        let output = InferenceStep::step(self, batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}
