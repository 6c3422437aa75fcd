//! Copying a strided tensor into a contiguous one, which is what any transposition comes to.
//!
//! Where source and result run along different axes, `tiles` turns blocks in registers. Where they
//! share their innermost axis, or the blocks would be mostly empty, `pieces` follows a table.

mod join;
mod pieces;
mod tiles;

use std::marker::PhantomData;

use burn_spline_core::{CopyAxis, parallel};
use bytemuck::Pod;
use fearless_simd::{prelude::*, u8x16, u16x8};

pub use join::{Part, join};

use crate::Isa;
use crate::simd::prefetch;

/// The bits of an element of any type: `u8`, `u16`, `u32` or `u64`.
pub trait Bits: Pod + Send + Sync {
    /// A vector with few enough lanes for a square of them to fit the registers.
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
}

macro_rules! bits {
    ($($bits:ty: $vector:ty),*) => {$(
        impl Bits for $bits {
            type Vector<S: Simd> = $vector;
        }
    )*};
}
bits!(u8: u8x16<S>, u16: u16x8<S>, u32: S::u32s, u64: S::u64s);

/// The elements of `source` in row-major order, given each axis's extent and stride.
pub fn contiguous<E: Bits>(
    source: &[E],
    axes: impl DoubleEndedIterator<Item = (usize, usize)>,
) -> Vec<E> {
    let axes = CopyAxis::merged(axes);
    let len = CopyAxis::count(&axes);
    let mut result = Vec::with_capacity(len);
    if len > 0 {
        let out = Output { start: result.as_mut_ptr(), len, borrow: PhantomData };
        match tiles::Tiles::plan::<E>(&axes) {
            Some(tiles) => tiles.copy(Isa::current(), source, &out),
            None => pieces::copy(Isa::current(), axes, source, &out),
        }
    }
    // SAFETY: both ways visit every combination of positions along the axes, whose strides in the
    // result are those of a contiguous tensor of `len` elements; so all of these are written.
    unsafe { result.set_len(len) };
    result
}

/// A result whose scattered runs are written by many threads.
struct Output<'a, E> {
    start: *mut E,
    len: usize,
    borrow: PhantomData<&'a mut [E]>,
}

// SAFETY: the only access is `write`, whose callers keep to separate elements.
unsafe impl<E: Send> Sync for Output<'_, E> {}

impl<E: Copy> Output<'_, E> {
    /// Writes `values` at `offset`, while fetching the run that is `next` further on.
    ///
    /// `memcpy` would wait for each run's lines to arrive, and its string instruction is slow on
    /// runs that are not aligned alike.
    ///
    /// # Safety
    ///
    /// No other thread writes these elements.
    #[inline(always)]
    unsafe fn write(&self, offset: usize, values: &[E], next: usize) {
        assert!(offset + values.len() <= self.len, "a run lies outside its result");
        let (start, line) = (self.start.wrapping_add(offset), 64 / size_of::<E>());
        let copy = |at: usize, count: usize| {
            prefetch(start.wrapping_add(at + next));
            // SAFETY: this lies within the run, and so within an allocation that nothing else refers to.
            unsafe {
                start.add(at).copy_from_nonoverlapping(values[at..][..count].as_ptr(), count)
            };
        };
        match values.len().checked_sub(line) {
            Some(last) => {
                (0..last).step_by(line).for_each(|at| copy(at, line));
                copy(last, line);
            }
            None => copy(0, values.len()),
        }
    }
}

/// The offsets in source and result of element `index` along `axes`.
#[inline(always)]
fn offsets(axes: &[CopyAxis], mut index: usize) -> [usize; 2] {
    axes.iter().rev().fold([0, 0], |[from, to], axis| {
        let position = index % axis.extent;
        index /= axis.extent;
        [from + position * axis.from, to + position * axis.to]
    })
}

/// Runs `work` on each of `count` parts of a copy of `len` elements, with a buffer for each thread.
fn for_each_part<B>(
    count: usize,
    len: usize,
    buffer: impl Fn() -> B + Sync,
    work: impl Fn(&mut B, usize) + Sync,
) {
    const ELEMENTS_OF_A_TASK: usize = 1 << 15;
    let step = count.div_ceil(len.div_ceil(ELEMENTS_OF_A_TASK));
    parallel::for_each_with(len, (0..count).step_by(step), buffer, |buffer, first| {
        (first..count.min(first + step)).for_each(|part| work(buffer, part));
    });
}
