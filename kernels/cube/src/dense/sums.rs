//! The sum of all rows: in one launch, or for very many rows in two.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::device::{Quad, Rows, UNITS, accumulator, launch, zero_quad};
use crate::{Gpu, Matrix};

/// The rows that a unit loads at once.
const AHEAD: usize = 8;
/// A unit takes about this many rows before a second launch pays.
const LONGEST_WALK: usize = 64;
/// A wider matrix gives each cube more columns.
const ENOUGH_CUBES: usize = 128;

pub(crate) fn column_sums(gpu: &Gpu, rows: &Matrix) -> Matrix {
    let lanes = (rows.width / 4 / ENOUGH_CUBES).next_power_of_two().clamp(2, UNITS / 4);
    let sum_parts = |rows: &Matrix, parts: usize, elem: ElemType| {
        let sums = gpu.matrix(parts, rows.width, elem);
        launch!(gpu, sum_rows[parts * rows.width.div_ceil(4 * lanes), UNITS](
            rows.vector_size(), rows.rows(), sums.rows(), rows.rows, parts, lanes, [rows.elem, accumulator(rows.elem), elem],
        ));
        sums
    };
    match rows.rows / (LONGEST_WALK * UNITS / lanes) {
        0 | 1 => sum_parts(rows, 1, rows.elem),
        parts => sum_parts(&sum_parts(rows, 4 * parts, accumulator(rows.elem)), 1, rows.elem),
    }
}

/// A cube takes `lanes` quads of columns, and its other units other rows.
#[cube(launch, create_dummy_kernel)]
fn sum_rows<F: Float, A: Float, O: Float, N: Size>(
    rows: &Rows<F, N>,
    sums: &mut Rows<O, N>,
    count: usize,
    parts: usize,
    #[comptime] lanes: usize,
    #[define(F, A, O)] _types: [ElemType; 3],
) {
    let (unit, quads, slices) =
        (UNIT_POS as usize, rows.width.div_ceil(4), comptime![UNITS / lanes]);
    let (tiles, step) = (quads.div_ceil(lanes), count.div_ceil(parts));
    let (part, quad) = (CUBE_POS / tiles, CUBE_POS % tiles * lanes + unit % lanes);
    if part >= parts {
        terminate!();
    }
    let (end, mut sum) = (count.min((part + 1) * step), zero_quad::<A>());
    for first in range_stepped(part * step + unit / lanes, end, comptime![AHEAD * slices]) {
        #[unroll]
        for turn in 0..AHEAD {
            let row = first + comptime![turn * slices];
            let value = rows.quad::<A>(row.min(end - 1), quad.min(quads - 1));
            sum += select(row < end, value, zero_quad::<A>());
        }
    }
    let mut shared = Shared::<[Quad<A>]>::new_slice(UNITS);
    #[unroll]
    for level in 1..comptime![slices.ilog2() + 1] {
        shared[unit] = sum;
        sync_cube();
        if unit < comptime![UNITS >> level] {
            sum += shared[unit + comptime![UNITS >> level]];
        }
        sync_cube();
    }
    if unit < lanes {
        sums.set_quad::<A>(part, quad, sum);
    }
}
