//! The measurements of LSTM and GRU.

use anyhow::Result;
use burn::module::Module;
use burn::tensor::{Device, Distribution, Gradients, Tensor};
use burn_spline::tensor::backward_with;
use burn_spline::{Gru, GruConfig, Lstm, LstmConfig};
use serde::Deserialize;

use crate::measure::{HEAP, Reporter};

#[derive(Clone, Copy, Deserialize)]
pub struct Sizes {
    pub steps: usize,
    pub batch: usize,
    pub input: usize,
    pub hidden: usize,
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "there are only four")]
pub enum Net {
    Lstm(Lstm),
    Gru(Gru),
    StockLstm(burn::nn::Lstm),
    StockGru(burn::nn::Gru),
}

impl Net {
    /// Each cell's name, our module and Burn's own.
    pub fn all(
        Sizes { input, hidden, .. }: Sizes,
        device: &Device,
    ) -> [(&'static str, [Self; 2]); 2] {
        let stock_lstm = burn::nn::LstmConfig::new(input, hidden, true).init(device);
        let stock_gru = burn::nn::GruConfig::new(input, hidden, true).init(device);
        [
            (
                "lstm",
                [
                    Self::Lstm(LstmConfig::new(input, hidden).init(device)),
                    Self::StockLstm(stock_lstm),
                ],
            ),
            (
                "gru",
                [Self::Gru(GruConfig::new(input, hidden).init(device)), Self::StockGru(stock_gru)],
            ),
        ]
    }

    pub fn forward(&self, x: &Tensor<3>, lengths: &[usize]) -> Tensor<3> {
        match self {
            Self::Lstm(lstm) => lstm.forward_padded(x.clone(), lengths, None).0,
            Self::Gru(gru) => gru.forward_padded(x.clone(), lengths, None).0,
            Self::StockLstm(lstm) => lstm.forward(x.clone(), None).0,
            Self::StockGru(gru) => gru.forward(x.clone(), None),
        }
    }
}

/// An input, its lengths, and the gradient of the output.
pub struct Sequences {
    pub x: Tensor<3>,
    pub lengths: Vec<usize>,
    grad_out: Tensor<3>,
}

impl Sequences {
    pub fn new(Sizes { steps, batch, input, hidden }: Sizes, device: &Device) -> Self {
        let [x, grad_out] = [input, hidden].map(|width| {
            Tensor::random([batch, steps, width], Distribution::Normal(0.0, 1.0), device)
        });
        Self { x: x.require_grad(), lengths: vec![steps; batch], grad_out }
    }

    fn step(&self, net: &Net) -> Gradients {
        backward_with([(net.forward(&self.x, &self.lengths), self.grad_out.clone())])
    }
}

pub fn time_layers(sizes: Sizes, reporter: &Reporter) -> Result<()> {
    let device = reporter.device.clone().autodiff();
    let (sequences, stock) = (Sequences::new(sizes, &device), reporter.stock());
    for (cell, nets) in Net::all(sizes, &device) {
        for (net, reporter) in nets.iter().zip([reporter].into_iter().chain(&stock)) {
            let (reporter, evaluated, x) =
                (reporter.variant(cell), net.valid(), sequences.x.clone().inner());
            reporter.time("forward", || evaluated.forward(&x, &sequences.lengths))?;
            reporter.time("train", || sequences.step(net))?;
        }
    }
    Ok(())
}

/// The time and peak heap of a training step: as it is, ten times as long, and padded to that.
pub fn measure_growth(sizes: Sizes, reporter: &Reporter) -> Result<()> {
    let device = reporter.device.clone().autodiff();
    for (cell, [net, _]) in Net::all(sizes, &device) {
        for (mode, padded, real) in [("once", 1, 1), ("tenfold", 10, 10), ("padded-tenfold", 10, 1)]
        {
            let mut sequences =
                Sequences::new(Sizes { steps: padded * sizes.steps, ..sizes }, &device);
            sequences.lengths.fill(real * sizes.steps);
            let (reporter, before) = (reporter.variant(cell), HEAP.current_usage());
            HEAP.reset_peak_usage();
            reporter.time(mode, || sequences.step(&net))?;
            reporter.print(mode, "MB", (HEAP.peak_usage() - before) as f64 / 1e6)?;
        }
    }
    Ok(())
}
