//! Copying the result piece by piece, each from the same pattern of offsets in the source.

use std::cmp::Reverse;

use burn_spline_core::CopyAxis;

use fearless_simd::dispatch;

use super::{Bits, Output, for_each_part, offsets};
use crate::Isa;
use crate::simd::prefetch;

/// The elements of a piece: few enough that the lines which it half uses wait in L1 for the next.
const PIECE: usize = 1024;
/// The most pages that a piece reads from, so that their addresses stay in the TLB.
const PAGES: usize = 64;
/// Runs up to this length are moved as if they had it, each overwriting what the last took too much.
const SHORT_RUN: usize = 8;
/// Longer runs are cut up, for the threads to share.
const LONGEST_RUN: usize = 1 << 16;

pub(super) fn copy<E: Bits>(isa: Isa, mut axes: Vec<CopyAxis>, source: &[E], out: &Output<'_, E>) {
    let len = CopyAxis::count(&axes);
    let run = axes.pop_if(|last| last.from == 1).map_or(1, |last| last.extent);
    if axes.is_empty() {
        return for_each_part(
            len.div_ceil(LONGEST_RUN),
            len,
            || (),
            |(), part| {
                let range = part * LONGEST_RUN..len.min((part + 1) * LONGEST_RUN);
                // SAFETY: the parts are separate.
                dispatch!(isa.0, _simd => unsafe { out.write(range.start, &source[range], 0) });
            },
        );
    }

    // A piece has the innermost axes whole, and some positions of the one that is cut.
    let whole = (1..axes.len())
        .find(|&first| CopyAxis::count(&axes[first..]) * run <= PIECE)
        .unwrap_or(axes.len());
    let (cut, slice) = (axes[whole - 1], CopyAxis::count(&axes[whole..]));
    let positions = (PIECE / (slice * run))
        .min(PAGES * (4096 / size_of::<E>() / cut.from.max(1)).max(1))
        .clamp(1, cut.extent);
    let mut table = vec![0];
    for axis in axes[whole..].iter().rev().chain([&CopyAxis { extent: positions, ..cut }]) {
        table = (0..axis.extent)
            .flat_map(|position| table.iter().map(move |inner| position * axis.from + inner))
            .collect();
    }
    // Successive pieces are those nearest in the source.
    let mut outer = axes[..whole - 1].to_vec();
    let pieces = CopyAxis {
        extent: cut.extent.div_ceil(positions),
        from: positions * cut.from,
        to: positions * cut.to,
    };
    outer.push(pieces);
    outer.sort_by_key(|axis| Reverse(axis.from));
    let next = outer[outer.len() - 1];

    for_each_part(
        CopyAxis::count(&outer),
        len,
        || vec![E::zeroed(); (table.len() + 1) * SHORT_RUN],
        |buffer, piece| {
            let [from, to] = offsets(&outer, piece);
            let left = cut.extent - to / cut.to % cut.extent;
            let (source, table) = (&source[from..], &table[..left.min(positions) * slice]);
            dispatch!(isa.0, _simd => {
                if run <= SHORT_RUN {
                    match (run, slice, cut.from) {
                        (1, 1, 2) => pick::<E, 2>(source, &mut buffer[..table.len()]),
                        (1, 1, 3) => pick::<E, 3>(source, &mut buffer[..table.len()]),
                        (1, 1, 4) => pick::<E, 4>(source, &mut buffer[..table.len()]),
                        (1, 2, 1) => weave::<E, 2>(source, table, buffer),
                        (1, 3, 1) => weave::<E, 3>(source, table, buffer),
                        (1, 4, 1) => weave::<E, 4>(source, table, buffer),
                        _ => gather(source, table, run, buffer),
                    }
                    // SAFETY: a piece is one stretch of the result, which no other piece has.
                    return unsafe { out.write(to, &buffer[..table.len() * run], next.to) };
                }
                for (index, &offset) in table.iter().enumerate() {
                    let ahead = source.as_ptr().wrapping_add(offset + next.from);
                    (0..run.min(PIECE)).step_by(64 / size_of::<E>()).for_each(|at| prefetch(ahead.wrapping_add(at)));
                    // SAFETY: as above.
                    unsafe { out.write(to + index * run, &source[offset..][..run], next.to) };
                }
            });
        },
    );
}

#[inline(always)]
fn gather<E: Bits>(source: &[E], table: &[usize], run: usize, buffer: &mut [E]) {
    if run == 1 {
        return buffer.iter_mut().zip(table).for_each(|(value, &offset)| *value = source[offset]);
    }
    for (index, &offset) in table.iter().enumerate() {
        prefetch(source.as_ptr().wrapping_add(offset).wrapping_byte_add(128));
        let to = &mut buffer[index * run..][..SHORT_RUN];
        match source[offset..].first_chunk::<SHORT_RUN>() {
            Some(values) => to.copy_from_slice(values),
            None => to.iter_mut().zip(&source[offset..]).for_each(|(to, &value)| *to = value),
        }
    }
}

/// Every `N`-th element, such as one colour of some pixels. A constant step compiles to shuffles.
#[inline(always)]
fn pick<E: Bits, const N: usize>(source: &[E], buffer: &mut [E]) {
    let (last, rest) = buffer.split_last_mut().expect("a piece has an element");
    *last = source[rest.len() * N];
    fetch_after(&source[..rest.len() * N]);
    for (value, group) in rest.iter_mut().zip(source.as_chunks::<N>().0) {
        *value = group[0];
    }
}

/// The reverse: one element of each of `N` runs in turn.
#[inline(always)]
fn weave<E: Bits, const N: usize>(source: &[E], table: &[usize], buffer: &mut [E]) {
    let groups = &mut buffer.as_chunks_mut::<N>().0[..table.len() / N];
    let runs: [_; N] = std::array::from_fn(|run| &source[table[run]..][..groups.len()]);
    runs.iter().for_each(|run| fetch_after(run));
    for (at, group) in groups.iter_mut().enumerate() {
        for (value, run) in group.iter_mut().zip(runs) {
            *value = run[at];
        }
    }
}

/// Asks for as much again as `run`, which is what the next piece will read.
#[inline(always)]
fn fetch_after<E>(run: &[E]) {
    (0..size_of_val(run))
        .step_by(64)
        .for_each(|at| prefetch(run.as_ptr_range().end.wrapping_byte_add(at)));
}
