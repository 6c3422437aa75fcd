//! The product of a group's owners, staged in shared memory, with a tile of the weights.
//!
//! A unit keeps a *patch* in registers: a few owners by one quad of columns. Units that share a
//! patch take every n-th step along the depth, as *slices*, and are summed at the end. The owners
//! vary fastest across units, so a warp reads few distinct weights at a time, in either
//! orientation, and they can come straight from the cache without being staged or transposed.

use cubecl::prelude::*;

use super::operands::Weights;
use super::tile_quads;
use crate::device::{Quad, zero_quad, zero_quads};
use crate::plan::GROUP;

/// The owners of a staged step lie this far from the next step's, in different banks.
const PITCH: usize = GROUP + 1;

/// The shared memory that the slices' sums may take.
const SUMS_BYTES: usize = 16 << 10;

/// The shape of a product, fixed when its kernel is compiled. Widths are in quads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    /// Whether the weights are transposed, as they are going back.
    pub transposed: bool,
    /// The width of what is multiplied.
    pub depth: usize,
    /// The width of a cube's result, and how many such tiles cover the whole.
    pub columns: usize,
    pub tiles: usize,
    /// This alone decides the order of summation.
    pub slices: usize,
    /// The owners of a patch.
    pub height: usize,
    /// The steps staged at once; a multiple of `slices`.
    pub stage: usize,
}

impl Shape {
    /// For sums of `elem_size` bytes, with `staged` bytes of each owner staged at once.
    pub fn new(
        [depth, width]: [usize; 2],
        transposed: bool,
        elem_size: usize,
        (height, staged): (usize, usize),
    ) -> Self {
        let (columns, quad_size) = (tile_quads(width), 4 * elem_size);
        let (tiles, slices) =
            (width.div_ceil(4 * columns), (SUMS_BYTES / (GROUP * columns * quad_size)).min(16));
        Self {
            transposed,
            depth: depth.div_ceil(4).max(1),
            columns,
            tiles,
            slices,
            height,
            stage: staged / quad_size,
        }
    }

    pub fn units(&self) -> usize {
        GROUP / self.height * self.columns * self.slices
    }

    /// The quads of shared memory, which holds first the stage and then the slices' sums.
    pub fn shared_quads(&self) -> usize {
        (self.stage * PITCH).max(self.slices * self.columns * GROUP)
    }
}

/// Where `owner` of the group has its quad for staged step `step`.
#[cube]
pub(super) fn staged(step: usize, owner: usize) -> usize {
    step * PITCH + owner
}

#[derive(CubeType)]
pub(super) struct Patch<A: Float> {
    sums: Array<Quad<A>>,
    first_owner: usize,
    column: usize,
    pub slice: usize,
    #[cube(comptime)]
    shape: Shape,
}

#[cube]
impl<A: Float> Patch<A> {
    pub fn new(#[comptime] shape: Shape) -> Patch<A> {
        let (unit, lanes, columns) =
            (UNIT_POS as usize, comptime![GROUP / shape.height], comptime![shape.columns]);
        Patch::<A> {
            sums: zero_quads::<A>(comptime![shape.height]),
            first_owner: unit % lanes,
            column: unit / lanes % columns,
            slice: unit / lanes / columns,
            shape,
        }
    }

    /// Adds staged step `step`, which is quad `quad` of what is multiplied by weight row `row`.
    pub fn add_step<F: Float, N: Size>(
        &mut self,
        shared: &[Quad<A>],
        step: usize,
        weights: &Weights<F, N>,
        row: usize,
        quad: usize,
        tile: usize,
    ) {
        let shape = comptime![self.shape];
        let column = tile * comptime![shape.columns] + self.column;
        let block = if comptime![shape.transposed] {
            transposed::<A>(&weights.block::<A>(row, column, quad))
        } else {
            weights.block::<A>(row, quad, column)
        };
        #[unroll]
        for m in 0..comptime![shape.height] {
            let values = shared[staged(step, self.owner(m))];
            #[unroll]
            for k in 0..4usize {
                self.sums[m] = fma(Quad::<A>::new(values.extract(k)), block[k], self.sums[m]);
            }
        }
    }

    /// Leaves every slice's sums in `shared` for [`total`]. Every unit must call it.
    pub fn share(&self, shared: &mut [Quad<A>]) {
        let shape = comptime![self.shape];
        #[unroll]
        for m in 0..comptime![shape.height] {
            shared[(self.slice * GROUP + self.owner(m)) * comptime![shape.columns] + self.column] =
                self.sums[m];
        }
        sync_cube();
    }

    fn owner(&self, #[comptime] m: usize) -> usize {
        self.first_owner + comptime![m * GROUP / self.shape.height]
    }
}

/// The product at `place = owner · columns + column`, once the patches are shared.
#[cube]
pub(super) fn total<A: Float>(
    shared: &[Quad<A>],
    place: usize,
    #[comptime] shape: Shape,
) -> Quad<A> {
    let mut sum = zero_quad::<A>();
    #[unroll]
    for slice in 0..comptime![shape.slices] {
        sum += shared[comptime![slice * GROUP * shape.columns] + place];
    }
    sum
}

#[cube]
fn transposed<A: Float>(block: &Array<Quad<A>>) -> Array<Quad<A>> {
    let mut result = Array::<Quad<A>>::new(4usize);
    #[unroll]
    for row in 0..4usize {
        let mut quad = zero_quad::<A>();
        #[unroll]
        for column in 0..4usize {
            quad.insert(column, block[column].extract(row));
        }
        result[row] = quad;
    }
    result
}
