//! Products over the nodes' *spreads*: for each weight row, `Σ coefficient · features[other end]`.
//!
//! A cube spreads a tile of nodes into shared memory, a chunk of channels at a time, and multiplies
//! it there. Spreads never reach the device's memory, and no edge's message is ever formed.

mod outer;
mod product;
mod spread;

pub(super) use product::Product;
pub(crate) use spread::Spreads;

use super::{Pass, tune};
use crate::patch::{Layout, power_within};

/// Edges are cheaper where a kernel has more rows than a node of this degree has terms.
const USUAL_DEGREE: usize = 8;
/// A unit keeps a link's coefficients in registers.
const MOST_TERMS: usize = 32;
const MOST_ROWS: usize = 64;
/// Each chunk walks the edges again, which a narrow result would not repay.
const MOST_NARROWING: usize = 8;
const LONGEST_CHUNK: usize = 8;

impl Pass {
    /// Whether this pass is best taken by node. That depends on the layer alone, so that another
    /// graph compiles nothing.
    pub(crate) fn suits_nodes(&self) -> bool {
        let (rows, support) = (self.stencil.rows, self.stencil.support());
        rows <= MOST_ROWS.min(USUAL_DEGREE * support)
            && support <= MOST_TERMS
            && self.depth() <= MOST_NARROWING * self.width().div_ceil(4).max(2)
            && 2 * self.staged_quads(1) <= self.shared_quads()
    }

    /// The quads of channels that are spread at once.
    fn chunk(&self) -> usize {
        let most = power_within(self.shared_quads() / self.staged_quads(1)).min(LONGEST_CHUNK);
        self.depth().next_power_of_two().min(most)
    }

    fn staged_quads(&self, chunk: usize) -> usize {
        self.rows() * chunk * Layout::new([tune::ROWS, 1], 1, 0).pitch()
    }
}
