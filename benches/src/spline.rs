//! The measurements of SplineConv and of its two ops.

use anyhow::{Result, ensure};
use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::{DType, Gradients, Int, Tensor};
use burn_spline::tensor::backward_with;
use burn_spline::{Edges, SplineConv, SplineConvConfig, spline_basis, spline_weighting};

use crate::measure::{HEAP, Reporter};
use crate::workloads::Inputs;

/// The largest error accepted, relative to the norm of the right answer.
const TOLERANCE: f64 = 1e-5;

/// A workload on a device with autodiff.
pub struct Layer {
    pub conv: SplineConv,
    pub x: Tensor<2>,
    edge_index: Tensor<2, Int>,
    pseudo: Tensor<2>,
    grad_out: Tensor<2>,
}

impl Layer {
    pub fn new(inputs: &Inputs, reporter: &Reporter) -> Self {
        let (data, device) =
            (|name: &str| inputs.tensors[name].clone(), &reporter.device.clone().autodiff());
        let typed = (device, reporter.dtype);
        let [_, from, to] = inputs.tensors["weight"].shape().dims();
        let mut conv = SplineConvConfig::new(from, to, inputs.spline.clone())
            .with_aggregation(inputs.aggregation)
            .init(device);
        let root = Tensor::<2>::from_data(data("lin.weight"), device).transpose().into_data();
        conv.weight = Param::from_tensor(Tensor::from_data(data("weight"), typed));
        conv.lin =
            Some(Linear { weight: Param::from_tensor(Tensor::from_data(root, typed)), bias: None });
        conv.bias = Some(Param::from_tensor(Tensor::from_data(data("bias"), typed)));
        Self {
            conv,
            x: Tensor::from_data(data("x"), typed).require_grad(),
            edge_index: Tensor::from_data(data("edge_index"), device),
            pseudo: Tensor::from_data(data("pseudo"), device),
            grad_out: Tensor::from_data(data("grad_out"), typed),
        }
    }

    pub fn edges(&self) -> Edges {
        Edges::new(self.edge_index.clone(), self.pseudo.clone(), self.x.dims()[0])
            .expect("a workload is a valid graph")
    }

    pub fn backward(&self, out: Tensor<2>) -> Gradients {
        backward_with([(out, self.grad_out.clone())])
    }

    pub fn step(&self, edges: &Edges) -> Gradients {
        self.backward(self.conv.forward(self.x.clone(), edges))
    }

    /// The worst relative error of the output and the gradients, if `inputs` has answers in its type.
    pub fn error(&self, inputs: &Inputs) -> Result<Option<f64>> {
        if !inputs.tensors.contains_key("out") || self.x.dtype() != DType::F32 {
            return Ok(None);
        }
        let (conv, out) = (&self.conv, self.conv.forward(self.x.clone(), &self.edges()));
        let grads = self.backward(out.clone());
        let results = [
            ("out", Some(out.into_data())),
            ("grad.x", self.x.grad(&grads).map(Tensor::into_data)),
            ("grad.weight", conv.weight.grad(&grads).map(Tensor::into_data)),
            (
                "grad.lin.weight",
                conv.lin
                    .as_ref()
                    .and_then(|lin| lin.weight.grad(&grads))
                    .map(|grad| grad.transpose().into_data()),
            ),
            (
                "grad.bias",
                conv.bias.as_ref().and_then(|bias| bias.grad(&grads)).map(Tensor::into_data),
            ),
        ];
        let mut worst = 0.0_f64;
        for (name, result) in results {
            let expected = &inputs.tensors[name];
            let result = result.filter(|result| result.shape() == expected.shape());
            let pairs =
                result.iter().flat_map(|result| result.iter::<f64>().zip(expected.iter::<f64>()));
            let [error, norm] = pairs.fold([0.0; 2], |[error, norm], (ours, right)| {
                [error + (ours - right).powi(2), norm + right * right]
            });
            let relative = (error / norm).sqrt();
            ensure!(relative < TOLERANCE, "`{name}` is off by {relative:e}");
            worst = worst.max(relative);
        }
        Ok(Some(worst))
    }
}

pub fn time_layer(inputs: &Inputs, reporter: &Reporter) -> Result<()> {
    let layer = Layer::new(inputs, reporter);
    if let Some(error) = layer.error(inputs)? {
        reporter.print("error", "relative", error)?;
    }
    let (edges, evaluated, x) = (layer.edges(), layer.conv.valid(), layer.x.clone().inner());
    reporter.time("forward", || evaluated.forward(x.clone(), &edges))?;
    reporter.time("train", || layer.step(&edges))?;
    reporter.time("fresh", || layer.step(&layer.edges()))
}

pub fn time_learned(inputs: &Inputs, reporter: &Reporter) -> Result<()> {
    let layer = Layer::new(inputs, reporter);
    let (edges, pseudo) = (layer.edges(), layer.pseudo.clone().require_grad());
    reporter.time("learned", || edges.with_pseudo(pseudo.clone()).map(|edges| layer.step(&edges)))
}

pub fn time_unfused(inputs: &Inputs, reporter: &Reporter) -> Result<()> {
    let Layer { conv, x, edge_index, pseudo, grad_out } = Layer::new(inputs, reporter);
    let by_edge = |rows: Tensor<2>, end: usize| {
        rows.select(0, edge_index.clone().narrow(0, end, 1).squeeze_dim(0)).detach()
    };
    let (x, grad_out, weight) =
        (by_edge(x, 0).require_grad(), by_edge(grad_out, 1), conv.weight.val());
    let messages = |x: Tensor<2>, weight: Tensor<3>| {
        let (basis, index) = spline_basis(pseudo.clone().inner(), &inputs.spline);
        spline_weighting(x, weight, basis, index)
    };
    reporter.time("unfused-forward", || messages(x.clone().inner(), weight.clone().inner()))?;
    reporter.time("unfused-train", || {
        backward_with([(messages(x.clone(), weight.clone()), grad_out.clone())])
    })
}

/// Reports the peak heap of a step on a new graph, beyond its inputs, output, parameters and
/// gradients; and with them.
pub fn measure_heap(inputs: &Inputs, reporter: &Reporter) -> Result<()> {
    let layer = Layer::new(inputs, reporter);
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    layer.step(&layer.edges());
    let results = layer.conv.num_params()
        + layer.x.shape().num_elements()
        + layer.grad_out.shape().num_elements();
    let beyond = (HEAP.peak_usage() - before).saturating_sub(results * size_of::<f32>());
    reporter.print("memory", "MB", beyond as f64 / 1e6)?;
    reporter.print("peak", "MB", HEAP.peak_usage() as f64 / 1e6)
}

pub fn measure_endurance(inputs: &Inputs, reporter: &Reporter) -> Result<()> {
    let layer = Layer::new(inputs, reporter);
    for step in 1..=10_000_u32 {
        layer.step(&layer.edges());
        if step == 10_u32.pow(step.ilog10()) {
            reporter.print(&format!("after-{step}"), "MB", HEAP.current_usage() as f64 / 1e6)?;
        }
    }
    Ok(())
}
