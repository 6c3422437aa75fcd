//! Recording an operation whose backward pass is one call.

use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex, PoisonError};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend};

type Gradient<B> = Option<FloatTensor<B>>;
type Tracked<B, C> = FloatTensor<Autodiff<B, C>>;
/// From the gradient of a step's output, if it asks for that, and which inputs need a gradient, to
/// those inputs' gradients.
type Rule<B, const N: usize> =
    dyn FnOnce(&mut dyn FnMut() -> FloatTensor<B>, [bool; N]) -> [Gradient<B>; N] + Send;

/// Makes `output` the child of `inputs`, with `rule` as its backward pass. Inputs that are absent
/// are never asked for, and if none is tracked, `rule` and what it holds are dropped at once.
pub(crate) fn record<B: Backend, C: CheckpointStrategy, const N: usize>(
    inputs: [Option<&Tracked<B, C>>; N],
    output: FloatTensor<B>,
    rule: impl FnOnce(FloatTensor<B>, [bool; N]) -> [Gradient<B>; N] + Send + 'static,
) -> Tracked<B, C> {
    add_step::<B, C, N>(inputs, output, Box::new(move |gradient, wanted| rule(gradient(), wanted)))
}

/// As [`record`], for one or more outputs; `rule` gets the gradients of those that were used.
///
/// A step of Burn's has one output. So these are children of one hidden step, and leave their
/// gradients for it, which runs after all of them.
pub(crate) fn record_several<B: Backend, C: CheckpointStrategy, const N: usize>(
    inputs: [Option<&Tracked<B, C>>; N],
    outputs: Vec<FloatTensor<B>>,
    rule: impl FnOnce(Vec<Gradient<B>>, [bool; N]) -> [Gradient<B>; N] + Send + 'static,
) -> Vec<Tracked<B, C>> {
    let gradients = Arc::new(Mutex::new(vec![None; outputs.len()]));
    let gathered = gradients.clone();
    let join = add_step::<B, C, N>(
        inputs,
        outputs[0].clone(),
        Box::new(move |_, wanted| {
            rule(
                std::mem::take(&mut gathered.lock().unwrap_or_else(PoisonError::into_inner)),
                wanted,
            )
        }),
    );
    let child = |(index, output): (usize, _)| {
        let gradients = gradients.clone();
        record::<B, C, 1>([Some(&join)], output, move |gradient, _| {
            gradients.lock().unwrap_or_else(PoisonError::into_inner)[index] = Some(gradient);
            [None]
        })
    };
    outputs.into_iter().enumerate().map(child).collect()
}

fn add_step<B: Backend, C: CheckpointStrategy, const N: usize>(
    inputs: [Option<&Tracked<B, C>>; N],
    output: FloatTensor<B>,
    rule: Box<Rule<B, N>>,
) -> Tracked<B, C> {
    let present = inputs.map(|input| input.is_some());
    // Burn wants a fixed number of parents, so the first stands in for those that are absent.
    let first = inputs.iter().flatten().next().expect("an operation has an input");
    let parents: [NodeGuard; N] = inputs.map(|input| input.unwrap_or(first).node());
    match (Step::<B, N> { rule, present }).prepare::<C>(parents).compute_bound().stateful() {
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
        let gradients = (self.rule)(&mut || grads.consume::<B>(&ops.node), wanted);
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                grads.register::<B>(parent.id, gradient);
            }
        }
    }
}
