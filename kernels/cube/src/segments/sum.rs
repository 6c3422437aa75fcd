//! The sum or mean of each group's rows.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::HEAT;
use crate::device::{Table, accumulator, element, launch};
use crate::plan::Adjacency;
use crate::{Gpu, Matrix};

pub(super) fn reduce(
    gpu: &Gpu,
    x: &Matrix,
    members: &Adjacency,
    items: usize,
    mean: bool,
) -> Matrix {
    let (rows, groups, types) =
        (members.edges.rows, members.offsets.rows - 1, [x.elem, accumulator(x.elem)]);
    let (partial, out) = (
        gpu.matrix(items * (rows / HEAT), x.width, types[1]),
        gpu.matrix(items * groups, x.width, x.elem),
    );
    launch!(
        gpu,
        sum_heats[partial.rows * x.width](
            SummedLaunch::new(x.rows(), members.edges.buffer(), items, rows),
            members.ends.buffer(),
            partial.buffer(),
            types
        )
    );
    launch!(
        gpu,
        sum_groups[out.rows * x.width](
            SummedLaunch::new(x.rows(), members.edges.buffer(), items, rows),
            members.offsets.buffer(),
            partial.rows(),
            out.buffer(),
            groups,
            mean,
            types
        )
    );
    out
}

#[derive(CubeLaunch, CubeType)]
struct Summed<F: Float> {
    x: Table<F>,
    /// The rows, by group.
    order: Box<[u32]>,
    items: usize,
    rows: usize,
}

#[cube]
impl<F: Float> Summed<F> {
    fn get<A: Float>(&self, item: usize, place: usize) -> A {
        A::cast_from(
            self.x.get(item * self.rows + self.order[place] as usize, element() % self.x.width),
        )
    }
}

#[cube(launch, create_dummy_kernel)]
fn sum_heats<F: Float, A: Float>(
    summed: &Summed<F>,
    groups: &[u32],
    partial: &mut [A],
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (heat, heats) = (element() / summed.x.width, summed.rows / HEAT);
    let (item, start) = (heat / heats, heat % heats * HEAT);
    if item < summed.items && groups[start] == groups[start + HEAT - 1] {
        let mut sum = A::from_int(0);
        for place in start..start + HEAT {
            sum += summed.get::<A>(item, place);
        }
        partial[element()] = sum;
    }
}

#[cube(launch, create_dummy_kernel)]
fn sum_groups<F: Float, A: Float>(
    summed: &Summed<F>,
    offsets: &[u32],
    partial: &Table<A>,
    out: &mut [F],
    groups: usize,
    #[comptime] mean: bool,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (item, group) = (element() / summed.x.width / groups, element() / summed.x.width % groups);
    if item < summed.items {
        let (start, end) = (offsets[group] as usize, offsets[group + 1] as usize);
        let mut sum = A::from_int(0);
        let mut place = start;
        while place < end {
            if place.is_multiple_of(HEAT) && place + HEAT <= end {
                sum += partial
                    .get(item * (summed.rows / HEAT) + place / HEAT, element() % summed.x.width);
                place += HEAT;
            } else {
                sum += summed.get::<A>(item, place);
                place += 1;
            }
        }
        if comptime![mean] {
            sum /= A::cast_from((end - start).max(1));
        }
        out[element()] = F::cast_from(sum);
    }
}
