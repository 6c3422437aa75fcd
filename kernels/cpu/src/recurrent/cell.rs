//! The equations of each cell, on one vector of units. Nothing else knows them apart.

use burn_spline_core::recurrent::Cell;
use fearless_simd::prelude::*;

use crate::Real;
use crate::simd::{Vector, constant, sigmoid, tanh};

/// What a step leaves for its backward pass.
pub type Record<S, T> = [Vector<S, T>; Cell::RECORDED];

/// A cell of `G` gates.
pub trait Equations<const G: usize> {
    const CELL: Cell;

    /// From the input's and the state's shares in each gate, to the output and the record.
    fn forward<S: Simd, T: Real>(
        shares: [[Vector<S, T>; G]; 2],
        carry: &mut Vector<S, T>,
    ) -> (Vector<S, T>, Record<S, T>);

    /// From the gradients of the output and the carry, to those of the two shares.
    fn backward<S: Simd, T: Real>(
        record: Record<S, T>,
        output: Vector<S, T>,
        carry: &mut Vector<S, T>,
    ) -> [[Vector<S, T>; G]; 2];
}

/// `c' = f·c + i·g`, and the output is `o·tanh(c')`.
pub struct Lstm;

impl Equations<4> for Lstm {
    const CELL: Cell = Cell::Lstm;

    #[inline(always)]
    fn forward<S: Simd, T: Real>(
        [input, state]: [[Vector<S, T>; 4]; 2],
        carry: &mut Vector<S, T>,
    ) -> (Vector<S, T>, Record<S, T>) {
        let (i, f) = (sigmoid::<S, T>(input[0] + state[0]), sigmoid::<S, T>(input[1] + state[1]));
        let (g, o) = (tanh::<S, T>(input[2] + state[2]), sigmoid::<S, T>(input[3] + state[3]));
        let c = std::mem::replace(carry, f.mul_add(*carry, i * g));
        (o * tanh::<S, T>(*carry), [i, f, g, o, c])
    }

    #[inline(always)]
    fn backward<S: Simd, T: Real>(
        [i, f, g, o, c]: Record<S, T>,
        output: Vector<S, T>,
        carry: &mut Vector<S, T>,
    ) -> [[Vector<S, T>; 4]; 2] {
        let (one, squashed) = (constant::<S, T>(c, 1.0), tanh::<S, T>(f.mul_add(c, i * g)));
        let cell = (output * o).mul_add(one - squashed * squashed, *carry);
        *carry = cell * f;
        let gates = [
            cell * g * (i * (one - i)),
            cell * c * (f * (one - f)),
            cell * i * (one - g * g),
            output * squashed * (o * (one - o)),
        ];
        [gates; 2]
    }
}

/// `n = tanh(input + r·state)`, and `h' = n + z·(h − n)`.
pub struct Gru;

impl Equations<3> for Gru {
    const CELL: Cell = Cell::Gru;

    #[inline(always)]
    fn forward<S: Simd, T: Real>(
        [input, state]: [[Vector<S, T>; 3]; 2],
        carry: &mut Vector<S, T>,
    ) -> (Vector<S, T>, Record<S, T>) {
        let (r, z) = (sigmoid::<S, T>(input[0] + state[0]), sigmoid::<S, T>(input[1] + state[1]));
        let n = tanh::<S, T>(r.mul_add(state[2], input[2]));
        let gap = *carry - n;
        *carry = z.mul_add(gap, n);
        (*carry, [r, z, n, state[2], gap])
    }

    #[inline(always)]
    fn backward<S: Simd, T: Real>(
        [r, z, n, state, gap]: Record<S, T>,
        output: Vector<S, T>,
        carry: &mut Vector<S, T>,
    ) -> [[Vector<S, T>; 3]; 2] {
        let (one, total) = (constant::<S, T>(n, 1.0), output + *carry);
        *carry = total * z;
        let new = total * (one - z) * (one - n * n);
        let (reset, update) = (new * state * (r * (one - r)), total * gap * (z * (one - z)));
        [[reset, update, new], [reset, update, new * r]]
    }
}
