//! Numbers as signed integers that are larger the sooner they come.

use burn_spline_core::Encoding;
use bytemuck::Pod;
use fearless_simd::{SimdIntElement, prelude::*};
use num_traits::AsPrimitive;

pub type Keys<S, W> = <W as SimdIntElement>::Native<S>;

/// The bits of a number of any [`Encoding`]: `i32` or `i64`.
pub trait Word: SimdIntElement + AsPrimitive<usize> + Pod + Send + Sync {
    /// A key and its index in one number, which is smaller the sooner they come.
    type Entry: Ord + Copy + Default + Send + Sync;
    /// The least key, which is also the sign bit.
    const LEAST: Self;
    /// The bits of the float infinity.
    const INFINITY: Self;

    /// A count that is known to fit.
    fn small(count: usize) -> Self;

    /// The entry of this key at `index`.
    fn entry(self, index: usize) -> Self::Entry;

    /// The index of `entry`.
    fn index(entry: Self::Entry) -> usize;
}

macro_rules! word {
    ($($word:ty, $float:ty, $entry:ty);*) => {$(
        impl Word for $word {
            type Entry = $entry;
            const LEAST: Self = Self::MIN;
            const INFINITY: Self = <$float>::INFINITY.to_bits() as Self;

            #[inline(always)]
            fn small(count: usize) -> Self {
                count as Self
            }

            #[inline(always)]
            fn entry(self, index: usize) -> $entry {
                <$entry>::from(!self) << 32 | index as $entry
            }

            #[inline(always)]
            fn index(entry: $entry) -> usize {
                entry as u32 as usize
            }
        }
    )*};
}
word!(i32, f32, i64; i64, f64, i128);

/// How bits become keys.
#[derive(Clone, Copy)]
pub struct Order<W> {
    float: bool,
    /// The bits to invert at the end.
    flip: W,
}

impl<W: Word> Order<W> {
    pub fn new(encoding: Encoding, largest: bool) -> Self {
        let flip = if encoding == Encoding::Unsigned { W::LEAST } else { W::default() };
        Self { float: encoding == Encoding::Float, flip: if largest { flip } else { !flip } }
    }

    #[inline(always)]
    pub fn key(self, bits: W) -> W {
        let (zero, size) = (W::default(), bits & !W::LEAST);
        let float = if size > W::INFINITY {
            !W::LEAST
        } else if bits < zero {
            zero - size
        } else {
            size
        };
        (if self.float { float } else { bits }) ^ self.flip
    }

    /// [`Order::key`] of the first vector of `row`.
    #[inline(always)]
    pub fn keys<S: Simd>(self, simd: S, row: &[W]) -> Keys<S, W> {
        let splat = |value: W| Keys::<S, W>::splat(simd, value);
        let bits = Keys::<S, W>::from_slice(simd, &row[..Keys::<S, W>::LEN]);
        if !self.float {
            return bits ^ splat(self.flip);
        }
        let (zero, size) = (splat(W::default()), bits & splat(!W::LEAST));
        let number = bits.simd_lt(zero).select(zero - size, size);
        size.simd_gt(splat(W::INFINITY)).select(splat(!W::LEAST), number) ^ splat(self.flip)
    }
}
