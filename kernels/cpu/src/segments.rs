//! The sum, mean or maximum of each group of rows.

use std::hint::select_unpredictable;
use std::ops::Range;

use burn_spline_core::{Aggregation, Groups, parallel};
use fearless_simd::dispatch;

use crate::matrix::{Matrix, rows_per_task};
use crate::memory::{Writer, write_once};
use crate::simd::prefetch;
use crate::{Isa, Real};

/// The winner of a group that has no rows.
pub(crate) const NO_WINNER: i32 = -1;
/// A larger group is reduced in parts of so many rows, which threads share and which keeps sums exact.
const PART: usize = 1024;
/// How many rows are on their way from memory at once.
const ROWS_AHEAD: usize = 16;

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
        let (isa, rows, count, width) =
            (Isa::current(), self.groups.assignment().len(), self.groups.count(), self.width);
        let (step, mut all_winners) =
            (rows_per_task(width * rows.div_ceil(count.max(1))), Vec::new());
        let out = write_once(self.items * count * width, |out| {
            all_winners =
                write_once(self.items * count * self.winners_in_a_row(), |mut winners| {
                    let tasks = out.into_rows(width, step).map(|(places, out)| {
                        (winners.take(places.len() * self.winners_in_a_row()), places, out)
                    });
                    parallel::for_each(
                        x.len() + 20 * self.items * rows,
                        tasks,
                        |(winners, places, out)| {
                            dispatch!(isa.0, _ => self.reduce(isa, x, places, out, winners));
                        },
                    );
                });
        });
        (out, all_winners)
    }

    /// The gradient of `x`, from that of the result.
    pub fn backward<T: Real>(&self, grad: &[T], winners: &[i32]) -> Vec<T> {
        let (isa, width) = (Isa::current(), self.width);
        let len = self.items * self.groups.assignment().len() * width;
        write_once(len, |out| {
            parallel::for_each(len, out.into_rows(width, rows_per_task(width)), |(places, out)| {
                dispatch!(isa.0, _ => self.spread(grad, winners, places, out));
            });
        })
    }

    fn winners_in_a_row(&self) -> usize {
        if self.aggregation == Aggregation::Max { self.width } else { 0 }
    }

    /// The rows of the result at `places`, which count the groups of all items.
    #[inline(always)]
    fn reduce<T: Real>(
        &self,
        isa: Isa,
        x: &[T],
        places: Range<usize>,
        mut out: Writer<'_, T>,
        mut winners: Writer<'_, i32>,
    ) {
        let ((offsets, order), count, width) =
            (self.groups.members(), self.groups.count(), self.width);
        for place in places {
            let (item, group) = (place / count, place % count);
            let x = Matrix::dense(&x[item * order.len() * width..][..order.len() * width], width);
            let [start, end] = [offsets[group], offsets[group + 1]].map(|at| at as usize);
            for &row in
                order.iter().skip(start + ROWS_AHEAD).take((end - start).min(2 * ROWS_AHEAD))
            {
                let row = x.row(row as usize);
                row.iter().step_by(64 / size_of::<T>()).take(4).for_each(|value| prefetch(value));
                prefetch(&row[width - 1]);
            }
            let (own, out, winners) =
                (&order[start..end], out.zeros(width), winners.zeros(self.winners_in_a_row()));
            match own.len() > PART {
                true => fold_in_parts(isa, x, own, out, winners),
                false => fold(x, own, out, winners),
            }
            if self.aggregation == Aggregation::Mean && own.len() > 1 {
                out.iter_mut().for_each(|sum| *sum /= T::of(own.len() as f64));
            }
        }
    }

    /// The rows of the gradient at `places`, which count the rows of all items.
    #[inline(always)]
    fn spread<T: Real>(
        &self,
        grad: &[T],
        winners: &[i32],
        places: Range<usize>,
        mut out: Writer<'_, T>,
    ) {
        let ((offsets, _), assignment, width) =
            (self.groups.members(), self.groups.assignment(), self.width);
        for place in places {
            let (row, first) =
                (place % assignment.len(), place / assignment.len() * self.groups.count());
            let [group, ahead] = [row, (row + ROWS_AHEAD).min(assignment.len() - 1)]
                .map(|row| assignment[row] as usize);
            prefetch(&grad[(first + ahead) * width]);
            let grad = &grad[(first + group) * width..][..width];
            match self.aggregation {
                Aggregation::Sum => out.push(grad),
                Aggregation::Mean => {
                    let size = T::of((offsets[group + 1] - offsets[group]).into());
                    out.zeros(width)
                        .iter_mut()
                        .zip(grad)
                        .for_each(|(out, &grad)| *out = grad / size);
                }
                Aggregation::Max => {
                    prefetch(&winners[(first + ahead) * width]);
                    keep_won(
                        grad,
                        &winners[(first + group) * width..][..width],
                        row as i32,
                        out.zeros(width),
                    );
                }
            }
        }
    }
}

/// Covers `width` columns with stretches whose length is a constant, so that they stay in registers.
macro_rules! for_each_stretch {
    ($width:expr, |$column:ident, $len:ident| $body:expr) => {{
        let mut $column = 0;
        for_each_stretch!(@each [32 16 8 4 2 1], $width, $column, $len, $body);
    }};
    (@each [$($choice:literal)*], $width:expr, $column:ident, $len:ident, $body:expr) => {
        $(while $width - $column >= $choice {
            const $len: usize = $choice;
            $body;
            $column += $choice;
        })*
    };
}

#[inline(always)]
fn stretch<T: Copy, const N: usize>(row: &[T], column: usize) -> [T; N] {
    *row[column..].first_chunk().expect("a stretch lies within its row")
}

/// Sets `out`, which is zero, to the maximum of `rows` if there is room for `winners`, or else to their sum.
#[inline(always)]
fn fold<T: Real>(x: Matrix<'_, T>, rows: &[u32], out: &mut [T], winners: &mut [i32]) {
    if !winners.is_empty() {
        return take_largest(x, rows, out, winners);
    }
    for rows in rows.chunks(ROWS_AHEAD) {
        for_each_stretch!(out.len(), |column, N| {
            let mut sums = stretch::<T, N>(out, column);
            for &row in rows {
                sums.iter_mut()
                    .zip(stretch::<T, N>(x.row(row as usize), column))
                    .for_each(|(sum, value)| *sum += value);
            }
            out[column..][..N].copy_from_slice(&sums);
        });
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
    for rest in rest.chunks(ROWS_AHEAD) {
        for_each_stretch!(best.len(), |column, N| {
            let (mut largest, mut from) =
                (stretch::<T, N>(best, column), stretch::<i32, N>(winners, column));
            for &message in rest {
                let values = stretch::<T, N>(messages.row(message as usize), column);
                for ((largest, from), value) in largest.iter_mut().zip(&mut from).zip(values) {
                    let wins = (value > *largest) | (value.is_nan() & !largest.is_nan());
                    // An `if` would become a masked store, and keep the stretch in memory.
                    *largest = select_unpredictable(wins, value, *largest);
                    *from = select_unpredictable(wins, message as i32, *from);
                }
            }
            best[column..][..N].copy_from_slice(&largest);
            winners[column..][..N].copy_from_slice(&from);
        });
    }
}

#[inline(always)]
pub(crate) fn keep_won<T: Real>(grad: &[T], winners: &[i32], message: i32, routed: &mut [T]) {
    for ((routed, &grad), &winner) in routed.iter_mut().zip(grad).zip(winners) {
        *routed = if winner == message { grad } else { T::zero() };
    }
}
