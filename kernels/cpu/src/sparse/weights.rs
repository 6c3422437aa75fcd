use crate::matrix::Matrix;
use crate::memory::Scratch;
use crate::simd::{Rows, RowsMut};
use crate::{Isa, Real};

/// About how many elements of a weight row are packed at once: well within L2.
const SLAB: usize = 1 << 15;

/// Which way data goes through the weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Inputs are multiplied by `weight[row]`.
    Forward,
    /// Gradients of outputs are multiplied by its transpose.
    Backward,
}

/// A layer's weight rows, each an `[inputs, outputs]` matrix, the root weight being the last.
#[derive(Clone, Copy)]
pub struct Weights<'a, T> {
    pub rows: &'a [T],
    pub root: Option<&'a [T]>,
    /// Inputs and outputs.
    pub shape: [usize; 2],
}

impl<'a, T: Real> Weights<'a, T> {
    /// The number of rows, the root included.
    pub fn count(&self) -> usize {
        self.rows.len() / (self.shape[0] * self.shape[1]) + usize::from(self.root.is_some())
    }

    /// The widths before and after a product in the direction of `flow`.
    pub fn widths(&self, flow: Flow) -> [usize; 2] {
        let [inputs, outputs] = self.shape;
        if flow == Flow::Forward { [inputs, outputs] } else { [outputs, inputs] }
    }

    fn row(&self, row: usize) -> Matrix<'a, T> {
        let size = self.shape[0] * self.shape[1];
        let data = self.rows.get(row * size..(row + 1) * size).or(self.root);
        Matrix::dense(data.expect("a plan's rows are those of its weights"), self.shape[1])
    }
}

/// Multiplies by weight rows, packing each as it comes up.
///
/// Packing on the way costs a few percent, and unlike packing in advance it needs no second copy
/// of the weights and never touches a row that no edge uses.
pub struct Multiplier<'a, T> {
    isa: Isa,
    weights: Weights<'a, T>,
    flow: Flow,
    /// Whether results are so narrow that they are better computed as dot products.
    by_dots: bool,
    /// How many inputs of a row are packed at once.
    slab: usize,
    stride: usize,
    packed: Scratch<T>,
    /// The row and first input of what is packed.
    holds: Option<(usize, usize)>,
}

impl<'a, T: Real> Multiplier<'a, T> {
    pub fn new(isa: Isa, weights: Weights<'a, T>, flow: Flow) -> Self {
        let [inputs, outputs] = weights.shape;
        let slab = ((SLAB / outputs / 64).max(1) * 64).min(inputs);
        let [depth, width] = weights.widths(flow);
        let by_dots =
            width < isa.lanes::<T>() && width * (depth.div_ceil(isa.lanes::<T>()) * 3 + 6) < depth;
        let [rows, columns] =
            if transposes(flow, by_dots) { [outputs, slab] } else { [slab, outputs] };
        let stride = isa.stride::<T>(columns);
        Self {
            isa,
            weights,
            flow,
            by_dots,
            slab,
            stride,
            packed: Scratch::new(rows * stride),
            holds: None,
        }
    }

    /// `to = from · weight[row]`, or with its transpose; `+=` if `add`.
    pub fn apply(&mut self, row: usize, from: Rows<'_, T>, to: RowsMut<'_, T>, add: bool) {
        let (isa, flow) = (self.isa, self.flow);
        let multiply = if self.by_dots { Isa::multiply_transposed } else { Isa::multiply };
        for first in (0..self.weights.shape[0]).step_by(self.slab) {
            let slab = self.pack(row, first);
            match flow {
                Flow::Forward => multiply(
                    isa,
                    from.skip_columns(first),
                    slab,
                    RowsMut { data: to.data, ..to },
                    add || first > 0,
                ),
                Flow::Backward => {
                    multiply(isa, from, slab, RowsMut { data: &mut to.data[first..], ..to }, add)
                }
            }
        }
    }

    /// The slab of `weight[row]` that starts at input `first`, laid out for its product.
    fn pack(&mut self, row: usize, first: usize) -> Matrix<'_, T> {
        let ([inputs, outputs], stride) = (self.weights.shape, self.stride);
        let count = self.slab.min(inputs - first);
        let slab = self.weights.row(row).rows(first..first + count);
        let transposed = transposes(self.flow, self.by_dots);
        if !transposed && stride == outputs {
            return slab;
        }
        if self.holds.replace((row, first)) != Some((row, first)) {
            let pack = if transposed { Isa::transpose } else { Isa::pad };
            pack(self.isa, slab, &mut self.packed, stride);
        }
        let [rows, width] = if transposed { [outputs, count] } else { [count, outputs] };
        Matrix { data: &self.packed[..rows * stride], width, stride }
    }
}

fn transposes(flow: Flow, by_dots: bool) -> bool {
    (flow == Flow::Backward) != by_dots
}
