//! The parameters of one layer in one direction.

use burn::module::{Initializer, Module, Param};
use burn::tensor::{Device, Tensor};
use burn_spline_core::recurrent::{Cell, Widths};

/// The parameters of one layer of an [`Lstm`](crate::Lstm) or [`Gru`](crate::Gru), in one direction.
///
/// They have PyTorch's names and order of gates: input, forget, cell and output, or reset, update
/// and new. Matrices are `[inputs, outputs]` as in Burn's `Linear`, the transposes of PyTorch's.
#[derive(Module, Debug)]
pub struct RecurrentWeights {
    /// `[input, gates · hidden]`.
    pub weight_ih: Param<Tensor<2>>,
    /// `[state, gates · hidden]`.
    pub weight_hh: Param<Tensor<2>>,
    /// `[gates · hidden]`.
    pub bias_ih: Option<Param<Tensor<1>>>,
    /// `[gates · hidden]`.
    pub bias_hh: Option<Param<Tensor<1>>>,
    /// An LSTM's projection: `[hidden, state]`.
    pub weight_hr: Option<Param<Tensor<2>>>,
}

impl RecurrentWeights {
    /// Uniform in ±1/√hidden, as in PyTorch.
    pub(super) fn new(
        cell: Cell,
        Widths { input, hidden, state }: Widths,
        bias: bool,
        device: &Device,
    ) -> Self {
        let (bound, columns) = ((hidden as f64).sqrt().recip(), cell.gates() * hidden);
        let uniform = Initializer::Uniform { min: -bound, max: bound };
        Self {
            weight_ih: uniform.init([input, columns], device),
            weight_hh: uniform.init([state, columns], device),
            bias_ih: bias.then(|| uniform.init([columns], device)),
            bias_hh: bias.then(|| uniform.init([columns], device)),
            weight_hr: (state != hidden).then(|| uniform.init([hidden, state], device)),
        }
    }
}
