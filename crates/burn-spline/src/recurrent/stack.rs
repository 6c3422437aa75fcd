//! Stacking layers, with their states and the dropout between them.

use std::sync::Arc;

use burn::backend::Dispatch;
use burn::module::{Content, Param};
use burn::nn::Dropout;
use burn::tensor::{Device, FloatDType, Tensor};
use burn_spline_core::Error;
use burn_spline_core::recurrent::{Cell, Widths};

use super::ops::{LayerInputs, LayerSetting, RecurrentOps};
use super::{RecurrentWeights, plain};
use crate::backend::Route;

/// `h` and `c`, each `[layers · directions, batch, width]` if it is there.
pub(super) type States = [Option<Tensor<3>>; 2];

/// The settings that fix the shapes of a stack of layers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stack {
    pub cell: Cell,
    pub input: usize,
    pub hidden: usize,
    pub projection: Option<usize>,
    pub layers: usize,
    pub bidirectional: bool,
    pub batch_first: bool,
}

/// The parameters of a stack, by layer and then by direction.
pub(super) type Layers = Vec<Vec<RecurrentWeights>>;

impl Stack {
    pub fn directions(&self) -> usize {
        1 + usize::from(self.bidirectional)
    }

    pub fn widths(&self, layer: usize) -> Widths {
        let (hidden, state) = (self.hidden, self.projection.unwrap_or(self.hidden));
        Widths {
            input: if layer == 0 { self.input } else { self.directions() * state },
            hidden,
            state,
        }
    }

    pub fn init(
        &self,
        bias: bool,
        dropout: f64,
        device: &Device,
    ) -> Result<(Layers, Dropout), Error> {
        self.check_settings(dropout)?;
        let weights = |layer| RecurrentWeights::new(self.cell, self.widths(layer), bias, device);
        let layers =
            (0..self.layers).map(|layer| (0..self.directions()).map(|_| weights(layer)).collect());
        Ok((layers.collect(), burn::nn::DropoutConfig::new(dropout).init()))
    }

    /// The last layer's output, and the final states: `h`, and in an LSTM `c`.
    pub fn forward(
        &self,
        (layers, dropout): (&Layers, &Dropout),
        mut x: Tensor<3>,
        lengths: Option<&[usize]>,
        initial: States,
    ) -> Result<(Tensor<3>, States), Error> {
        let (route, count, dtype) =
            (Route::of(&x.device()), self.directions(), FloatDType::from(x.dtype()));
        let batch = Arc::new(self.check_input(route, &x, lengths, &initial)?);
        self.check_weights(layers, &x.device())?;
        let mut finals = [Vec::new(), Vec::new()];
        for (index, layer) in layers.iter().enumerate() {
            let own = |states: &Tensor<3>| match self.layers {
                1 => states.clone().cast(dtype),
                _ => states.clone().narrow(0, index * count, count).cast(dtype),
            };
            let setting = LayerSetting {
                cell: self.cell,
                widths: self.widths(index),
                directions: count,
                batch: batch.clone(),
                tape: None,
            };
            let (input, initial) = (
                if index == 0 { x } else { dropout.forward(x) },
                initial.each_ref().map(|states| states.as_ref().map(own)),
            );
            let [output, h, c] = match route {
                _ if batch.size() == 0 => setting
                    .output_shapes()
                    .map(|shape| Some(Tensor::zeros(shape?, (&input.device(), input.dtype())))),
                Route::Plain => plain::layer(input, layer, initial, &batch),
                _ => fused(input, layer, initial, setting),
            };
            x = output.expect("a layer has an output");
            finals.iter_mut().zip([h, c]).for_each(|(all, own)| all.extend(own));
        }
        let stacked = |mut states: Vec<_>| {
            if states.len() > 1 { Some(Tensor::cat(states, 0)) } else { states.pop() }
        };
        Ok((x, finals.map(stacked)))
    }

    pub fn describe(
        &self,
        content: Content,
        (layers, dropout): (&Layers, &Dropout),
    ) -> Option<Content> {
        let content = content.add("input_size", &self.input).add("hidden_size", &self.hidden);
        (self.projection.iter().fold(content, |content, width| content.add("proj_size", width)))
            .add("num_layers", &self.layers)
            .add("bias", &layers.iter().flatten().any(|weights| weights.bias_ih.is_some()))
            .add("dropout", &dropout.prob)
            .add("bidirectional", &self.bidirectional)
            .add("batch_first", &self.batch_first)
            .optional()
    }
}

fn fused(
    x: Tensor<3>,
    layer: &[RecurrentWeights],
    initial: States,
    setting: LayerSetting,
) -> [Option<Tensor<3>>; 3] {
    let dtype = FloatDType::from(x.dtype());
    let matrix = |matrix: &Param<Tensor<2>>| matrix.val().cast(dtype).into_dispatch();
    let parameters = layer.iter().flat_map(|own| {
        let [input_bias, state_bias] = [&own.bias_ih, &own.bias_hh]
            .map(|bias| Some(bias.as_ref()?.val().cast(dtype).into_dispatch()));
        [
            Some(matrix(&own.weight_ih)),
            Some(matrix(&own.weight_hh)),
            input_bias,
            state_bias,
            own.weight_hr.as_ref().map(matrix),
        ]
    });
    let mut inputs = [Some(x)]
        .into_iter()
        .chain(initial)
        .map(|input| input.map(Tensor::into_dispatch))
        .chain(parameters);
    let inputs = LayerInputs::new(std::array::from_fn(|_| inputs.next().flatten()));
    Dispatch::recurrent_layer(inputs, setting).get().map(|output| output.map(Tensor::from_dispatch))
}
