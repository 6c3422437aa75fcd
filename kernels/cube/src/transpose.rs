//! Copying a strided tensor into a contiguous one, which is what any transposition comes to.
//!
//! Where source and result run along different axes, a cube turns a tile of the two in shared memory,
//! so that both its loads and its stores are contiguous. Otherwise each unit fetches one element.

use burn_spline_core::CopyAxis;
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::device::{UNITS, element, launch};
use crate::{Gpu, Matrix};

const SIDE: usize = 32;
/// Along a shorter axis most of a tile would be empty, and the cache gathers such runs anyway.
const SHORTEST_SIDE: usize = 8;

/// The elements of `source`, which is one row, in row-major order as one row, given each axis's
/// extent and stride.
pub fn contiguous(
    gpu: &Gpu,
    source: &Matrix,
    axes: impl DoubleEndedIterator<Item = (usize, usize)>,
) -> Matrix {
    let mut axes = CopyAxis::merged(axes);
    let (len, elem) = (CopyAxis::count(&axes), source.elem);
    let out = gpu.matrix(1, len, elem);
    if len == 0 {
        return out;
    }
    assert!(
        axes.iter().map(|axis| (axis.extent - 1) * axis.from).sum::<usize>() < source.width,
        "the axes overrun their source"
    );
    let long = |axis: &CopyAxis| axis.extent >= SHORTEST_SIDE;
    let columns = axes.iter().position(|axis| axis.from == 1 && axis.to != 1 && long(axis));
    let columns = columns.filter(|_| axes.last().is_some_and(long)).map(|at| axes.remove(at));
    match columns.and_then(|columns| Some((columns, axes.pop()?))) {
        Some((columns, rows)) => {
            let cubes =
                CopyAxis::count(&axes) * rows.extent.div_ceil(SIDE) * columns.extent.div_ceil(SIDE);
            launch!(gpu, turn_tiles[cubes, UNITS](
                source.buffer(), out.buffer(), innermost_first(&axes),
                SidesLaunch::new(rows.extent, rows.from, columns.extent, columns.to), cubes, elem,
            ));
        }
        None => launch!(
            gpu,
            fetch_elements[len](source.buffer(), out.buffer(), innermost_first(&axes), len, elem)
        ),
    }
    out
}

#[derive(CubeLaunch, CubeType)]
struct Axis {
    extent: usize,
    from: usize,
    to: usize,
}

fn innermost_first(axes: &[CopyAxis]) -> SequenceArg<Axis> {
    axes.iter().rev().map(|axis| AxisLaunch::new(axis.extent, axis.from, axis.to)).collect()
}

/// The offsets in source and result of element `index` along `axes`.
#[cube]
fn offsets(axes: &Sequence<Axis>, index: usize) -> (usize, usize) {
    let (mut from, mut to, mut rest) = (0usize, 0usize, index);
    #[unroll]
    for at in 0..axes.len() {
        let axis = &axes[at];
        from += rest % axis.extent * axis.from;
        to += rest % axis.extent * axis.to;
        rest /= axis.extent;
    }
    (from, to)
}

#[cube(launch, create_dummy_kernel)]
fn fetch_elements<E: Numeric>(
    source: &[E],
    out: &mut [E],
    axes: &Sequence<Axis>,
    len: usize,
    #[define(E)] _elem: ElemType,
) {
    if element() < len {
        let (from, _to) = offsets(axes, element());
        out[element()] = source[from];
    }
}

/// The rows are adjacent in the result, and the columns in the source.
#[derive(CubeLaunch, CubeType)]
struct Sides {
    rows: usize,
    row_stride: usize,
    columns: usize,
    column_stride: usize,
}

#[cube(launch, create_dummy_kernel)]
fn turn_tiles<E: Numeric>(
    source: &[E],
    out: &mut [E],
    outer: &Sequence<Axis>,
    sides: &Sides,
    cubes: usize,
    #[define(E)] _elem: ElemType,
) {
    if CUBE_POS >= cubes {
        terminate!();
    }
    let (across, down) = (sides.columns.div_ceil(SIDE), sides.rows.div_ceil(SIDE));
    let (left, top) = (CUBE_POS % across * SIDE, CUBE_POS / across % down * SIDE);
    let (from, to) = offsets(outer, CUBE_POS / across / down);
    // One more than a row, which puts a column's elements in different banks.
    let mut tile = Shared::<[E]>::new_slice(SIDE * (SIDE + 1));
    let near = UNIT_POS as usize % SIDE;
    #[unroll]
    for turn in 0..SIDE * SIDE / UNITS {
        let row = (turn * UNITS + UNIT_POS as usize) / SIDE;
        if top + row < sides.rows && left + near < sides.columns {
            tile[row * (SIDE + 1) + near] =
                source[from + (top + row) * sides.row_stride + left + near];
        }
    }
    sync_cube();
    #[unroll]
    for turn in 0..SIDE * SIDE / UNITS {
        let column = (turn * UNITS + UNIT_POS as usize) / SIDE;
        if top + near < sides.rows && left + column < sides.columns {
            out[to + (left + column) * sides.column_stride + top + near] =
                tile[near * (SIDE + 1) + column];
        }
    }
}
