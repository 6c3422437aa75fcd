//! The equations of each cell, on one unit. Nothing else knows them apart.
//!
//! A token's record has a slot of `hidden` columns for each value. It first holds the input's share
//! in the gates, then what the step recorded, and at last the gradients of the gates.

use burn_spline_core::recurrent::Cell;
use cubecl::prelude::*;

use crate::device::Table;

/// Past this the activations are flat even in `f64`, and some devices' overflow.
const SATURATION: f32 = 40.0;

/// The slots of a record, but for a projection's.
const SLOTS: usize = 6;

/// One unit's slots of one token's record. Loading them early hides their delay behind a product.
#[derive(CubeType)]
pub(super) struct Record<A: Float> {
    slots: Array<A>,
    token: usize,
    unit: usize,
    hidden: usize,
}

#[cube]
impl<A: Float> Record<A> {
    /// The first `count` slots.
    pub fn load(
        records: &Table<A>,
        token: usize,
        unit: usize,
        hidden: usize,
        #[comptime] count: usize,
    ) -> Record<A> {
        let mut slots = Array::<A>::new(SLOTS);
        #[unroll]
        for slot in 0..count {
            slots[slot] = records.get(token, slot * hidden + unit);
        }
        Record::<A> { slots, token, unit, hidden }
    }

    pub fn get(&self, #[comptime] slot: usize) -> A {
        self.slots[slot]
    }

    fn set(&mut self, records: &mut Table<A>, #[comptime] slot: usize, value: A) {
        self.slots[slot] = value;
        records.set(self.token, slot * self.hidden + self.unit, value);
    }
}

/// The output and the next carry, given the `state`'s share in each gate.
#[cube]
pub(super) fn forward<A: Float>(
    records: &mut Table<A>,
    record: &mut Record<A>,
    state: &Array<A>,
    carry: A,
    #[comptime] cell: Cell,
    #[comptime] wide: bool,
) -> (A, A) {
    let first = sigmoid::<A>(record.get(0usize) + state[0], wide);
    let second = sigmoid::<A>(record.get(1usize) + state[1], wide);
    record.set(records, 0usize, first);
    record.set(records, 1usize, second);
    if comptime![cell == Cell::Lstm] {
        let g = tanh::<A>(record.get(2usize) + state[2], wide);
        let o = sigmoid::<A>(record.get(3usize) + state[3], wide);
        record.set(records, 2usize, g);
        record.set(records, 3usize, o);
        record.set(records, 4usize, carry);
        let c = second * carry + first * g;
        (o * tanh::<A>(c, wide), c)
    } else {
        let n = tanh::<A>(record.get(2usize) + first * state[2], wide);
        record.set(records, 2usize, n);
        record.set(records, 3usize, state[2]);
        record.set(records, 4usize, carry - n);
        let h = n + second * (carry - n);
        (h, h)
    }
}

/// The gradient of the carry before the step, from those of the output and of the carry after it.
#[cube]
pub(super) fn backward<A: Float>(
    records: &mut Table<A>,
    record: &mut Record<A>,
    output: A,
    carry: A,
    #[comptime] cell: Cell,
    #[comptime] wide: bool,
) -> A {
    let one = A::from_int(1);
    let (first, second) = (record.get(0usize), record.get(1usize));
    let (first_slope, second_slope) = (first * (one - first), second * (one - second));
    let (third, fourth, fifth) = (record.get(2usize), record.get(3usize), record.get(4usize));
    if comptime![cell == Cell::Lstm] {
        let (g, o, c) = (third, fourth, fifth);
        let squashed = tanh::<A>(second * c + first * g, wide);
        let total = carry + output * o * (one - squashed * squashed);
        record.set(records, 0usize, total * g * first_slope);
        record.set(records, 1usize, total * c * second_slope);
        record.set(records, 2usize, total * first * (one - g * g));
        record.set(records, 3usize, output * squashed * o * (one - o));
        total * second
    } else {
        let (n, state, gap, total) = (third, fourth, fifth, output + carry);
        let new = total * (one - second) * (one - n * n);
        #[unroll]
        for side in 0..2usize {
            record.set(records, comptime![3 * side], new * state * first_slope);
            record.set(records, comptime![3 * side + 1], total * gap * second_slope);
        }
        record.set(records, 2usize, new);
        record.set(records, 5usize, new * first);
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
