//! Copying between windows.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::View;
use super::view::{Sink, Source};
use crate::device::{accumulator, element, launch};
use crate::{Gpu, Matrix};

/// `to = from`, or `to += from`, in the type of `to`. Where `from` is smaller, it counts as zeros.
pub(crate) fn gather(gpu: &Gpu, from: &View<'_>, to: &View<'_>, add: bool) {
    let ([rows, width], types) =
        (to.shape(), [from.matrix.elem, accumulator(to.matrix.elem), to.matrix.elem]);
    launch!(gpu, gather_rows[rows * width](from.source(), to.sink(add), from.transposed, types));
}

/// `matrix` in the type `elem`.
pub(crate) fn converted(gpu: &Gpu, matrix: Matrix, elem: ElemType) -> Matrix {
    if matrix.elem == elem {
        return matrix;
    }
    let copy = gpu.matrix(matrix.rows, matrix.width, elem);
    gather(gpu, &matrix.view(), &copy.view(), false);
    copy
}

pub(crate) fn zeros(gpu: &Gpu, rows: usize, width: usize, elem: ElemType) -> Matrix {
    let zeros = gpu.matrix(rows, width, elem);
    gather(gpu, &gpu.matrix(0, 0, elem).view(), &zeros.view(), false);
    zeros
}

#[cube(launch, create_dummy_kernel)]
fn gather_rows<F: Float, A: Float, O: Float>(
    from: &Source<F>,
    to: &mut Sink<O>,
    #[comptime] transposed: bool,
    #[define(F, A, O)] _types: [ElemType; 3],
) {
    let (row, column) = (element() / to.width, element() % to.width);
    let value =
        if comptime![transposed] { from.get::<A>(column, row) } else { from.get::<A>(row, column) };
    to.put::<A>(row, column, value);
}
