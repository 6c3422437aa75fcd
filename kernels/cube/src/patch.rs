//! A cube's tile of a product, kept in its units' registers.
//!
//! Each unit has a *patch* of up to 8 × 8 sums. Units that share a patch take every n-th step along
//! the depth, as *slices*, and are summed at the end.

use cubecl::prelude::*;

use crate::device::{Quad, UNITS, zero_quad, zero_quads};

/// The quads of columns that a tile usually stops at.
pub(crate) const WIDEST_TILE: usize = 16;

/// How a tile is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// The tile's rows, and its quads of columns.
    pub rows: usize,
    pub quads: usize,
    /// The same of a patch.
    pub height: usize,
    pub breadth: usize,
    /// Of all these, this alone decides the order of summation.
    pub slices: usize,
    /// Whether neighbouring units take neighbouring steps, as transposed weights lie.
    pub interleaved: bool,
}

impl Layout {
    /// A tile in the largest patches, with slices up to `units`, as far as `shared` quads allow.
    pub fn new([rows, quads]: [usize; 2], units: usize, shared: usize) -> Self {
        let (height, breadth) = (rows.min(8), quads.min(2));
        let quads = quads.next_multiple_of(breadth);
        let one = Self { rows, quads, height, breadth, slices: 1, interleaved: false };
        Self { slices: power_within((units / one.units()).min(shared / one.size()).min(32)), ..one }
    }

    /// The same sums in another tiling, if that fits.
    pub fn retiled(self, [rows, height, breadth]: [usize; 3], shared: usize) -> Self {
        let other = Self { rows, height, breadth: breadth.min(self.breadth), ..self };
        if other.units() <= UNITS && other.shared_quads() <= shared { other } else { self }
    }

    pub fn units(&self) -> usize {
        self.lines() * self.columns() * self.slices
    }

    /// The quads of the tile.
    pub fn size(&self) -> usize {
        self.rows * self.quads
    }

    /// The shared memory that summing the slices takes.
    pub fn shared_quads(&self) -> usize {
        self.slices * self.size()
    }

    /// From one staged step to the next, which puts four steps of two rows in different banks.
    pub fn pitch(&self) -> usize {
        self.rows + 2
    }

    /// The patches down the tile, and across it. Each has every n-th row and quad.
    pub fn lines(&self) -> usize {
        self.rows / self.height
    }

    pub fn columns(&self) -> usize {
        self.quads / self.breadth
    }
}

/// Where one side of some outer products is staged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Factors {
    pub start: usize,
    /// From one factor to the next, and from one of its quads to the next.
    pub factor: usize,
    pub quad: usize,
}

impl Factors {
    /// Each factor's quads together.
    pub fn in_rows(start: usize, pitch: usize) -> Self {
        Self { start, factor: pitch, quad: 1 }
    }
}

#[cube]
pub(crate) fn place_in(#[comptime] factors: Factors, factor: usize, quad: usize) -> usize {
    factor * comptime![factors.factor] + quad * comptime![factors.quad] + comptime![factors.start]
}

#[derive(CubeType)]
pub(crate) struct Patch<A: Float> {
    sums: Array<Quad<A>>,
    pub line: usize,
    pub column: usize,
    pub slice: usize,
    #[cube(comptime)]
    pub layout: Layout,
}

#[cube]
impl<A: Float> Patch<A> {
    /// Four neighbouring units take two lines by two columns: NVIDIA's processors load quads twice
    /// as fast when neighbours load the same ones.
    pub fn new(#[comptime] layout: Layout) -> Patch<A> {
        let (lines, columns, slices) =
            (comptime![layout.lines()], comptime![layout.columns()], comptime![layout.slices]);
        let near_lines = comptime![lines.min(2)];
        let near_columns = comptime![if layout.interleaved { columns.min(2) } else { columns }];
        let near_slices = comptime![if layout.interleaved { slices.min(4) } else { 1 }];
        let unit = UNIT_POS as usize;
        let (near, far) =
            (unit / near_lines, unit / comptime![near_lines * near_columns * near_slices]);
        let (far_lines, far_columns) =
            (comptime![lines / near_lines], comptime![columns / near_columns]);
        Patch::<A> {
            sums: zero_quads::<A>(comptime![layout.height * layout.breadth]),
            line: unit % near_lines + far % far_lines * near_lines,
            column: near % near_columns + far / far_lines % far_columns * near_columns,
            slice: near / near_columns % near_slices + far / far_lines / far_columns * near_slices,
            layout,
        }
    }

    /// Adds the outer products of the first `count` factors on each side.
    pub fn add_outer(
        &mut self,
        stage: &[Quad<A>],
        count: usize,
        #[comptime] left: Factors,
        #[comptime] right: Factors,
    ) {
        let layout = comptime![self.layout];
        for factor in range_stepped(self.slice, count, comptime![layout.slices]) {
            let mut columns = Array::<Quad<A>>::new(comptime![layout.breadth]);
            #[unroll]
            for n in 0..comptime![layout.breadth] {
                let quad = self.column + comptime![n * layout.columns()];
                columns[n] = stage[place_in(right, factor, quad)];
            }
            #[unroll]
            for part in 0..comptime![layout.height / 4] {
                let quad = self.line + comptime![part * layout.lines()];
                let values = stage[place_in(left, factor, quad)];
                #[unroll]
                for at in 0..comptime![4 * layout.breadth] {
                    let (lane, n) = (comptime![at % 4], comptime![at / 4]);
                    self.add(comptime![4 * part + lane], n, values.extract(lane), columns[n]);
                }
            }
        }
    }

    /// Adds `factor · values` to quad `n` of row `m`.
    pub fn add(&mut self, #[comptime] m: usize, #[comptime] n: usize, factor: A, values: Quad<A>) {
        let at = comptime![m * self.layout.breadth + n];
        self.sums[at] = fma(Quad::<A>::new(factor), values, self.sums[at]);
    }

    /// Leaves every slice's sums in `shared` for [`total`]. Every unit must call it. A patch has its
    /// rows in runs of `run`: 1 in a product, and 4 in an outer one.
    pub fn share(&self, shared: &mut [Quad<A>], #[comptime] run: usize) {
        let layout = comptime![self.layout];
        let start = (self.slice * comptime![layout.rows] + self.line * run)
            * comptime![layout.quads]
            + self.column;
        #[unroll]
        for at in 0..comptime![layout.height * layout.breadth] {
            let offset = comptime! {
                let (m, n) = (at / layout.breadth, at % layout.breadth);
                (m / run * layout.lines() * run + m % run) * layout.quads + n * layout.columns()
            };
            shared[start + offset] = self.sums[at];
        }
        sync_cube();
    }
}

/// The product at `place = row · quads + quad`, once the patches are shared.
#[cube]
pub(crate) fn total<A: Float>(
    shared: &[Quad<A>],
    place: usize,
    #[comptime] layout: Layout,
) -> Quad<A> {
    let mut sum = zero_quad::<A>();
    #[unroll]
    for slice in 0..comptime![layout.slices] {
        sum += shared[comptime![slice * layout.size()] + place];
    }
    sum
}

/// The quads in a tile of a matrix `width` wide: a power of two, up to `most`.
pub(crate) fn tile_quads(width: usize, most: usize) -> usize {
    width.div_ceil(4).next_power_of_two().min(most)
}

/// The largest power of two up to `limit`, or 1.
pub(crate) fn power_within(limit: usize) -> usize {
    limit.max(1).isolate_highest_one()
}
