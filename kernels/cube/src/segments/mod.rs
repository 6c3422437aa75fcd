//! The sum, mean or maximum of each group of rows.

mod reduce;

use burn_spline_core::{Aggregation, Groups};
use cubecl::ir::ElemType;
use cubecl::prelude::*;

pub(crate) use self::reduce::Reduction;
use crate::device::{Table, accumulator, element, launch};
use crate::plan::{Adjacency, degree};
use crate::{Gpu, Matrix};

/// [`Groups`] on a device. There is at least one row.
pub struct Segments {
    gpu: Gpu,
    assignment: Matrix,
    members: Adjacency,
}

impl Segments {
    /// Uploads `groups`.
    pub fn new(gpu: Gpu, groups: &Groups) -> Self {
        let (offsets, rows) = groups.members();
        let ends: Vec<_> = rows.iter().map(|&row| groups.assignment()[row as usize]).collect();
        let [assignment, offsets, edges, ends] =
            gpu.upload([groups.assignment(), offsets, rows, &ends]);
        Self { assignment, members: Adjacency { offsets, edges, ends }, gpu }
    }

    /// A row for each item and group, 0 if that is empty; and under a maximum each element's row.
    pub fn forward(&self, x: &Matrix, aggregation: Aggregation) -> (Matrix, Option<Matrix>) {
        let items = x.rows / self.assignment.rows;
        x.assert_is([items * self.assignment.rows, x.width], x.elem);
        let out = self.gpu.matrix(items * self.members.nodes(), x.width, x.elem);
        let reduction = Reduction { rows: x, members: &self.members, items, aggregation };
        let winners = reduction.launch(&self.gpu, &out, false, None);
        (out, winners)
    }

    /// The gradient of `x`, from that of the result.
    pub fn backward(
        &self,
        grad: &Matrix,
        winners: Option<&Matrix>,
        aggregation: Aggregation,
    ) -> Matrix {
        let (Self { gpu, assignment, members }, groups) = (self, self.members.nodes());
        let (items, winners) =
            (grad.rows / groups, winners.filter(|_| aggregation == Aggregation::Max));
        grad.assert_is([items * groups, grad.width], grad.elem);
        winners.inspect(|winners| winners.assert_is([grad.rows, grad.width], winners.elem));
        let (out, types) = (
            gpu.matrix(items * assignment.rows, grad.width, grad.elem),
            [grad.elem, accumulator(grad.elem)],
        );
        launch!(
            gpu,
            spread_to_members[out.rows * out.width](
                grad.rows(),
                winners.unwrap_or(assignment).rows(),
                assignment.buffer(),
                members.offsets.buffer(),
                out.buffer(),
                items,
                assignment.rows,
                groups,
                winners.is_some(),
                aggregation == Aggregation::Mean,
                types,
            )
        );
        out
    }
}

#[cube(launch, create_dummy_kernel)]
fn spread_to_members<F: Float, A: Float>(
    grad: &Table<F>,
    winners: &Table<u32>,
    assignment: &[u32],
    offsets: &[u32],
    out: &mut [F],
    items: usize,
    rows: usize,
    groups: usize,
    #[comptime] contested: bool,
    #[comptime] mean: bool,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (place, channel) = (element() / grad.width, element() % grad.width);
    let (item, row) = (place / rows, place % rows);
    if item < items {
        let group = assignment[row] as usize;
        let mut value = A::cast_from(grad.get(item * groups + group, channel));
        if comptime![mean] {
            value /= degree::<A>(offsets, group);
        }
        if comptime![contested] {
            value = select(
                winners.get(item * groups + group, channel) as usize == row,
                value,
                A::from_int(0),
            );
        }
        out[element()] = F::cast_from(value);
    }
}
