//! Trains an LSTM to read handwritten digits, each as a sequence of its eight rows of pixels.

use anyhow::{Result, bail};
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_spline::tensor::{Nll, nll_loss};
use burn_spline::{Lstm, LstmConfig};
use clap::Parser;
use graph_classification::data::{DIGITS, Dataset, Items};
use graph_classification::device::DeviceName;
use rand::prelude::*;

const SIDE: usize = 8;
const HIDDEN: usize = 64;
const EPOCHS: usize = 20;

/// Trains an LSTM on the built-in digits, row by row.
#[derive(Parser)]
struct Arguments {
    /// Where to compute.
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
}

#[derive(Module, Debug)]
struct Reader {
    lstm: Lstm,
    head: Linear,
}

impl Reader {
    fn logits(&self, rows: Tensor<3>) -> Tensor<2> {
        let (_, (h, _)) = self.lstm.forward(rows, None);
        // The last layer's final states, from the top down and from the bottom up.
        self.head.forward(h.narrow(0, 2, 2).swap_dims(0, 1).flatten(1, 2))
    }
}

/// An image's ink, row by row, and its label.
type Digit = (Vec<f32>, u32);

/// Those to train on, and every fifth to test on.
fn digits() -> Result<[Vec<Digit>; 2]> {
    let dataset = Dataset::open(DIGITS.as_ref())?;
    let Items::Images(images) = &dataset.items else { bail!("the digits are not images") };
    let part = |test: bool| (0..dataset.count()).filter(move |image| (image % 5 == 0) == test);
    Ok([false, true].map(|test| {
        part(test).map(|image| (images.ink(image).collect(), dataset.label(image))).collect()
    }))
}

fn batch(digits: &[Digit], device: &Device) -> (Tensor<3>, Tensor<1, Int>) {
    let (ink, labels): (Vec<_>, Vec<_>) = digits.iter().cloned().unzip();
    let rows = TensorData::new(ink.concat(), [digits.len(), SIDE, SIDE]);
    (Tensor::from_data(rows, device), Tensor::from_data(&labels[..], device))
}

fn main() -> Result<()> {
    let device = Arguments::parse().device.open()?;
    let ([mut train, test], training) = (digits()?, device.clone().autodiff());
    device.seed(0);
    let lstm =
        LstmConfig::new(SIDE, HIDDEN).with_num_layers(2).with_bidirectional(true).with_dropout(0.2);
    let mut reader = Reader {
        lstm: lstm.init(&training),
        head: LinearConfig::new(2 * HIDDEN, 10).init(&training),
    };
    let (mut optimizer, mut rng) = (AdamConfig::new().init(), StdRng::seed_from_u64(0));

    for epoch in 0..EPOCHS {
        train.shuffle(&mut rng);
        let rate = 0.01 * (EPOCHS - epoch) as f64 / EPOCHS as f64;
        for (rows, labels) in train.chunks(32).map(|digits| batch(digits, &training)) {
            let gradients =
                nll_loss(log_softmax(reader.logits(rows), 1), labels, Nll::default()).backward();
            let gradients = GradientsParams::from_grads(gradients, &reader);
            reader = optimizer.step(rate, reader, gradients);
        }
    }

    let (rows, labels) = batch(&test, &device);
    let hits = reader.valid().logits(rows).argmax(1).squeeze_dim(1).equal(labels);
    println!("test accuracy {:.2}%", 100.0 * hits.float().mean().into_scalar::<f32>());
    Ok(())
}
