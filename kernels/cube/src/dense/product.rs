//! `out = left · right + bias`.
//!
//! A cube takes a tile of 64 × 64. It stages 16 steps of both sides in shared memory, as quads, and
//! each unit multiplies them into its 4 × 4 in registers.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::view::{Sink, Source};
use super::{View, column_sums};
use crate::device::{Quad, UNITS, accumulator, launch, zero_quad, zero_quads};
use crate::{Gpu, Matrix};

/// The quads of a tile's side, and the steps of a stage.
const SIDE: usize = 16;
const TILE: usize = 4 * SIDE;
/// The quads from one staged step to the next, which puts them in different banks.
const PITCH: usize = SIDE + 1;
/// A long sum is cut into parts of at least this depth, until there are so many cubes.
const SHALLOWEST_PART: usize = 512;
const ENOUGH_CUBES: usize = 1024;

/// The operands of a product.
pub(crate) struct Product<'a> {
    pub left: View<'a>,
    pub right: View<'a>,
    /// One row, in the type of `right`.
    pub bias: Option<&'a Matrix>,
}

impl Product<'_> {
    /// Sets `out`, which is in the type of sums, to the result; or adds that.
    pub fn launch(&self, gpu: &Gpu, out: &View<'_>, add: bool) {
        self.launch_parts(gpu, out, add, 1);
    }

    /// `out` has the result of each part in turn.
    fn launch_parts(&self, gpu: &Gpu, out: &View<'_>, add: bool, parts: usize) {
        let (Self { left, right, bias }, [rows, depth]) = (self, self.left.shape());
        let width = right.shape()[1];
        assert_eq!(
            (right.shape()[0], out.shape()),
            (depth, [parts * rows, width]),
            "a product's sides do not fit"
        );
        let bias = bias.map_or_else(|| right.matrix.view().rows(0, 0), Matrix::view);
        let (tiles, types) =
            (tiles(rows, width), [left.matrix.elem, right.matrix.elem, out.matrix.elem]);
        launch!(gpu, dense_product[parts * tiles, UNITS](
            left.source(), right.source(), bias.source(), out.sink(add),
            rows, depth, depth.div_ceil(parts).next_multiple_of(SIDE),
            left.transposed, !right.transposed, types,
        ));
    }
}

/// `leftᵀ · right` over many rows, in the type of sums.
pub(crate) fn outer(gpu: &Gpu, left: View<'_>, right: View<'_>) -> Matrix {
    let ([depth, rows], width, elem) =
        (left.shape(), right.shape()[1], accumulator(left.matrix.elem));
    let parts = (depth / SHALLOWEST_PART).min(ENOUGH_CUBES / tiles(rows, width)).max(1);
    let sums = gpu.matrix(parts * rows, width, elem);
    Product { left: left.transposed(), right, bias: None }.launch_parts(
        gpu,
        &sums.view(),
        false,
        parts,
    );
    if parts == 1 { sums } else { column_sums(gpu, &sums.reshaped(parts)).reshaped(rows) }
}

fn tiles(rows: usize, width: usize) -> usize {
    rows.div_ceil(TILE) * width.div_ceil(TILE)
}

#[cube(launch, create_dummy_kernel)]
fn dense_product<L: Float, R: Float, A: Float>(
    left: &Source<L>,
    right: &Source<R>,
    bias: &Source<R>,
    out: &mut Sink<A>,
    rows: usize,
    depth: usize,
    part_depth: usize,
    #[comptime] left_by_step: bool,
    #[comptime] right_by_step: bool,
    #[define(L, R, A)] _types: [ElemType; 3],
) {
    let (across, down, unit) = (out.width.div_ceil(TILE), rows.div_ceil(TILE), UNIT_POS as usize);
    let (first_column, top) = (CUBE_POS % across * TILE, CUBE_POS / across % down * TILE);
    let part = CUBE_POS / across / down;
    let mut lefts = Shared::<[Quad<A>]>::new_slice(SIDE * PITCH);
    let mut rights = Shared::<[Quad<A>]>::new_slice(SIDE * PITCH);
    let mut sums = zero_quads::<A>(4usize);
    for first_step in range_stepped(part * part_depth, depth.min((part + 1) * part_depth), SIDE) {
        stage::<L, A>(left, &mut lefts, first_step, top, left_by_step);
        stage::<R, A>(right, &mut rights, first_step, first_column, right_by_step);
        sync_cube();
        #[unroll]
        for step in 0..SIDE {
            let (values, quad) =
                (lefts[step * PITCH + unit / SIDE], rights[step * PITCH + unit % SIDE]);
            #[unroll]
            for m in 0..4usize {
                sums[m] = fma(Quad::<A>::new(values.extract(m)), quad, sums[m]);
            }
        }
        sync_cube();
    }
    #[unroll]
    for m in 0..4usize {
        let (row, quad) = (top + unit / SIDE * 4 + m, sums[m]);
        if row < rows {
            #[unroll]
            for n in 0..4usize {
                let column = first_column + unit % SIDE * 4 + n;
                out.put::<A>(part * rows + row, column, quad.extract(n) + bias.get::<A>(0, column));
            }
        }
    }
}

/// Each unit stages one quad. Neighbours read neighbours, whether `from` has a row for each step
/// or a column.
#[cube]
fn stage<F: Float, A: Float>(
    from: &Source<F>,
    to: &mut [Quad<A>],
    first_step: usize,
    first: usize,
    #[comptime] by_step: bool,
) {
    let (near, far) = (UNIT_POS as usize % SIDE, UNIT_POS as usize / SIDE);
    let mut quad = zero_quad::<A>();
    #[unroll]
    for lane in 0..4usize {
        if comptime![by_step] {
            quad.insert(lane, from.get::<A>(first_step + far, first + near * 4 + lane));
        } else {
            quad.insert(lane, from.get::<A>(first + far * 4 + lane, first_step + near));
        }
    }
    if comptime![by_step] {
        to[far * PITCH + near] = quad;
    } else {
        to[near * PITCH + far] = quad;
    }
}
