//! Going through one node's edges, however many it has.
//!
//! So that a hub is not left to one unit, an earlier launch settles every *heat*: an aligned run of
//! places that all belong to one node. The node's unit then takes its heats whole.

use cubecl::prelude::*;

/// The places of a heat.
pub(crate) const HEAT: usize = 128;

/// A node's heats, and its *loose* places before and after them.
#[derive(CubeType, Clone, Copy)]
pub(crate) struct Walk {
    start: usize,
    pub loose: usize,
    pub first_heat: usize,
    pub end_heat: usize,
}

#[cube]
impl Walk {
    pub fn new(offsets: &[u32], node: usize) -> Walk {
        let (start, end) = (offsets[node] as usize, offsets[node + 1] as usize);
        let first_heat = start.div_ceil(HEAT);
        let end_heat = (end / HEAT).max(first_heat);
        Walk { start, loose: end - start - (end_heat - first_heat) * HEAT, first_heat, end_heat }
    }

    /// The places of the heat at `start`, all loose.
    pub fn within_heat(start: usize) -> Walk {
        Walk { start, loose: HEAT.runtime(), first_heat: start / HEAT, end_heat: start / HEAT }
    }

    /// Loose place number `step`. Past the end the last one repeats, so that loads need no test.
    pub fn place(&self, step: usize) -> usize {
        let place = self.start + step.min(self.loose - 1);
        let heats = select(place < self.first_heat * HEAT, 0, self.end_heat - self.first_heat);
        place + heats * HEAT
    }
}
