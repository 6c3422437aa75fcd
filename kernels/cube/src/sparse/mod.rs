//! The three kernels over a [`Plan`] that every layer and gradient is made of: the product, the
//! weights' gradient and the coefficients' gradient.

mod dots;
mod operands;
mod outer;
mod patch;
mod product;
mod tune;

#[cfg(feature = "inspect")]
pub use tune::TILINGS;

use crate::plan::{Owners, Plan};
use crate::{Gpu, Matrix};

/// A plan, the weights that its rows stand for, and the others' side of the layer.
#[derive(Clone)]
pub(crate) struct Pass {
    pub gpu: Gpu,
    pub plan: Plan,
    /// `[K · inputs, outputs]`.
    pub weight: Matrix,
    /// `[inputs, outputs]`.
    pub root: Option<Matrix>,
    pub inputs: usize,
    /// The number of sets of features.
    pub items: usize,
    /// A row for each item and other: inputs going forward, and gradients of outputs going back.
    pub others: Matrix,
    /// Under a maximum, for each element of `others`, the one edge that its gradient reaches.
    pub winners: Option<Matrix>,
}

impl Pass {
    /// The number of weight rows, the root included.
    fn rows(&self) -> usize {
        self.plan.rows + usize::from(self.root.is_some())
    }

    /// How many elements one load can take from the weights.
    fn weight_vector_size(&self) -> usize {
        self.root.iter().fold(self.weight.vector_size(), |size, root| size.min(root.vector_size()))
    }

    /// The edges in the order of their ranks, where they own the terms.
    fn ranked_edges(&self) -> Option<&Matrix> {
        match &self.plan.owners {
            Owners::Nodes(_) => None,
            Owners::Edges(order) => Some(order),
        }
    }
}

/// The quads in a tile of a matrix `width` wide: a power of two, up to 16.
fn tile_quads(width: usize) -> usize {
    width.div_ceil(4).next_power_of_two().min(16)
}
