//! What a training step does to every element, in one pass where Burn's own ops take five to twelve.

use burn_spline_core::{AdamStep, parallel};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::memory::{Writer, write_once};
use crate::simd::{Vector, constant, exp_m1_of_negative, load_prefix, zeros};
use crate::{Isa, Real};

/// The elements of one task.
const PART: usize = 16 << 10;

/// `x` where it is positive, and elsewhere eˣ − 1.
pub fn elu<T: Real>(x: &[T]) -> Vec<T> {
    write_once(x.len(), |out| map(&Elu, [x], [out]))
}

/// The gradient of ELU's input, from its result `y` and that one's gradient.
pub fn elu_gradient<T: Real>(y: &[T], grad: &[T]) -> Vec<T> {
    write_once(y.len(), |out| map(&EluGradient, [y, grad], [out]))
}

/// From a parameter, its gradient and its two moments to the new parameter and moments.
pub fn adam<T: Real>(step: &AdamStep, inputs: [&[T]; 4]) -> [Vec<T>; 3] {
    let (len, mut first, mut second) = (inputs[0].len(), Vec::new(), Vec::new());
    let parameter = write_once(len, |parameter| {
        first = write_once(len, |own_first| {
            second =
                write_once(len, |own_second| map(step, inputs, [parameter, own_first, own_second]));
        });
    });
    [parameter, first, second]
}

/// From `I` vectors to `O`.
trait Formula<const I: usize, const O: usize>: Sync {
    fn apply<S: Simd, T: Real>(&self, inputs: [Vector<S, T>; I]) -> [Vector<S, T>; O];
}

struct Elu;

impl Formula<1, 1> for Elu {
    #[inline(always)]
    fn apply<S: Simd, T: Real>(&self, [x]: [Vector<S, T>; 1]) -> [Vector<S, T>; 1] {
        [x.simd_lt(constant::<S, T>(x, 0.0)).select(exp_m1_of_negative::<S, T>(x.abs()), x)]
    }
}

struct EluGradient;

impl Formula<2, 1> for EluGradient {
    #[inline(always)]
    fn apply<S: Simd, T: Real>(&self, [y, grad]: [Vector<S, T>; 2]) -> [Vector<S, T>; 1] {
        [y.simd_gt(constant::<S, T>(y, 0.0)).select(grad, y.mul_add(grad, grad))]
    }
}

impl Formula<4, 3> for AdamStep {
    #[inline(always)]
    fn apply<S: Simd, T: Real>(
        &self,
        [x, grad, first, second]: [Vector<S, T>; 4],
    ) -> [Vector<S, T>; 3] {
        let [slow, slower] = self.betas;
        let grad = x.mul_add(constant::<S, T>(x, self.penalty), grad);
        let first =
            first.mul_add(constant::<S, T>(x, slow), grad * constant::<S, T>(x, 1.0 - slow));
        let second = second
            .mul_add(constant::<S, T>(x, slower), grad * grad * constant::<S, T>(x, 1.0 - slower));
        let change = first * constant::<S, T>(x, self.rate)
            / (second.sqrt() + constant::<S, T>(x, self.epsilon));
        [x.mul_sub(constant::<S, T>(x, self.kept), change), first, second]
    }
}

fn map<T: Real, const I: usize, const O: usize>(
    formula: &impl Formula<I, O>,
    inputs: [&[T]; I],
    mut outputs: [Writer<'_, T>; O],
) {
    let (isa, len) = (Isa::current(), inputs[0].len());
    assert!(inputs.iter().all(|input| input.len() == len), "the operands differ in length");
    let parts = (0..len).step_by(PART).map(|start| {
        let part = start..len.min(start + PART);
        (
            inputs.map(|input| &input[part.clone()]),
            outputs.each_mut().map(|out| out.take(part.len())),
        )
    });
    parallel::for_each(
        len * (I + O) / 2,
        parts,
        |(inputs, outputs)| dispatch!(isa.0, simd => map_part(simd, formula, inputs, outputs)),
    );
}

#[inline(always)]
fn map_part<S: Simd, T: Real, const I: usize, const O: usize>(
    simd: S,
    formula: &impl Formula<I, O>,
    inputs: [&[T]; I],
    mut outputs: [Writer<'_, T>; O],
) {
    let (lanes, len) = (Vector::<S, T>::LEN, inputs[0].len());
    let whole = len / lanes * lanes;
    for start in (0..whole).step_by(lanes) {
        map_vector(simd, formula, inputs, &mut outputs, start, lanes);
    }
    map_vector(simd, formula, inputs, &mut outputs, whole, len - whole);
}

#[inline(always)]
fn map_vector<S: Simd, T: Real, const I: usize, const O: usize>(
    simd: S,
    formula: &impl Formula<I, O>,
    inputs: [&[T]; I],
    outputs: &mut [Writer<'_, T>; O],
    start: usize,
    count: usize,
) {
    let mut vectors = zeros::<S, T, I>(simd);
    for (vector, input) in vectors.iter_mut().zip(inputs) {
        *vector = load_prefix::<S, T>(simd, &input[start..], count);
    }
    for (out, result) in outputs.iter_mut().zip(formula.apply::<S, T>(vectors)) {
        out.push(&result.as_slice()[..count]);
    }
}
