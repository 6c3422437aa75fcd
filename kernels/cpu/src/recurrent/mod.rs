//! One recurrent layer, in one or both directions.
//!
//! Threads take [`Walk`]s, each a few sequences in one direction, through all of time with no
//! barrier. Where there are too few sequences for that, or too few to pay for each thread reading
//! all the weights, they share the columns of every product instead. Both give the same bits.

mod backward;
mod cell;
mod forward;
mod gates;
mod gradients;

use burn_spline_core::parallel::WORTH_A_THREAD;
use burn_spline_core::recurrent::{Batch, Cell, NO_ROW, Parameters, Walk, Widths};

use crate::dense::Factor;
use crate::memory::Scratch;
use crate::simd::Rows;
use crate::{Isa, Real};

/// The most sequences of a walk, so that a step's gates stay in the cache.
const WIDEST_WALK: usize = 96;
/// Weights of a step up to this size are near enough to a core to be read for one sequence.
const CACHED_BYTES: usize = 3 << 19;
/// The sequences whose arithmetic hides the fetching of larger weights.
const NARROWEST_UNCACHED_WALK: usize = 24;

/// A layer and its input.
pub struct Layer<'a, T> {
    /// The equations.
    pub cell: Cell,
    /// The widths, none of which is 0.
    pub widths: Widths,
    /// The sequences, of which there is at least one.
    pub batch: &'a Batch,
    /// A row for each place.
    pub x: &'a [T],
    /// Forward, and perhaps in reverse. Biases and the projection may be absent.
    pub directions: &'a [Parameters<Option<&'a [T]>>],
}

/// What a forward pass leaves for the backward pass.
pub struct Tape<T> {
    layout: Layout,
    trails: Vec<Trail<T>>,
    /// One for each direction and token, in the order of the walks.
    records: Vec<T>,
    /// Where they start, which is on a cache line.
    first: usize,
}

/// The walks of one direction, with their states one after the other.
struct Trail<T> {
    walks: Vec<Walk>,
    states: Scratch<T>,
}

/// The strides of working rows, and how threads share them.
#[derive(Clone, Copy)]
struct Layout {
    isa: Isa,
    cell: Cell,
    widths: Widths,
    /// A value for each unit.
    units: usize,
    state: usize,
    /// All gates, with room for the last one's overhang.
    gates: usize,
    record: usize,
    /// Under a projection, where a record has the cell's output, and then its state's gradient.
    unprojected: usize,
    walks: usize,
    /// Whether threads share each product, there being too few walks for them.
    shared: bool,
    /// The rough cost of a pass.
    cycles: usize,
}

impl<T: Real> Layer<'_, T> {
    fn layout(&self) -> Layout {
        let (isa, cell, widths) = (Isa::current(), self.cell, self.widths);
        let (lanes, columns) = (isa.lanes::<T>(), cell.gates() * widths.hidden);
        let (units, state) = (isa.padded::<T>(widths.hidden), isa.padded::<T>(widths.state));
        let gradients = isa.padded::<T>(cell.state_gradients() * widths.hidden + columns) + lanes;
        let unprojected = gradients.max(Cell::RECORDED * units);
        let record = unprojected + if self.is_projected() { units + state } else { 0 };

        let (size, directions) = (self.batch.size(), self.directions.len());
        let tokens = directions * self.tokens();
        let cycles = tokens * (widths.input + widths.state + 20) * columns.div_ceil(lanes) / 2;
        let threads = rayon::current_num_threads().min(cycles / WORTH_A_THREAD).max(1);
        let cached = widths.state * columns * size_of::<T>() <= CACHED_BYTES;
        let (wanted, most) =
            (threads.div_ceil(directions), size / if cached { 1 } else { NARROWEST_UNCACHED_WALK });
        let fewest = size.div_ceil(WIDEST_WALK);
        let walks = if cached || most >= wanted {
            fewest.next_multiple_of(wanted).min(size)
        } else {
            fewest
        };
        Layout {
            isa,
            cell,
            widths,
            units,
            state,
            gates: isa.stride::<T>(columns + lanes),
            record: isa.stride::<T>(record),
            unprojected,
            walks,
            shared: !cached && walks * directions < threads,
            cycles,
        }
    }

    /// The tokens of one direction.
    fn tokens(&self) -> usize {
        self.batch.lengths.iter().sum()
    }

    fn is_projected(&self) -> bool {
        self.directions[0].projection.is_some()
    }
}

impl Layout {
    /// The number of gates of all units.
    fn columns(&self) -> usize {
        self.cell.gates() * self.widths.hidden
    }

    /// Copies each of `rows` into its record, from `column` on.
    fn keep<T: Real>(&self, rows: &[T], width: usize, records: &mut [T], column: usize) {
        for (row, record) in rows.chunks_exact(width).zip(records.chunks_exact_mut(self.record)) {
            record[column..][..width].copy_from_slice(row);
        }
    }

    /// `out = rows · factor`, as the product of `step`.
    fn multiply<T: Real>(
        &self,
        rows: Rows<'_, T>,
        factor: &Factor<'_, T>,
        (out, stride): (&mut [T], usize),
        step: usize,
    ) {
        match self.shared {
            true => factor.apply_in_parallel(rows, out, stride),
            false => factor.apply(rows, out, stride, false, step % 2 == 1),
        }
    }
}

impl<T> Trail<T> {
    /// For each place of the batch, the row that `rows` gives its token. That is handed each walk
    /// with the numbers of states and of tokens before it.
    fn by_place<'a, R: Iterator<Item = usize>>(
        &'a self,
        places: usize,
        rows: impl Fn(&'a Walk, [usize; 2]) -> R,
    ) -> Vec<u32> {
        let (mut table, mut before) = (vec![NO_ROW; places], [0, 0]);
        for walk in &self.walks {
            for (&place, row) in walk.places.iter().zip(rows(walk, before)) {
                table[place as usize] = row as u32;
            }
            before = [before[0] + walk.states(), before[1] + walk.places.len()];
        }
        table
    }
}

/// Working rows of `stride` for the ranks of `walk`: their rows of `table`, or zeros.
fn by_rank<T: Real>(walk: &Walk, table: Option<&[T]>, width: usize, rows: &mut [T], stride: usize) {
    for (&sequence, row) in walk.sequences.iter().zip(rows.chunks_exact_mut(stride)) {
        row.fill(T::zero());
        if let Some(table) = table {
            row[..width].copy_from_slice(&table[sequence as usize * width..][..width]);
        }
    }
}

/// The reverse of [`by_rank`], for the walks of all directions in turn.
fn by_sequence<'a, T: Real>(
    trails: &[Trail<T>],
    mut rows: impl Iterator<Item = &'a Scratch<T>>,
    [size, width, stride]: [usize; 3],
) -> Vec<T> {
    let mut table = vec![T::zero(); trails.len() * size * width];
    for (trail, table) in trails.iter().zip(table.chunks_exact_mut(size * width)) {
        for (walk, rows) in trail.walks.iter().zip(&mut rows) {
            for (&sequence, row) in walk.sequences.iter().zip(rows.chunks_exact(stride)) {
                table[sequence as usize * width..][..width].copy_from_slice(&row[..width]);
            }
        }
    }
    table
}

/// The rows of one direction in a table of states.
fn of_direction<T>(table: Option<&[T]>, direction: usize, directions: usize) -> Option<&[T]> {
    table.map(|table| &table[direction * table.len() / directions..])
}
