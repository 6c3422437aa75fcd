//! The sum, mean or maximum of each group of rows.

use burn_spline_core::{Aggregation, Groups, parallel};
use fearless_simd::dispatch;

use crate::matrix::{Matrix, rows_per_task};
use crate::memory::write_once;
use crate::simd::prefetch;
use crate::{Isa, Real};

/// The winner of a group that has no rows.
pub(crate) const NO_WINNER: i32 = -1;
/// A larger group is reduced in parts of so many rows, which threads share and which keeps sums exact.
const PART: usize = 1024;
/// How many rows are on their way from memory at once.
const ROWS_AHEAD: usize = 8;

/// A reduction of `items` matrices of `width` columns, none of which is 0, under the same groups.
pub struct Segments<'a> {
    /// The groups of each item's rows.
    pub groups: &'a Groups,
    /// How a group's rows are combined.
    pub aggregation: Aggregation,
    /// The number of matrices.
    pub items: usize,
    /// Their columns.
    pub width: usize,
}

impl Segments<'_> {
    /// A row for each item and group, 0 if that is empty; and under a maximum each element's row.
    pub fn forward<T: Real>(&self, x: &[T]) -> (Vec<T>, Vec<i32>) {
        let (isa, members, count, width) =
            (Isa::current(), self.groups.members(), self.groups.count(), self.width);
        let (rows, won) =
            (members.edges.len(), if self.aggregation == Aggregation::Max { width } else { 0 });
        let (step, mut all_winners) =
            (rows_per_task(width * rows.div_ceil(count.max(1))), Vec::new());
        let out = write_once(self.items * count * width, |out| {
            all_winners = write_once(self.items * count * won, |mut winners| {
                let tasks = out
                    .into_rows(width, step)
                    .map(|(places, out)| (winners.take(places.len() * won), places, out));
                parallel::for_each(
                    x.len() + 20 * self.items * rows,
                    tasks,
                    |(mut winners, places, mut out)| {
                        dispatch!(isa.0, _ => for place in places {
                            let x = Matrix::dense(&x[place / count * rows * width..][..rows * width], width);
                            let own = members.places(place % count);
                            for &row in members.edges.iter().take(own.end + ROWS_AHEAD).skip(own.start + ROWS_AHEAD).take(ROWS_AHEAD) {
                                x.row(row as usize).iter().step_by(64 / size_of::<T>()).take(4).for_each(|value| prefetch(value));
                            }
                            let (own, out, winners) = (&members.edges[own], out.zeros(width), winners.zeros(won));
                            match own.len() > PART {
                                true => fold_in_parts(isa, x, own, out, winners),
                                false => fold(x, own, out, winners),
                            }
                            if self.aggregation == Aggregation::Mean && own.len() > 1 {
                                out.iter_mut().for_each(|sum| *sum /= T::of(own.len() as f64));
                            }
                        });
                    },
                );
            });
        });
        (out, all_winners)
    }

    /// The gradient of `x`, from that of the result.
    pub fn backward<T: Real>(&self, grad: &[T], winners: &[i32]) -> Vec<T> {
        let (isa, members, assignment, width) =
            (Isa::current(), self.groups.members(), self.groups.assignment(), self.width);
        let (rows, len) = (assignment.len(), self.items * assignment.len() * width);
        write_once(len, |out| {
            parallel::for_each(
                len,
                out.into_rows(width, rows_per_task(width)),
                |(places, mut out)| {
                    dispatch!(isa.0, _ => for place in places {
                        let (row, first) = (place % rows, place / rows * self.groups.count());
                        let [group, ahead] = [row, (row + ROWS_AHEAD).min(rows - 1)].map(|row| first + assignment[row] as usize);
                        prefetch(&grad[ahead * width]);
                        let (grad, out) = (&grad[group * width..][..width], out.zeros(width));
                        let size = match self.aggregation {
                            Aggregation::Sum => T::one(),
                            Aggregation::Mean => T::of(members.places(group - first).len() as f64),
                            Aggregation::Max => {
                                prefetch(&winners[ahead * width]);
                                keep_won(grad, &winners[group * width..][..width], row as i32, out);
                                continue;
                            }
                        };
                        out.iter_mut().zip(grad).for_each(|(out, &grad)| *out = grad / size);
                    });
                },
            );
        })
    }
}

/// Sets `out`, which is zero, to the maximum of `rows` if there is room for `winners`, or else to their sum.
#[inline(always)]
fn fold<T: Real>(x: Matrix<'_, T>, rows: &[u32], out: &mut [T], winners: &mut [i32]) {
    if !winners.is_empty() {
        return take_largest(x, rows, out, winners);
    }
    for &row in rows {
        out.iter_mut().zip(x.row(row as usize)).for_each(|(sum, &value)| *sum += value);
    }
}

fn fold_in_parts<T: Real>(
    isa: Isa,
    x: Matrix<'_, T>,
    rows: &[u32],
    out: &mut [T],
    winners: &mut [i32],
) {
    let (width, won) = (out.len(), winners.len());
    let parts = parallel::map_with(
        rows.len() * width,
        rows.chunks(PART),
        || (),
        |(), rows| {
            let (mut out, mut winners) = (vec![T::zero(); width], vec![0; won]);
            dispatch!(isa.0, _ => fold(x, rows, &mut out, &mut winners));
            (out, winners)
        },
    );
    let partial: Vec<T> = parts.iter().flat_map(|(out, _)| out).copied().collect();
    fold(
        Matrix::dense(&partial, width),
        &(0..parts.len() as u32).collect::<Vec<_>>(),
        out,
        winners,
    );
    winners
        .iter_mut()
        .enumerate()
        .for_each(|(column, winner)| *winner = parts[*winner as usize].1[column]);
}

/// The first largest of the `incoming` messages in each channel, NaN being larger than any number.
#[inline(always)]
pub(crate) fn take_largest<T: Real>(
    messages: Matrix<'_, T>,
    incoming: &[u32],
    best: &mut [T],
    winners: &mut [i32],
) {
    let Some((&first, rest)) = incoming.split_first() else {
        return winners.fill(NO_WINNER);
    };
    best.copy_from_slice(messages.row(first as usize));
    winners.fill(first as i32);
    for &message in rest {
        for ((best, winner), &value) in
            best.iter_mut().zip(winners.iter_mut()).zip(messages.row(message as usize))
        {
            let wins = (value > *best) | (value.is_nan() & !best.is_nan());
            *best = if wins { value } else { *best };
            *winner = if wins { message as i32 } else { *winner };
        }
    }
}

#[inline(always)]
pub(crate) fn keep_won<T: Real>(grad: &[T], winners: &[i32], message: i32, routed: &mut [T]) {
    for ((routed, &grad), &winner) in routed.iter_mut().zip(grad).zip(winners) {
        *routed = if winner == message { grad } else { T::zero() };
    }
}
