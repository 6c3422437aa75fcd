//! The optimisers, as PyTorch has them.

use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdamState, AdaptiveMomentumState, ModuleOptimizer, SgdConfig};
use burn::tensor::{Device, Tensor};
use burn_spline::{Adam, Moments, WeightDecay};

use crate::settings::Optimizer;

/// Adam as PyTorch has it.
pub fn adam(weight_decay: f32) -> ModuleOptimizer {
    of_kind(Optimizer::Adam, weight_decay)
}

pub(super) fn of_kind(kind: Optimizer, decay: f32) -> ModuleOptimizer {
    let fused = |weight_decay| FusedAdam(Adam { weight_decay, ..Adam::default() }).into();
    match kind {
        Optimizer::Adam => fused(WeightDecay::Penalty(decay.into())),
        Optimizer::Adamw => fused(WeightDecay::Decoupled(decay.into())),
        Optimizer::Sgd => SgdConfig::new()
            .with_momentum(Some(MomentumConfig::new().with_dampening(0.0)))
            .with_weight_decay((decay > 0.0).then(|| WeightDecayConfig::new(decay)))
            .init(),
    }
}

/// Its state is that of Burn's own Adam, which is what checkpoints hold.
#[derive(Clone)]
struct FusedAdam(Adam);

impl burn::optim::Optimizer for FusedAdam {
    type State<const D: usize> = AdamState<D>;

    fn step<const D: usize>(
        &self,
        rate: f64,
        x: Tensor<D>,
        grad: Tensor<D>,
        state: Option<AdamState<D>>,
    ) -> (Tensor<D>, Option<AdamState<D>>) {
        let moments = state.map(|AdamState { momentum }| Moments {
            steps: momentum.time,
            first: momentum.moment_1,
            second: momentum.moment_2,
        });
        let (x, Moments { steps, first, second }) = self.0.step(rate, x, grad, moments);
        (x, Some(AdamState::new(AdaptiveMomentumState::new(steps, first, second))))
    }

    fn to_device<const D: usize>(state: AdamState<D>, device: &Device) -> AdamState<D> {
        AdamState::new(state.momentum.to_device(device))
    }
}
