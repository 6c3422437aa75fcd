use bytemuck::Pod;
use fearless_simd::SimdFloatElement;
use num_traits::{AsPrimitive, Float};

/// A type that the kernels compute in: `f32` or `f64`.
pub trait Real: SimdFloatElement + Float + Pod + Send + Sync {
    /// The bits below the exponent.
    const FRACTION_BITS: u32;
    /// What is stored for an exponent of 0.
    const EXPONENT_BIAS: f64;

    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// A whole number below 2^22 as an integer. Unlike `as`, this compiles to vector code.
    fn to_index(self) -> u32;
}

macro_rules! real {
    ($($float:ty),*) => {$(
        impl Real for $float {
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: f64 = (Self::MAX_EXP - 1) as f64;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_index(self) -> u32 {
                // Adding 1/ε leaves the integer in the low bits of the mantissa.
                (self + 1.0 / Self::EPSILON).to_bits() as u32 & ((1 << 22) - 1)
            }
        }
    )*};
}
real!(f32, f64);

/// A type that backends keep indices in: `i32` or `i64`.
pub trait Index:
    AsPrimitive<u32> + AsPrimitive<i64> + TryFrom<i64> + Pod + Default + Send + Sync
{
    /// No position at all.
    const NONE: Self;

    /// `index`, which is below 2^31.
    fn of(index: u32) -> Self;

    /// The position that this stands for, given that it is one.
    #[inline(always)]
    fn get(self) -> usize {
        AsPrimitive::<u32>::as_(self) as usize
    }

    /// Whether this is a position in `0..len`.
    #[inline(always)]
    fn is_below(self, len: usize) -> bool {
        (AsPrimitive::<i64>::as_(self) as u64) < len as u64
    }
}

impl Index for i32 {
    const NONE: Self = -1;

    #[inline(always)]
    fn of(index: u32) -> Self {
        index as Self
    }
}

impl Index for i64 {
    const NONE: Self = -1;

    #[inline(always)]
    fn of(index: u32) -> Self {
        index.into()
    }
}
