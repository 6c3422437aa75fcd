#![allow(missing_docs, reason = "the derive leaves its own items bare")]

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use burn::backend::Backend;
use burn_spline_core::recurrent::{Batch, Cell, Widths};

use crate::backend::*;

tensor_list! {
    /// The inputs of a recurrent layer, or their gradients: `x`, `h` and `c`, and then the five
    /// parameters of each direction.
    LayerInputs, LayerInputsMetadata, 13: x h c w0 u0 b0 d0 p0 w1 u1 b1 d1 p1
}

tensor_list! {
    /// The output of a recurrent layer and its final `h` and `c`, or their gradients.
    LayerOutputs, LayerOutputsMetadata, 3: output h c
}

/// What a recurrent layer needs besides its tensors.
#[derive(Clone, Debug)]
pub struct LayerSetting {
    /// The equations.
    pub cell: Cell,
    /// The widths.
    pub widths: Widths,
    /// One, or two for both directions.
    pub directions: usize,
    /// The sequences.
    pub batch: Arc<Batch>,
    /// Where the forward pass leaves what the backward pass needs, if there will be one.
    pub tape: Option<Tape>,
}

/// What a backend's forward pass hands to its backward pass, which uses it up.
#[derive(Clone, Debug, Default)]
pub struct Tape(Arc<Mutex<Option<Box<dyn Any + Send>>>>);

#[allow(dead_code, reason = "a build may have no backend with kernels")]
impl LayerSetting {
    pub(crate) fn keep<T: Any + Send>(&self, recorded: Option<T>) {
        if let (Some(Tape(tape)), Some(recorded)) = (&self.tape, recorded) {
            *tape.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(recorded));
        }
    }

    pub(crate) fn take<T: Any>(&self) -> T {
        let recorded = self.tape.as_ref().and_then(|Tape(tape)| tape.lock().ok()?.take());
        *recorded
            .and_then(|recorded| recorded.downcast().ok())
            .expect("a backward pass follows one recorded forward pass")
    }

    /// The shapes of the output, of `h` and, in an LSTM, of `c`.
    pub(crate) fn output_shapes(&self) -> [Option<[usize; 3]>; 3] {
        let (size, steps, width) =
            (self.batch.size(), self.batch.steps, self.directions * self.widths.state);
        [
            Some(if self.batch.batch_first { [size, steps, width] } else { [steps, size, width] }),
            Some([self.directions, size, self.widths.state]),
            (self.cell == Cell::Lstm).then_some([self.directions, size, self.widths.hidden]),
        ]
    }
}

backend_trait! {
    [Autodiff]
    /// The kernel behind [`Lstm`](crate::Lstm) and [`Gru`](crate::Gru).
    trait RecurrentOps: Backend {
        /// One layer, in all its directions.
        #[fusion(meta = |inputs, setting| fusion::outputs(inputs, setting))]
        fn recurrent_layer(#[extension_type] inputs: LayerInputs<Self>, setting: LayerSetting) -> LayerOutputs<Self>;
    }
}

backend_trait! {
    /// The backward pass of [`RecurrentOps`].
    trait RecurrentGradientOps: Backend {
        /// The gradients that are `wanted`, from those of the outputs that have one.
        #[fusion(meta = |inputs, _, _, wanted| fusion::gradients(inputs, wanted))]
        fn recurrent_layer_backward(
            #[extension_type] inputs: LayerInputs<Self>,
            #[extension_type] gradients: LayerOutputs<Self>,
            setting: LayerSetting,
            wanted: [bool; 13],
        ) -> LayerInputs<Self>;
    }
}

/// The shapes that Fusion must know before anything runs.
#[cfg(feature = "cube")]
mod fusion {
    use burn::backend::fusion::custom::TensorSpec;

    use super::{LayerInputsMetadata as Inputs, LayerOutputsMetadata as Outputs, LayerSetting};

    pub fn outputs(inputs: &Inputs, setting: &LayerSetting) -> Outputs {
        let [x, ..] = inputs.get();
        Outputs::new(
            setting.output_shapes().map(|shape| Some(TensorSpec::new(shape?.into(), x?.dtype))),
        )
    }

    pub fn gradients(inputs: &Inputs, wanted: &[bool; 13]) -> Inputs {
        let inputs = inputs.get();
        Inputs::new(std::array::from_fn(|input| inputs[input].filter(|_| wanted[input]).cloned()))
    }
}
