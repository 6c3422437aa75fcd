//! The innermost loops, each written once for all vector widths.

mod activation;
mod copy;
mod isa;
mod product;
mod terms;

pub(crate) use activation::{constant, exp_m1_of_negative, sigmoid, tanh};
pub(crate) use copy::{MOST_LANES, turn};
pub use isa::Isa;
pub use product::{Part, Rows, RowsMut};
pub use terms::{NARROW, Pairs};

use fearless_simd::prelude::*;

use crate::Real;

/// The widest vector of `T` that the instruction set `S` has.
pub(crate) type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

/// The first `N` vectors of `from`.
#[inline(always)]
pub(crate) fn load<S: Simd, T: Real, const N: usize>(simd: S, from: &[T]) -> [Vector<S, T>; N] {
    let lanes = Vector::<S, T>::LEN;
    let (from, mut vectors) = (&from[..N * lanes], zeros::<S, T, N>(simd));
    for (v, vector) in vectors.iter_mut().enumerate() {
        *vector = SimdBase::from_slice(simd, &from[v * lanes..][..lanes]);
    }
    vectors
}

/// The first `count` elements of `from`, or a vector's worth, followed by zeros.
#[inline(always)]
pub(crate) fn load_prefix<S: Simd, T: Real>(simd: S, from: &[T], count: usize) -> Vector<S, T> {
    let (lanes, zero) = (Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::zero()));
    if from.len() < lanes {
        let mut vector = zero;
        vector.as_mut_slice()[..count].copy_from_slice(&from[..count]);
        return vector;
    }
    let [vector] = load::<S, T, 1>(simd, from);
    if count >= lanes {
        return vector;
    }
    <Vector<S, T> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << count) - 1).select(vector, zero)
}

#[inline(always)]
pub(crate) fn store<S: Simd, T: Real, const N: usize>(vectors: [Vector<S, T>; N], to: &mut [T]) {
    let lanes = Vector::<S, T>::LEN;
    let to = &mut to[..N * lanes];
    for (v, vector) in vectors.iter().enumerate() {
        vector.store_slice(&mut to[v * lanes..][..lanes]);
    }
}

#[inline(always)]
pub(crate) fn zeros<S: Simd, T: Real, const N: usize>(simd: S) -> [Vector<S, T>; N] {
    [SimdBase::splat(simd, T::zero()); N]
}

/// `sums += scale · vectors`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd, T: Real, const N: usize>(
    simd: S,
    sums: &mut [Vector<S, T>; N],
    scale: T,
    vectors: &[Vector<S, T>; N],
) {
    let scale = Vector::<S, T>::splat(simd, scale);
    for (sum, &vector) in sums.iter_mut().zip(vectors) {
        *sum = scale.mul_add(vector, *sum);
    }
}

/// `to += scale · vectors`, in memory.
#[inline(always)]
pub(crate) fn add_to<S: Simd, T: Real, const N: usize>(
    simd: S,
    to: &mut [T],
    scale: T,
    vectors: &[Vector<S, T>; N],
) {
    let mut sums = load::<S, T, N>(simd, to);
    add_scaled::<S, T, N>(simd, &mut sums, scale, vectors);
    store::<S, T, N>(sums, to);
}

#[inline(always)]
pub(crate) fn dot<S: Simd, T: Real, const N: usize>(
    left: [Vector<S, T>; N],
    right: [Vector<S, T>; N],
) -> T {
    let mut sum = left[0] * right[0];
    for v in 1..N {
        sum = left[v].mul_add(right[v], sum);
    }
    sum.reduce_sum()
}

/// Loads `N` vectors from chosen rows of a matrix, with one bounds check where slicing takes two.
#[derive(Clone, Copy)]
pub(crate) struct Picker<'a, S, T, const N: usize> {
    simd: S,
    data: &'a [T],
    stride: usize,
    /// The number of offsets at which the vectors fit.
    offsets: usize,
}

impl<'a, S: Simd, T: Real, const N: usize> Picker<'a, S, T, N> {
    #[inline(always)]
    pub(crate) fn new(simd: S, data: &'a [T], stride: usize) -> Self {
        Self {
            simd,
            data,
            stride,
            offsets: (data.len() + 1).saturating_sub(N * Vector::<S, T>::LEN),
        }
    }

    #[inline(always)]
    pub(crate) fn row(self, row: u32) -> [Vector<S, T>; N] {
        let offset = row as usize * self.stride;
        assert!(offset < self.offsets, "a row lies outside its matrix");
        // SAFETY: by the definition of `offsets`, the range ends within `data`.
        let vectors = unsafe { self.data.get_unchecked(offset..offset + N * Vector::<S, T>::LEN) };
        load::<S, T, N>(self.simd, vectors)
    }
}

/// Covers `0..width` with panels of up to `most` vectors, running `body` for each with its first
/// column and its number of vectors as a constant.
macro_rules! for_each_panel {
    ($width:expr, $lanes:expr, $most:expr, |$column:ident, $vectors:ident| $body:expr) => {{
        let mut $column = 0;
        while $column < $width {
            let left = ($width - $column).div_ceil($lanes);
            // Five vectors go as three and two, since a lone one keeps too few registers busy.
            let vectors = if left == 5 { 3 } else { left }.min($most);
            for_each_panel!(@with $vectors = vectors, [1 2 3 4], $body);
            $column += vectors * $lanes;
        }
    }};
    (@with $name:ident = $value:expr, [$($choice:literal)*], $body:expr) => {
        match $value {
            $($choice => {
                const $name: usize = $choice;
                $body
            })*
            _ => unreachable!("a panel has one to four vectors"),
        }
    };
}
pub(crate) use for_each_panel;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
