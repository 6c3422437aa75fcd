//! Bringing a run's features into shared memory.

use cubecl::prelude::*;

use super::runs::Run;
use crate::device::{Quad, zero_quads};
use crate::plan::Links;
use crate::sparse::operands::Fetched;

/// What a cube fetches at once: `quads` of the features at one `end` of each of `links`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fetch {
    pub links: usize,
    pub quads: usize,
    pub end: usize,
    pub units: usize,
}

impl Fetch {
    /// How many quads fall to each unit.
    pub fn turns(&self) -> usize {
        (self.links * self.quads).div_ceil(self.units)
    }
}

/// The link and the quad that fall to this unit. If there are too few, some units take the same.
#[cube]
pub(super) fn share(#[comptime] turn: usize, #[comptime] fetch: Fetch) -> (usize, usize) {
    let place = UNIT_POS as usize + comptime![turn * fetch.units];
    (place / comptime![fetch.quads] % comptime![fetch.links], place % comptime![fetch.quads])
}

/// The place of a run's link `link`. Past the end the last one repeats, so that loads need no test.
#[cube]
pub(super) fn place_of(run: &Run, link: usize) -> usize {
    run.start + link.min(run.count - 1)
}

/// This unit's quads, from link `first` and quad `first_quad` on. All loads start before any is
/// needed, so that their delays overlap.
#[cube]
pub(super) fn fetch_quads<F: Float, A: Float, N: Size>(
    features: &Fetched<F, N>,
    links: &Links<A>,
    run: &Run,
    item: usize,
    first: usize,
    first_quad: usize,
    #[comptime] fetch: Fetch,
) -> Array<Quad<A>> {
    let mut values = zero_quads::<A>(comptime![fetch.turns()]);
    #[unroll]
    for turn in 0..comptime![fetch.turns()] {
        let (own, quad) = share(turn, fetch);
        let link = links.at(place_of(run, first + own));
        values[turn] = features.quad::<A>(
            item,
            link.end(comptime![fetch.end]),
            link.edge(),
            first_quad + quad,
        );
    }
    values
}
