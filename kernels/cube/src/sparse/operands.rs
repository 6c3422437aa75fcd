//! A pass as its kernels see it.

use cubecl::prelude::*;

use super::Pass;
use crate::device::{Quad, Rows, zero_quad, zero_quads};
use crate::plan::NO_ORIGIN;

/// The terms, and the rows that they fetch.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Summands<F: Float, A: Float, N: Size> {
    pub pair_starts: Box<[u32]>,
    pub others: Box<[u32]>,
    pub origins: Box<[u32]>,
    coefficients: Box<[A]>,
    features: Rows<F, N>,
    winners: Rows<u32, N>,
    others_per_item: usize,
    support: usize,
    #[cube(comptime)]
    masked: bool,
}

#[cube]
impl<F: Float, A: Float, N: Size> Summands<F, A, N> {
    /// A quad of the row that `term` fetches; under a maximum, 0 where its edge did not win.
    pub fn fetch(&self, term: usize, item: usize, quad: usize) -> Quad<A> {
        let row = item * self.others_per_item + self.others[term] as usize;
        let mut value = self.features.quad::<A>(row, quad);
        if comptime![self.masked] {
            let origin = self.origins[term];
            if origin != NO_ORIGIN {
                let edge = Quad::<u32>::new(origin / self.support as u32);
                value = select_many(
                    self.winners.quad::<u32>(row, quad).equal(&edge),
                    value,
                    zero_quad::<A>(),
                );
            }
        }
        value
    }

    /// A quad of `Σ coefficient · row` over the terms of `pair`.
    pub fn sum(&self, pair: usize, item: usize, quad: usize) -> Quad<A> {
        let mut sum = zero_quad::<A>();
        for term in self.pair_starts[pair] as usize..self.pair_starts[pair + 1] as usize {
            sum = fma(Quad::<A>::new(self.coefficients[term]), self.fetch(term, item, quad), sum);
        }
        sum
    }
}

/// The weight rows, the root being the last.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Weights<F: Float, N: Size> {
    weight: Rows<F, N>,
    root: Rows<F, N>,
    root_row: usize,
    /// The number of rows that exist.
    pub rows: usize,
    #[cube(comptime)]
    inputs: usize,
}

#[cube]
impl<F: Float, N: Size> Weights<F, N> {
    /// Four quads: inputs `4 · input_quad..` by outputs `4 · output_quad..` of `row`.
    pub fn block<A: Float>(
        &self,
        row: usize,
        input_quad: usize,
        output_quad: usize,
    ) -> Array<Quad<A>> {
        let mut block = zero_quads::<A>(4usize);
        if row == self.root_row {
            self.read::<A>(&self.root, 0, input_quad, output_quad, &mut block);
        } else {
            self.read::<A>(&self.weight, row, input_quad, output_quad, &mut block);
        }
        block
    }

    fn read<A: Float>(
        &self,
        from: &Rows<F, N>,
        row: usize,
        input_quad: usize,
        output_quad: usize,
        block: &mut Array<Quad<A>>,
    ) {
        #[unroll]
        for i in 0..4usize {
            if input_quad * 4 + i < self.inputs {
                block[i] = from.quad::<A>(row * self.inputs + input_quad * 4 + i, output_quad);
            }
        }
    }
}

/// Which row of the owners' matrices each rank stands for.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Ranks {
    edges: Box<[u32]>,
    /// The ranks from here on are their own rows.
    ranked: usize,
    pub count: usize,
}

#[cube]
impl Ranks {
    pub fn row(&self, item: usize, rank: usize) -> usize {
        let mut row = rank;
        if rank < self.ranked {
            row = self.edges[rank] as usize;
        }
        item * self.count + row
    }
}

impl Pass {
    pub(super) fn summands<F: Float, A: Float, N: Size>(&self) -> SummandsLaunch<F, A, N> {
        let plan = &self.plan;
        SummandsLaunch::new(
            plan.pair_starts.buffer(),
            plan.others.buffer(),
            plan.origins.buffer(),
            plan.coefficients.buffer(),
            self.others.rows(),
            self.winners.as_ref().unwrap_or(&plan.slots).rows(),
            self.others.rows / self.items.max(1),
            plan.support,
            self.winners.is_some(),
        )
    }

    pub(super) fn weights<F: Float, N: Size>(&self) -> WeightsLaunch<F, N> {
        let root = self.root.as_ref().unwrap_or(&self.weight);
        WeightsLaunch::new(
            self.weight.rows(),
            root.rows(),
            self.plan.rows,
            self.rows(),
            self.inputs,
        )
    }

    pub(super) fn ranks(&self) -> RanksLaunch {
        let edges = self.ranked_edges();
        RanksLaunch::new(
            edges.unwrap_or(&self.plan.pair_ranks).buffer(),
            edges.map_or(0, |edges| edges.rows),
            self.plan.ranks,
        )
    }
}
