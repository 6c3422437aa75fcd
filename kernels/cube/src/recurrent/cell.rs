//! The equations of each cell, on one unit. Nothing else knows them apart.
//!
//! A token's record has a slot of `hidden` columns for each value. It first holds the input's share
//! in the gates, then what the step recorded, and at last the gradients of the gates.

use burn_spline_core::recurrent::Cell;
use cubecl::prelude::*;

use crate::device::Table;

/// Past this the activations are flat even in `f64`, and some devices' overflow.
const SATURATION: f32 = 40.0;

/// One unit's place in the records.
#[derive(CubeType)]
pub(super) struct Slots {
    pub token: usize,
    pub unit: usize,
    pub hidden: usize,
}

#[cube]
impl Slots {
    fn get<A: Float>(&self, records: &Table<A>, #[comptime] slot: usize) -> A {
        records.get(self.token, slot * self.hidden + self.unit)
    }

    fn set<A: Float>(&self, records: &mut Table<A>, #[comptime] slot: usize, value: A) {
        records.set(self.token, slot * self.hidden + self.unit, value);
    }
}

/// The output and the next carry, given the `state`'s share in each gate.
#[cube]
pub(super) fn forward<A: Float>(
    records: &mut Table<A>,
    at: &Slots,
    state: &Array<A>,
    carry: A,
    #[comptime] cell: Cell,
    #[comptime] wide: bool,
) -> (A, A) {
    let first = sigmoid::<A>(at.get::<A>(&*records, 0usize) + state[0], wide);
    let second = sigmoid::<A>(at.get::<A>(&*records, 1usize) + state[1], wide);
    at.set::<A>(records, 0usize, first);
    at.set::<A>(records, 1usize, second);
    if comptime![cell == Cell::Lstm] {
        let g = tanh::<A>(at.get::<A>(&*records, 2usize) + state[2], wide);
        let o = sigmoid::<A>(at.get::<A>(&*records, 3usize) + state[3], wide);
        at.set::<A>(records, 2usize, g);
        at.set::<A>(records, 3usize, o);
        at.set::<A>(records, 4usize, carry);
        let c = second * carry + first * g;
        (o * tanh::<A>(c, wide), c)
    } else {
        let n = tanh::<A>(at.get::<A>(&*records, 2usize) + first * state[2], wide);
        at.set::<A>(records, 2usize, n);
        at.set::<A>(records, 3usize, state[2]);
        at.set::<A>(records, 4usize, carry - n);
        let h = n + second * (carry - n);
        (h, h)
    }
}

/// The gradient of the carry before the step, from those of the output and of the carry after it.
#[cube]
pub(super) fn backward<A: Float>(
    records: &mut Table<A>,
    at: &Slots,
    output: A,
    carry: A,
    #[comptime] cell: Cell,
    #[comptime] wide: bool,
) -> A {
    let one = A::from_int(1);
    let (first, second) = (at.get::<A>(&*records, 0usize), at.get::<A>(&*records, 1usize));
    let (first_slope, second_slope) = (first * (one - first), second * (one - second));
    let (third, fourth, fifth) = (
        at.get::<A>(&*records, 2usize),
        at.get::<A>(&*records, 3usize),
        at.get::<A>(&*records, 4usize),
    );
    if comptime![cell == Cell::Lstm] {
        let (g, o, c) = (third, fourth, fifth);
        let squashed = tanh::<A>(second * c + first * g, wide);
        let total = carry + output * o * (one - squashed * squashed);
        at.set::<A>(records, 0usize, total * g * first_slope);
        at.set::<A>(records, 1usize, total * c * second_slope);
        at.set::<A>(records, 2usize, total * first * (one - g * g));
        at.set::<A>(records, 3usize, output * squashed * o * (one - o));
        total * second
    } else {
        let (n, state, gap, total) = (third, fourth, fifth, output + carry);
        let new = total * (one - second) * (one - n * n);
        #[unroll]
        for side in 0..2usize {
            at.set::<A>(records, comptime![3 * side], new * state * first_slope);
            at.set::<A>(records, comptime![3 * side + 1], total * gap * second_slope);
        }
        at.set::<A>(records, 2usize, new);
        at.set::<A>(records, 5usize, new * first);
        total * second
    }
}

#[cube]
fn sigmoid<A: Float>(x: A, #[comptime] wide: bool) -> A {
    let (one, exponent) = (A::from_int(1), saturated::<A>(-x));
    one / (one + if comptime![wide] { one + exp_m1::<A>(exponent) } else { exponent.exp() })
}

#[cube]
fn tanh<A: Float>(x: A, #[comptime] wide: bool) -> A {
    if comptime![wide] {
        let rise = exp_m1::<A>(saturated::<A>(x + x));
        rise / (rise + A::from_int(2))
    } else {
        saturated::<A>(x).tanh()
    }
}

/// NaN stays NaN, which `clamp` does not promise.
#[cube]
fn saturated<A: Float>(x: A) -> A {
    let limit = A::new(SATURATION);
    select(x > limit, limit, select(x < -limit, -limit, x))
}

/// eˣ − 1 in `f64`, for which Vulkan has no exponential: Taylor's series at x / 1024, doubled ten times.
#[cube]
fn exp_m1<A: Float>(x: A) -> A {
    let (small, mut sum) = (x / A::from_int(1024), A::from_int(0));
    #[unroll]
    for term in 0..8usize {
        sum = (sum + A::from_int(1)) * small / A::from_int(comptime![8 - term as i64]);
    }
    #[unroll]
    for _ in 0..10usize {
        sum *= sum + A::from_int(2);
    }
    sum
}
