//! `out = left · right + bias`.
//!
//! A cube takes a tile of 64 × 64. It stages some steps of both sides in shared memory, and adds up
//! their outer products.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::view::{Sink, Source};
use super::{View, column_sums};
use crate::device::{Quad, accumulator, launch, zero_quad, zero_quads};
use crate::patch::{Factors, Layout, Patch, place_in, power_within, total};
use crate::{Gpu, Matrix};

const USUAL_UNITS: usize = 128;
/// The quads that a unit stages of each side.
const TURNS: usize = 4;
/// A long sum is cut into parts of at least this depth, until there are so many cubes.
const SHALLOWEST_PART: usize = 256;
const ENOUGH_CUBES: usize = 512;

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
        let (layout, types) =
            (layout(gpu, out.matrix.elem), [left.matrix.elem, right.matrix.elem, out.matrix.elem]);
        launch!(gpu, dense_product[parts * tiles(layout, rows, width), layout.units()](
            left.source(), right.source(), bias.source(), out.sink(add),
            rows, depth, depth.div_ceil(parts).next_multiple_of(steps(layout)),
            left.transposed, !right.transposed, layout, types,
        ));
    }
}

/// `leftᵀ · right` over many rows, in the type of sums.
pub(crate) fn outer(gpu: &Gpu, left: View<'_>, right: View<'_>) -> Matrix {
    let ([depth, rows], width, elem) =
        (left.shape(), right.shape()[1], accumulator(left.matrix.elem));
    let parts =
        (depth / SHALLOWEST_PART).min(ENOUGH_CUBES / tiles(layout(gpu, elem), rows, width)).max(1);
    let sums = gpu.matrix(parts * rows, width, elem);
    Product { left: left.transposed(), right, bias: None }.launch_parts(
        gpu,
        &sums.view(),
        false,
        parts,
    );
    if parts == 1 { sums } else { column_sums(gpu, &sums.reshaped(parts)).reshaped(rows) }
}

fn layout(gpu: &Gpu, sums: ElemType) -> Layout {
    let shared = gpu.shared_quads(sums);
    let quads = power_within((shared / 4).isqrt()).min(16);
    Layout::new([4 * quads, quads], USUAL_UNITS, shared)
}

fn tiles(layout: Layout, rows: usize, width: usize) -> usize {
    rows.div_ceil(layout.rows) * width.div_ceil(layout.rows)
}

/// The steps that are staged at once.
fn steps(layout: Layout) -> usize {
    TURNS * layout.units() / layout.quads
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
    #[comptime] layout: Layout,
    #[define(L, R, A)] _types: [ElemType; 3],
) {
    let (side, quads, stage) =
        (comptime![layout.rows], comptime![layout.quads], comptime![steps(layout)]);
    let (across, down) = (out.width.div_ceil(side), rows.div_ceil(side));
    let (first_column, top, part) =
        (CUBE_POS % across * side, CUBE_POS / across % down * side, CUBE_POS / across / down);
    // One more than a step's quads, which puts the steps in different banks.
    let lefts = comptime![Factors::in_rows(0, quads + 1)];
    let rights = comptime![Factors::in_rows(stage * (quads + 1), quads + 1)];
    let mut shared =
        Shared::<[Quad<A>]>::new_slice(comptime![layout.shared_quads().max(2 * rights.start)]);
    let mut patch = Patch::<A>::new(layout);
    for first_step in range_stepped(part * part_depth, depth.min((part + 1) * part_depth), stage) {
        let of_left = fetch::<L, A>(left, first_step, top, left_by_step, layout);
        let of_right = fetch::<R, A>(right, first_step, first_column, right_by_step, layout);
        #[unroll]
        for turn in 0..TURNS {
            let (left_step, left_quad) = share(turn, left_by_step, layout);
            let (right_step, right_quad) = share(turn, right_by_step, layout);
            shared[place_in(lefts, left_step, left_quad)] = of_left[turn];
            shared[place_in(rights, right_step, right_quad)] = of_right[turn];
        }
        sync_cube();
        patch.add_outer(&shared, (depth - first_step).min(stage), lefts, rights);
        sync_cube();
    }
    patch.share(&mut shared, 4usize);
    let (count, column) =
        (rows.min(top + side) - top, first_column + UNIT_POS as usize % quads * 4);
    let offsets = fetch_quad::<R, A>(bias, 0, column, true);
    for place in range_stepped(UNIT_POS as usize, count * quads, comptime![layout.units()]) {
        let sums = total::<A>(&shared, place, layout) + offsets;
        #[unroll]
        for lane in 0..4usize {
            out.put::<A>(part * rows + top + place / quads, column + lane, sums.extract(lane));
        }
    }
}

/// The step and the quad that fall to this unit. Neighbours read neighbours, whether their side has
/// a row for each step or a column.
#[cube]
fn share(
    #[comptime] turn: usize,
    #[comptime] by_step: bool,
    #[comptime] layout: Layout,
) -> (usize, usize) {
    let (place, quads, stage) = (
        UNIT_POS as usize + comptime![turn * layout.units()],
        comptime![layout.quads],
        comptime![steps(layout)],
    );
    if comptime![by_step] { (place / quads, place % quads) } else { (place % stage, place / stage) }
}

#[cube]
fn fetch<F: Float, A: Float>(
    from: &Source<F>,
    first_step: usize,
    first: usize,
    #[comptime] by_step: bool,
    #[comptime] layout: Layout,
) -> Array<Quad<A>> {
    let mut quads = zero_quads::<A>(TURNS);
    #[unroll]
    for turn in 0..TURNS {
        let (step, quad) = share(turn, by_step, layout);
        quads[turn] = fetch_quad::<F, A>(from, first_step + step, first + 4 * quad, by_step);
    }
    quads
}

#[cube]
fn fetch_quad<F: Float, A: Float>(
    from: &Source<F>,
    step: usize,
    first: usize,
    #[comptime] by_step: bool,
) -> Quad<A> {
    let mut quad = zero_quad::<A>();
    #[unroll]
    for lane in 0..4usize {
        let value = if comptime![by_step] {
            from.get::<A>(step, first + lane)
        } else {
            from.get::<A>(first + lane, step)
        };
        quad.insert(lane, value);
    }
    quad
}
