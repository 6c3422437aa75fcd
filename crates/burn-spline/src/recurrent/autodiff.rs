use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;

use super::ops::{
    LayerInputs, LayerOutputs, LayerSetting, RecurrentGradientOps, RecurrentOps, Tape,
};
use crate::backend::autodiff::record_several;

impl<B: RecurrentOps + RecurrentGradientOps, C: CheckpointStrategy> RecurrentOps
    for Autodiff<B, C>
{
    fn recurrent_layer(inputs: LayerInputs<Self>, setting: LayerSetting) -> LayerOutputs<Self> {
        let inputs = inputs.get();
        let tracked = inputs.iter().flatten().any(|input| input.is_tracked());
        let setting = LayerSetting { tape: tracked.then(Tape::default), ..setting };
        let inner = LayerInputs::<B>::new(
            inputs.each_ref().map(|input| Some(input.as_ref()?.primitive().clone())),
        );
        let outputs = B::recurrent_layer(inner.clone(), setting.clone())
            .get()
            .into_iter()
            .flatten()
            .collect();

        let rule = move |gradients: Vec<_>, wanted| {
            let mut gradients = gradients.into_iter();
            let gradients = LayerOutputs::new(std::array::from_fn(|_| gradients.next().flatten()));
            B::recurrent_layer_backward(inner, gradients, setting, wanted).get()
        };
        let mut outputs =
            record_several::<B, C, 13>(inputs.each_ref().map(Option::as_ref), outputs, rule)
                .into_iter();
        LayerOutputs::new(std::array::from_fn(|_| outputs.next()))
    }
}
