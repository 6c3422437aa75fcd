//! Taking rows through a cell's equations.
//!
//! The products want their gates side by side without padding, so a gate's last vector may overhang
//! into the next gate. Nothing ever reads what those lanes yield.

use burn_spline_core::parallel;
use burn_spline_core::recurrent::Cell;
use fearless_simd::{dispatch, prelude::*};

use super::Layout;
use super::cell::{Equations, Gru, Lstm};
use crate::Real;
use crate::dense::MOST_ROWS;
use crate::memory::Scratch;
use crate::simd::{Vector, constant, load, prefetch, store, zeros};

/// The sequences of one step, going forward. Rows have the [`Layout`]'s strides.
pub struct Forward<'a, T> {
    /// The products of the inputs and of the states.
    pub shares: [&'a [T]; 2],
    pub biases: [&'a [T]; 2],
    pub carries: &'a mut [T],
    pub outputs: &'a mut [T],
    /// Empty if there will be no backward pass.
    pub records: &'a mut [T],
}

/// The sequences of one step, going back: gradients, and the records that become the gates'.
pub struct Backward<'a, T> {
    pub outputs: &'a [T],
    pub carries: &'a mut [T],
    pub records: &'a mut [T],
    /// About how far before these lie the records that come next, which have long left the cache.
    pub step: usize,
}

impl Layout {
    pub fn gates_forward<T: Real>(&self, step: Forward<'_, T>) {
        let (rows, cycles) = self.share(step.carries.len());
        let mut records = step.records.chunks_mut(rows * self.record);
        let parts = step
            .carries
            .chunks_mut(rows * self.units)
            .zip(step.outputs.chunks_mut(rows * self.units));
        let parts = parts.enumerate().map(|(part, (carries, outputs))| Forward {
            shares: step.shares.map(|shares| &shares[part * rows * self.gates..]),
            biases: step.biases,
            carries,
            outputs,
            records: records.next().unwrap_or_default(),
        });
        parallel::for_each(cycles, parts, |rows| match self.cell {
            Cell::Lstm => dispatch!(self.isa.0, simd => forward::<_, T, Lstm, 4>(simd, self, rows)),
            Cell::Gru => dispatch!(self.isa.0, simd => forward::<_, T, Gru, 3>(simd, self, rows)),
        });
    }

    pub fn gates_backward<T: Real>(&self, step: Backward<'_, T>) {
        let (rows, cycles) = self.share(step.records.len() / self.record * self.units);
        let parts =
            step.carries.chunks_mut(rows * self.units).zip(step.outputs.chunks(rows * self.units));
        let parts = (parts.zip(step.records.chunks_mut(rows * self.record))).map(
            |((carries, outputs), records)| Backward { outputs, carries, records, step: step.step },
        );
        parallel::for_each_with(
            cycles,
            parts,
            || Scratch::new(self.record),
            |spare, rows| match self.cell {
                Cell::Lstm => {
                    dispatch!(self.isa.0, simd => backward::<_, T, Lstm, 4>(simd, self, rows, spare))
                }
                Cell::Gru => {
                    dispatch!(self.isa.0, simd => backward::<_, T, Gru, 3>(simd, self, rows, spare))
                }
            },
        );
    }

    /// The rows of a task, and the cost of `units` as far as threads should share it. Between shared
    /// products they are awake, so less work is worth their while.
    fn share(&self, units: usize) -> (usize, usize) {
        if self.shared { (2, 30 * units) } else { (MOST_ROWS, 0) }
    }
}

#[inline(always)]
fn forward<S: Simd, T: Real, C: Equations<G>, const G: usize>(
    simd: S,
    layout: &Layout,
    rows: Forward<'_, T>,
) {
    let (hidden, units) = (layout.widths.hidden, layout.units);
    let mut records = rows.records.chunks_exact_mut(layout.record);
    let pairs = rows.carries.chunks_exact_mut(units).zip(rows.outputs.chunks_exact_mut(units));
    for (row, (carries, outputs)) in pairs.enumerate() {
        let mut record = records.next();
        // All of one length, so that one bounds check serves the four.
        let products = rows.shares.map(|shares| &shares[row * layout.gates..][..layout.gates]);
        let biases = rows.biases.map(|biases| &biases[..layout.gates]);
        for unit in (0..hidden).step_by(Vector::<S, T>::LEN) {
            let mut shares = [zeros::<S, T, G>(simd); 2];
            for (side, shares) in shares.iter_mut().enumerate() {
                for (gate, share) in shares.iter_mut().enumerate() {
                    let column = gate * hidden + unit;
                    let [product] = load::<S, T, 1>(simd, &products[side][column..]);
                    *share = product + load::<S, T, 1>(simd, &biases[side][column..])[0];
                }
            }
            let [mut carry] = load::<S, T, 1>(simd, &carries[unit..]);
            let (output, recorded) = C::forward::<S, T>(shares, &mut carry);
            store::<S, T, 1>([carry], &mut carries[unit..]);
            store::<S, T, 1>([output], &mut outputs[unit..]);
            if let Some(record) = &mut record {
                store::<S, T, { Cell::RECORDED }>(recorded, &mut record[unit * Cell::RECORDED..]);
            }
        }
    }
}

#[inline(always)]
fn backward<S: Simd, T: Real, C: Equations<G>, const G: usize>(
    simd: S,
    layout: &Layout,
    rows: Backward<'_, T>,
    spare: &mut [T],
) {
    let (hidden, units) = (layout.widths.hidden, layout.units);
    let (spare, sides) =
        (&mut spare[..Cell::RECORDED * units], 1 + usize::from(C::CELL.state_gradients() > 0));
    let pairs = rows.carries.chunks_exact_mut(units).zip(rows.outputs.chunks_exact(units));
    for (record, (carries, outputs)) in rows.records.chunks_exact_mut(layout.record).zip(pairs) {
        for at in (0..spare.len()).step_by(Vector::<S, T>::LEN) {
            prefetch(record.as_ptr().wrapping_add(at).wrapping_sub(rows.step));
            store::<S, T, 1>(load::<S, T, 1>(simd, &record[at..]), &mut spare[at..]);
        }
        // The last vector goes first, so that what it overhangs is written after it.
        for unit in (0..hidden).step_by(Vector::<S, T>::LEN).rev() {
            let recorded = load::<S, T, { Cell::RECORDED }>(simd, &spare[unit * Cell::RECORDED..]);
            let output = flushed::<S, T>(load::<S, T, 1>(simd, &outputs[unit..])[0]);
            let [mut carry] = load::<S, T, 1>(simd, &carries[unit..]);
            let shares = C::backward::<S, T>(recorded, output, &mut carry);
            store::<S, T, 1>([flushed::<S, T>(carry)], &mut carries[unit..]);
            for (gate, &gradient) in shares[..sides].as_flattened().iter().enumerate() {
                store::<S, T, 1>([gradient], &mut record[gate * hidden + unit..]);
            }
        }
    }
}

/// Zero for a gradient that has all but vanished. Left alone it would decay into the subnormals and
/// stay there, where many processors compute a hundred times slower.
#[inline(always)]
fn flushed<S: Simd, T: Real>(gradient: Vector<S, T>) -> Vector<S, T> {
    let least = Vector::<S, T>::splat(gradient.token(), T::min_positive_value() / T::epsilon());
    gradient.abs().simd_lt(least).select(constant::<S, T>(gradient, 0.0), gradient)
}
