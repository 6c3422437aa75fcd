//! The sigmoid and the hyperbolic tangent, to within a few units in the last place. NaN stays NaN.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::Vector;
use crate::Real;

/// Past this, e⁻ᵃ is lost beside 1 even in `f64`. Stopping here keeps gates clear of subnormals.
const SATURATION: f64 = 40.0;
/// The leading bits of ln 2, so few that their products with exponents are exact.
const LN_2_HEAD: f64 = 355.0 / 512.0;

#[inline(always)]
pub(crate) fn sigmoid<S: Simd, T: Real>(x: Vector<S, T>) -> Vector<S, T> {
    let (scale, rest) = decay::<S, T>(x.abs());
    let (small, one) = (scale.mul_add(rest, scale), constant::<S, T>(x, 1.0));
    x.simd_lt(constant::<S, T>(x, 0.0)).select(small, one) / (one + small)
}

#[inline(always)]
pub(crate) fn tanh<S: Simd, T: Real>(x: Vector<S, T>) -> Vector<S, T> {
    let fall = exp_m1_of_negative::<S, T>(x.abs() + x.abs());
    (fall / (fall + constant::<S, T>(x, 2.0))).copysign(x)
}

/// e⁻ᵃ − 1 for a ≥ 0, summed so that nothing cancels near 0.
#[inline(always)]
pub(crate) fn exp_m1_of_negative<S: Simd, T: Real>(a: Vector<S, T>) -> Vector<S, T> {
    let (scale, rest) = decay::<S, T>(a);
    scale.mul_add(rest, scale - constant::<S, T>(a, 1.0))
}

/// `scale` and `rest` such that e⁻ᵃ = scale · (1 + rest), for a ≥ 0; `scale` is a power of two.
#[inline(always)]
fn decay<S: Simd, T: Real>(a: Vector<S, T>) -> (Vector<S, T>, Vector<S, T>) {
    let limit = constant::<S, T>(a, SATURATION);
    let a = a.simd_gt(limit).select(limit, a);
    // Adding this rounds to a whole number, and leaves its biased exponent in the lowest bits.
    let rounder = constant::<S, T>(a, (1_u64 << T::FRACTION_BITS) as f64 + T::EXPONENT_BIAS);
    let rounded = a.mul_add(constant::<S, T>(a, -LOG2_E), rounder);
    let exponent = rounded - rounder;
    let r = exponent.mul_sub(constant::<S, T>(a, -LN_2_HEAD), a);
    let r = exponent.mul_add(constant::<S, T>(a, LN_2_HEAD - LN_2), r);

    // Taylor's series, for |r| ≤ ln 2 / 2.
    let degree = if size_of::<T>() == 4 { 7 } else { 13 };
    let mut sum = constant::<S, T>(a, INVERSE_FACTORIALS[degree]);
    for &coefficient in INVERSE_FACTORIALS[1..degree].iter().rev() {
        sum = sum.mul_add(r, constant::<S, T>(a, coefficient));
    }
    (SimdFloat::from_bits(rounded.to_bits() << T::FRACTION_BITS), sum * r)
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let (mut table, mut n) = ([1.0; 14], 1);
    while n < table.len() {
        table[n] = table[n - 1] / n as f64;
        n += 1;
    }
    table
};

/// `value` in every lane of a vector like `like`.
#[inline(always)]
pub(crate) fn constant<S: Simd, T: Real>(like: Vector<S, T>, value: f64) -> Vector<S, T> {
    SimdBase::splat(like.token(), T::of(value))
}
