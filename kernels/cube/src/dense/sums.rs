//! The sum of all rows, in two rounds.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::device::{Table, UNITS, accumulator, launch};
use crate::{Gpu, Matrix};

/// A cube's columns; its other units take other rows.
const COLUMNS: usize = 32;
const SLICES: usize = UNITS / COLUMNS;
const FEWEST_ROWS: usize = 256;

pub(crate) fn column_sums(gpu: &Gpu, rows: &Matrix) -> Matrix {
    // The two rounds are about equally long.
    let parts = (rows.rows / FEWEST_ROWS).min(rows.rows.isqrt());
    let partial = (parts > 1).then(|| sum_parts(gpu, rows, parts, accumulator(rows.elem)));
    sum_parts(gpu, partial.as_ref().unwrap_or(rows), 1, rows.elem)
}

fn sum_parts(gpu: &Gpu, rows: &Matrix, parts: usize, elem: ElemType) -> Matrix {
    let (sums, types) =
        (gpu.matrix(parts, rows.width, elem), [rows.elem, accumulator(rows.elem), elem]);
    launch!(gpu, sum_rows[parts * rows.width.div_ceil(COLUMNS), UNITS](rows.rows(), sums.rows(), rows.rows, parts, types));
    sums
}

#[cube(launch, create_dummy_kernel)]
fn sum_rows<F: Float, A: Float, O: Float>(
    rows: &Table<F>,
    sums: &mut Table<O>,
    count: usize,
    parts: usize,
    #[define(F, A, O)] _types: [ElemType; 3],
) {
    let (unit, tiles, step) =
        (UNIT_POS as usize, rows.width.div_ceil(COLUMNS), count.div_ceil(parts));
    let (part, column) = (CUBE_POS / tiles, CUBE_POS % tiles * COLUMNS + unit % COLUMNS);
    let (mut shared, mut sum, exists) =
        (Shared::<[A]>::new_slice(UNITS), A::from_int(0), part < parts && column < rows.width);
    if exists {
        for row in range_stepped(part * step + unit / COLUMNS, count.min((part + 1) * step), SLICES)
        {
            sum += A::cast_from(rows.get(row, column));
        }
    }
    shared[unit] = sum;
    sync_cube();
    if exists && unit < COLUMNS {
        #[unroll]
        for slice in 1..SLICES {
            sum += shared[slice * COLUMNS + unit];
        }
        sums.set(part, column, O::cast_from(sum));
    }
}
