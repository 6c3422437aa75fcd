//! The products that every layer and gradient is made of. There are two ways to take them.
//!
//! [`by_edge`] multiplies edges that lie in one cell of the spline, and so share their weight rows.
//! That costs the same however fine the kernel is. [`by_node`] first sums a node's edges for each
//! weight row, which costs less where a node has more terms than the kernel has rows.

pub(crate) mod by_edge;
pub(crate) mod by_node;
mod gradients;
mod multiply;
mod operands;
mod stencil;
mod tune;

pub(crate) use operands::Features;
pub(crate) use stencil::Stencil;
#[cfg(feature = "inspect")]
pub use tune::TILINGS;

use crate::{Gpu, Matrix};

/// A layer's weights, and the features that one pass through it fetches.
#[derive(Clone)]
pub(crate) struct Pass {
    pub gpu: Gpu,
    pub stencil: Stencil,
    /// `[K · inputs, outputs]`.
    pub weight: Matrix,
    /// `[inputs, outputs]`.
    pub root: Option<Matrix>,
    pub inputs: usize,
    /// The number of sets of features.
    pub items: usize,
    /// The sources' inputs going forward, and going back the gradients of the targets' outputs.
    pub features: Features,
    pub backward: bool,
}

impl Pass {
    /// The number of weight rows, the root included.
    fn rows(&self) -> usize {
        self.stencil.rows + usize::from(self.root.is_some())
    }

    /// The width of the result.
    pub fn width(&self) -> usize {
        if self.backward { self.inputs } else { self.weight.width }
    }

    /// The quads of a row of features.
    fn depth(&self) -> usize {
        self.features.rows.width.div_ceil(4)
    }

    fn sums(&self) -> cubecl::ir::ElemType {
        crate::device::accumulator(self.weight.elem)
    }

    fn shared_quads(&self) -> usize {
        self.gpu.shared_quads(self.sums())
    }
}
