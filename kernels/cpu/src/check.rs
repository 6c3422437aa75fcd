//! Finding the first value that is out of range, at the speed of memory.

use burn_spline_core::{COORDINATE_SLACK, parallel};
use fearless_simd::dispatch;

use crate::matrix::{rows_per_task, stream_cycles};
use crate::{Index, Isa, Real};

/// The place of the first index outside `0..len`.
pub fn first_bad_index<I: Index>(indices: &[I], len: usize) -> Option<usize> {
    first_not(
        indices,
        #[inline(always)]
        |index| index.is_below(len),
    )
}

/// The place of the first coordinate that is NaN or too far outside [0, 1].
pub fn first_bad_coordinate<T: Real>(coordinates: &[T]) -> Option<usize> {
    let (low, high) = (T::of(-COORDINATE_SLACK), T::of(1.0 + COORDINATE_SLACK));
    first_not(
        coordinates,
        #[inline(always)]
        |u| (u >= low) & (u <= high),
    )
}

fn first_not<A: Copy + Sync>(values: &[A], good: impl Fn(A) -> bool + Sync) -> Option<usize> {
    let (isa, step) = (Isa::current(), rows_per_task(1));
    // A loop that cannot stop early is one that vectorises.
    let all_good =
        |part: &[A]| dispatch!(isa.0, _ => part.iter().fold(true, |all, &value| all & good(value)));
    let parts = parallel::map_with(
        stream_cycles(values.len()),
        values.chunks(step),
        || (),
        |(), part| all_good(part),
    );
    let start = parts.iter().position(|&all_good| !all_good)? * step;
    Some(start + values[start..].iter().position(|&value| !good(value))?)
}
