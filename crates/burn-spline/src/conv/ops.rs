use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::Shape;
use burn_spline_core::{Aggregation, GraphCache, Spline};

use crate::backend::*;

/// What a convolution needs besides its tensors.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The kernel's shape.
    pub spline: Spline,
    /// How a target combines its edges.
    pub aggregation: Aggregation,
    /// The numbers of sources and targets.
    pub nodes: [usize; 2],
    /// What has been derived from this graph and these coordinates so far.
    pub cache: GraphCache,
}

#[cfg(any(feature = "host", feature = "cube"))]
impl Setting {
    /// The number of sets of features in `x`.
    pub(crate) fn items(x: &Shape) -> usize {
        x[..x.len() - 2].iter().product()
    }

    /// The shape of the result: that of `x`, with the targets and outputs in the last two places.
    pub(crate) fn output_shape(&self, x: &Shape, weight: &Shape) -> Shape {
        x[..x.len() - 2]
            .iter()
            .copied()
            .chain([self.nodes[1], weight[2]])
            .collect::<Vec<_>>()
            .into()
    }
}

backend_trait! {
    [Autodiff]
    /// The kernel behind [`SplineConv`](crate::SplineConv).
    trait ConvOps: Backend {
        /// The result, and under a maximum the `i32` winners, which only this backend can read.
        #[fusion(meta = |x, _, weight, _, _, _, setting| fusion::outputs(x, weight, setting))]
        fn spline_conv(
            x: FloatTensor<Self>,
            pseudo: FloatTensor<Self>,
            weight: FloatTensor<Self>,
            #[extension_type] root: OptionalFloat<Self>,
            #[extension_type] bias: OptionalFloat<Self>,
            index: IntTensor<Self>,
            setting: Setting,
        ) -> (FloatTensor<Self>, OptionalInt<Self>);
    }
}

backend_trait! {
    /// The backward pass of [`ConvOps`].
    trait ConvGradientOps: Backend {
        /// The gradients of `x`, `pseudo`, `weight`, the root weight and the bias.
        #[fusion(meta = |x, pseudo, weight, _, _, _, _, _, wanted| fusion::gradients(x, pseudo, weight, wanted))]
        #[allow(clippy::too_many_arguments, clippy::type_complexity, reason = "Burn routes tensors only as arguments")]
        fn spline_conv_backward(
            x: FloatTensor<Self>,
            pseudo: FloatTensor<Self>,
            weight: FloatTensor<Self>,
            #[extension_type] root: OptionalFloat<Self>,
            index: IntTensor<Self>,
            #[extension_type] winners: OptionalInt<Self>,
            grad: FloatTensor<Self>,
            setting: Setting,
            wanted: [bool; 5],
        ) -> (OptionalFloat<Self>, OptionalFloat<Self>, OptionalFloat<Self>, OptionalFloat<Self>, OptionalFloat<Self>);
    }
}

/// The shapes that Fusion must know before anything runs.
#[cfg(feature = "cube")]
mod fusion {
    use burn::backend::fusion::custom::TensorSpec;

    use super::{
        OptionalFloatMetadata as Gradient, OptionalIntMetadata as Winners, Setting, with_winners,
    };

    pub fn outputs(
        x: &TensorSpec,
        weight: &TensorSpec,
        setting: &Setting,
    ) -> (TensorSpec, Winners) {
        with_winners(x, setting.output_shape(&x.shape, &weight.shape), setting.aggregation)
    }

    pub fn gradients(
        x: &TensorSpec,
        pseudo: &TensorSpec,
        weight: &TensorSpec,
        wanted: &[bool; 5],
    ) -> (Gradient, Gradient, Gradient, Gradient, Gradient) {
        let [root, bias] =
            [1, 2].map(|from| TensorSpec::new(weight.shape[from..].to_vec().into(), weight.dtype));
        let inputs = [x, pseudo, weight, &root, &bias];
        std::array::from_fn::<_, 5, _>(|input| Gradient::gradient(wanted[input], inputs[input]))
            .into()
    }
}
