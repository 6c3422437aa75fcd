use burn::backend::Dispatch;
use burn::tensor::Tensor;
use burn_spline_core::{AdamStep, Error, or_panic};

use super::ops::StepOps;
use super::plain;
use crate::backend::Route;
use crate::check;

/// One parameter's update under PyTorch's `Adam` or `AdamW`, to build a Burn optimiser on.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    /// How much of each moment a step keeps; 0.9 and 0.999 by default.
    pub betas: [f64; 2],
    /// 10⁻⁸ by default, as in PyTorch. Burn's is a thousand times larger.
    pub epsilon: f64,
    /// None by default.
    pub weight_decay: WeightDecay,
}

/// How parameters are drawn towards 0.
#[derive(Clone, Copy, Debug)]
pub enum WeightDecay {
    /// This multiple of a parameter is added to its gradient, as in `Adam`.
    Penalty(f64),
    /// A parameter shrinks by this times the learning rate, as in `AdamW`.
    Decoupled(f64),
}

/// What [`Adam`] keeps for one parameter.
#[derive(Clone, Debug)]
pub struct Moments<const D: usize> {
    /// The steps taken.
    pub steps: usize,
    /// The running mean of the gradient.
    pub first: Tensor<D>,
    /// That of its square.
    pub second: Tensor<D>,
}

impl Default for Adam {
    fn default() -> Self {
        Self { betas: [0.9, 0.999], epsilon: 1e-8, weight_decay: WeightDecay::Penalty(0.0) }
    }
}

impl Adam {
    /// The parameter `x` after one step, and its moments. The results are outside autodiff.
    ///
    /// # Panics
    ///
    /// Where [`try_step`](Self::try_step) returns an error.
    #[track_caller]
    pub fn step<const D: usize>(
        &self,
        rate: f64,
        x: Tensor<D>,
        grad: Tensor<D>,
        moments: Option<Moments<D>>,
    ) -> (Tensor<D>, Moments<D>) {
        or_panic(self.try_step(rate, x, grad, moments))
    }

    /// [`step`](Self::step), or an error if the tensors differ in shape or device.
    pub fn try_step<const D: usize>(
        &self,
        rate: f64,
        x: Tensor<D>,
        grad: Tensor<D>,
        moments: Option<Moments<D>>,
    ) -> Result<(Tensor<D>, Moments<D>), Error> {
        let Moments { steps, first, second } = moments.unwrap_or_else(|| Moments {
            steps: 0,
            first: x.zeros_like(),
            second: x.zeros_like(),
        });
        for (name, other) in [("grad", &grad), ("moments", &first), ("moments", &second)] {
            check::shape(name, &other.shape(), &x.dims(), "the shape of `x`")?;
            check::same_device(name, &other.device(), "x", &x.device())?;
        }
        let (route, step) = (Route::of(&x.device()), self.numbers(rate, steps + 1));
        let inputs = [x, grad, first, second].map(Tensor::without_autodiff);
        let [x, first, second] = if route == Route::Host {
            let [x, grad, first, second] = inputs.map(Tensor::into_dispatch);
            <[_; 3]>::from(Dispatch::adam_step(x, grad, first, second, step))
                .map(Tensor::from_dispatch)
        } else {
            plain::adam_step(inputs, &step)
        };
        Ok((x, Moments { steps: steps + 1, first, second }))
    }

    fn numbers(&self, rate: f64, step: usize) -> AdamStep {
        let [first, second] = self.betas.map(|beta| 1.0 - beta.powf(step as f64));
        let (penalty, kept) = match self.weight_decay {
            WeightDecay::Penalty(penalty) => (penalty, 1.0),
            WeightDecay::Decoupled(decay) => (0.0, 1.0 - rate * decay),
        };
        AdamStep {
            betas: self.betas,
            rate: rate * second.sqrt() / first,
            epsilon: self.epsilon * second.sqrt(),
            penalty,
            kept,
        }
    }
}
