//! A pass's features and weights, as its kernels see them.

use cubecl::prelude::*;

use super::Pass;
use crate::Matrix;
use crate::device::{Quad, Rows, zero_quad, zero_quads};
use crate::plan::NO_EDGE;

/// A row for each item and node.
#[derive(Clone)]
pub(crate) struct Features {
    pub rows: Matrix,
    /// Under a maximum, for each element, the one edge that its gradient reaches.
    pub winners: Option<Matrix>,
}

impl Features {
    pub(super) fn vector_size(&self) -> usize {
        self.winners.iter().fold(self.rows.vector_size(), |size, of| size.min(of.vector_size()))
    }

    pub(super) fn fetched<F: Float, N: Size>(&self, items: usize) -> FetchedLaunch<F, N> {
        let (Self { rows, winners }, quads) = (self, self.rows.width.div_ceil(4));
        let or_any = winners.as_ref().unwrap_or(rows);
        FetchedLaunch::new(
            rows.rows(),
            or_any.rows(),
            rows.rows / items.max(1),
            quads,
            winners.is_some(),
        )
    }
}

#[derive(CubeLaunch, CubeType)]
pub(super) struct Fetched<F: Float, N: Size> {
    rows: Rows<F, N>,
    winners: Rows<u32, N>,
    nodes: usize,
    #[cube(comptime)]
    pub quads: usize,
    #[cube(comptime)]
    masked: bool,
}

#[cube]
impl<F: Float, N: Size> Fetched<F, N> {
    /// A quad of a node's row; under a maximum, 0 where `edge` did not win. Past the row's end the
    /// last quad repeats, so that loads need no test.
    pub fn quad<A: Float>(&self, item: usize, node: usize, edge: u32, quad: usize) -> Quad<A> {
        let (row, quad) = (item * self.nodes + node, quad.min(comptime![self.quads - 1]));
        let value = self.rows.quad::<A>(row, quad);
        if comptime![self.masked] {
            let edges = Quad::<u32>::new(edge);
            let winners = select(edge == NO_EDGE, edges, self.winners.quad::<u32>(row, quad));
            select_many(winners.equal(&edges), value, zero_quad::<A>())
        } else {
            value
        }
    }
}

/// The weight rows, the root being the last.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Weights<F: Float, N: Size> {
    weight: Rows<F, N>,
    root: Rows<F, N>,
    root_row: usize,
    #[cube(comptime)]
    inputs: usize,
    #[cube(comptime)]
    output_quads: usize,
    #[cube(comptime)]
    transposed: bool,
}

#[cube]
impl<F: Float, N: Size> Weights<F, N> {
    /// What quad `quad` of the features is multiplied by in `row`: four quads for each of `count`
    /// quads of the result, which lie `step` apart. Those past its end hold anything.
    pub fn blocks<A: Float>(
        &self,
        row: usize,
        quad: usize,
        column: usize,
        #[comptime] step: usize,
        #[comptime] count: usize,
    ) -> Array<Quad<A>> {
        let mut read = zero_quads::<A>(comptime![4 * count]);
        if row == self.root_row {
            self.read::<A>(&self.root, 0, quad, column, step, count, &mut read);
        } else {
            self.read::<A>(&self.weight, row, quad, column, step, count, &mut read);
        }
        let mut blocks = Array::<Quad<A>>::new(comptime![4 * count]);
        #[unroll]
        for at in 0..comptime![4 * count] {
            let mut values = read[at];
            if comptime![self.transposed] {
                #[unroll]
                for lane in 0..4usize {
                    values.insert(
                        lane,
                        read[comptime![at / 4 * 4 + lane]].extract(comptime![at % 4]),
                    );
                }
            } else if comptime![!self.inputs.is_multiple_of(4)] {
                let exists = 4 * quad + comptime![at % 4] < comptime![self.inputs];
                values = select(exists, values, zero_quad::<A>());
            }
            blocks[at] = values;
        }
        blocks
    }

    fn read<A: Float>(
        &self,
        from: &Rows<F, N>,
        row: usize,
        quad: usize,
        column: usize,
        #[comptime] step: usize,
        #[comptime] count: usize,
        to: &mut Array<Quad<A>>,
    ) {
        let (inputs, transposed) = (comptime![self.inputs], comptime![self.transposed]);
        #[unroll]
        for at in 0..comptime![4 * count] {
            let last =
                comptime![(if transposed { inputs.div_ceil(4) } else { self.output_quads }) - 1];
            let own = (column + comptime![at / 4 * step]).min(last);
            let mut input = 4 * if comptime![transposed] { own } else { quad } + comptime![at % 4];
            if comptime![!inputs.is_multiple_of(4)] {
                input = input.min(comptime![inputs - 1]);
            }
            to[at] = from
                .quad::<A>(row * inputs + input, if comptime![transposed] { quad } else { own });
        }
    }
}

impl Pass {
    pub(super) fn weight_vector_size(&self) -> usize {
        self.root.iter().fold(self.weight.vector_size(), |size, root| size.min(root.vector_size()))
    }

    pub(super) fn weights<F: Float, N: Size>(&self) -> WeightsLaunch<F, N> {
        let (root, quads) =
            (self.root.as_ref().unwrap_or(&self.weight), self.weight.width.div_ceil(4));
        WeightsLaunch::new(
            self.weight.rows(),
            root.rows(),
            self.stencil.rows,
            self.inputs,
            quads,
            self.backward,
        )
    }

    pub(super) fn fetched<F: Float, N: Size>(&self) -> FetchedLaunch<F, N> {
        self.features.fetched(self.items)
    }
}
