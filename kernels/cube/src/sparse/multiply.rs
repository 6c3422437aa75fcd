//! The inner loop of every product. Features come from shared memory. Weights come straight from
//! the cache: a cube uses each only once, so staging them would gain nothing.

use cubecl::prelude::*;

use super::operands::Weights;
use crate::device::Quad;
use crate::patch::{Patch, PatchExpand};

#[cube]
impl<A: Float> Patch<A> {
    /// Adds the product of a stage with tile `tile` of the weights. For each of the first `count`
    /// of `rows`, the stage has `chunk` quads of features from quad `first` on, of `depth` in all.
    pub(super) fn add_product<F: Float, N: Size>(
        &mut self,
        stage: &[Quad<A>],
        rows: &[u32],
        count: usize,
        first: usize,
        weights: &Weights<F, N>,
        tile: usize,
        #[comptime] chunk: usize,
        #[comptime] depth: usize,
    ) {
        let layout = comptime![self.layout];
        let (column, breadth) =
            (tile * comptime![layout.quads] + self.column, comptime![layout.breadth]);
        for step in range_stepped(self.slice, count * chunk, comptime![layout.slices]) {
            let quad = first + step % chunk;
            if comptime![depth.is_multiple_of(chunk)].runtime() || quad < depth {
                let blocks = weights.blocks::<A>(
                    rows[step / chunk] as usize,
                    quad,
                    column,
                    comptime![layout.columns()],
                    breadth,
                );
                let start = step * comptime![layout.pitch()] + self.line;
                #[unroll]
                for m in 0..comptime![layout.height] {
                    let values = stage[start + comptime![m * layout.lines()]];
                    #[unroll]
                    for at in 0..comptime![4 * breadth] {
                        self.add(
                            m,
                            comptime![at / 4],
                            values.extract(comptime![at % 4]),
                            blocks[at],
                        );
                    }
                }
            }
        }
    }
}
