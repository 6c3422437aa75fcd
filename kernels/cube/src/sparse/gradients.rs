//! The weights' gradient while it is put together.
//!
//! A long sum is cut into parts. The first goes straight to its place and the others to spare
//! matrices, which a second launch adds to it in order.

use cubecl::prelude::*;

use super::Pass;
use crate::Matrix;
use crate::device::{Quad, Rows, zero_quad};

/// The parts that a unit loads at once.
const AHEAD: usize = 16;

/// All in the type of sums.
pub(super) struct Gradients {
    weight: Matrix,
    root: Matrix,
    spares: Matrix,
    root_row: usize,
    inputs: usize,
}

impl Gradients {
    pub fn new(pass: &Pass, spares: usize) -> Self {
        let (root_row, inputs) = (pass.stencil.rows, pass.inputs);
        let [weight, root, spares] = [root_row, pass.rows() - root_row, spares]
            .map(|rows| pass.gpu.matrix(rows * inputs, pass.weight.width, pass.sums()));
        Self { weight, root, spares, root_row, inputs }
    }

    pub fn vector_size(&self) -> usize {
        self.weight.vector_size()
    }

    pub fn parts<A: Float, N: Size>(&self) -> PartsLaunch<A, N> {
        let Self { weight, root, spares, root_row, inputs } = self;
        PartsLaunch::new(
            weight.rows(),
            root.rows(),
            spares.rows(),
            *root_row,
            *inputs,
            weight.width.div_ceil(4),
        )
    }

    /// Of the weight and of the root.
    pub fn finish(self) -> [Matrix; 2] {
        [self.weight, self.root]
    }
}

#[derive(CubeLaunch, CubeType)]
pub(super) struct Parts<A: Float, N: Size> {
    weight: Rows<A, N>,
    root: Rows<A, N>,
    spares: Rows<A, N>,
    root_row: usize,
    #[cube(comptime)]
    pub inputs: usize,
    #[cube(comptime)]
    pub quads: usize,
}

#[cube]
impl<A: Float, N: Size> Parts<A, N> {
    /// Stores a quad of the `first` part of `row`, or else of spare matrix `spare`.
    pub fn set(
        &mut self,
        first: bool,
        row: usize,
        spare: usize,
        input: usize,
        quad: usize,
        value: Quad<A>,
    ) {
        let inputs = comptime![self.inputs];
        if input < inputs {
            if !first {
                self.spares.set_quad::<A>(spare * inputs + input, quad, value);
            } else if row == self.root_row {
                self.root.set_quad::<A>(input, quad, value);
            } else {
                self.weight.set_quad::<A>(row * inputs + input, quad, value);
            }
        }
    }

    /// Adds to quad `place` of `row` that of `count` spare matrices, `step` apart from `spare` on.
    pub fn join(&mut self, row: usize, place: usize, spare: usize, step: usize, count: usize) {
        let (inputs, quads) = (comptime![self.inputs], comptime![self.quads]);
        let (input, quad, mut sum) = (place / quads, place % quads, zero_quad::<A>());
        if row == self.root_row {
            sum += self.root.quad::<A>(input, quad);
        } else {
            sum += self.weight.quad::<A>(row * inputs + input, quad);
        }
        for first in range_stepped(0, count, AHEAD) {
            #[unroll]
            for turn in 0..AHEAD {
                let matrix = spare + (first + turn).min(count - 1) * step;
                let value = self.spares.quad::<A>(matrix * inputs + input, quad);
                sum += select(first + turn < count, value, zero_quad::<A>());
            }
        }
        self.set(true, row, spare, input, quad, sum);
    }
}
