//! Recording an operation whose backward pass is one call.

use std::fmt::{self, Debug};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend};

/// From the output's gradient and which inputs need one, to those inputs' gradients.
type Rule<B, const N: usize> =
    dyn FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send;

/// Makes `output` the child of `inputs`, with `rule` as its backward pass. Inputs that are absent
/// are never asked for, and if none is tracked, `rule` and what it holds are dropped at once.
pub(crate) fn record<B: Backend, C: CheckpointStrategy, const N: usize>(
    inputs: [Option<&FloatTensor<Autodiff<B, C>>>; N],
    output: FloatTensor<B>,
    rule: impl FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send + 'static,
) -> FloatTensor<Autodiff<B, C>> {
    let present = inputs.map(|input| input.is_some());
    // Burn wants a fixed number of parents, so the first stands in for those that are absent.
    let first = inputs.iter().flatten().next().expect("an operation has an input");
    let parents: [NodeGuard; N] = inputs.map(|input| input.unwrap_or(first).node());
    match (Step::<B, N> { rule: Box::new(rule), present })
        .prepare::<C>(parents)
        .compute_bound()
        .stateful()
    {
        OpsKind::Tracked(step) => step.finish((), output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

struct Step<B: Backend, const N: usize> {
    rule: Box<Rule<B, N>>,
    present: [bool; N],
}

impl<B: Backend, const N: usize> Debug for Step<B, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").finish_non_exhaustive()
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Step<B, N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let wanted =
            std::array::from_fn(|input| self.present[input] && ops.parents[input].is_some());
        let gradients = (self.rule)(grads.consume::<B>(&ops.node), wanted);
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                grads.register::<B>(parent.id, gradient);
            }
        }
    }
}
