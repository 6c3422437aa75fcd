//! Checking a graph where it lies.

use burn_spline_core::COORDINATE_SLACK;
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::device::{Table, element, launch};
use crate::{Gpu, Matrix};

/// One `u32`: the first edge with an end outside `nodes` or a bad coordinate, or else the number
/// of edges. `index` is `[2, E]` and `pseudo` `[E, D]`.
pub fn first_bad_edge(
    gpu: &Gpu,
    index: &Matrix,
    pseudo: &Matrix,
    [sources, targets]: [usize; 2],
) -> Matrix {
    let edges = pseudo.rows;
    index.assert_is([2, edges], index.elem);
    let [first] = gpu.upload([&[edges as u32]]);
    launch!(
        gpu,
        find_bad_edge[edges](
            index.rows(),
            pseudo.rows(),
            first.buffer(),
            edges,
            sources,
            targets,
            [index.elem, pseudo.elem]
        )
    );
    first
}

/// Whether `index` is in `0..len`, even if it is too wide for a `usize` or `len` too wide for it.
#[cube]
pub(crate) fn is_below<I: Int>(index: I, len: usize) -> bool {
    let narrowed = usize::cast_from(index);
    index >= I::from_int(0) && I::cast_from(narrowed) == index && narrowed < len
}

#[cube(launch, create_dummy_kernel)]
fn find_bad_edge<I: Int, P: Float>(
    index: &Table<I>,
    pseudo: &Table<P>,
    first: &mut [Atomic<u32>],
    edges: usize,
    sources: usize,
    targets: usize,
    #[define(I, P)] _types: [ElemType; 2],
) {
    let edge = element();
    if edge < edges {
        let mut good = is_below::<I>(index.get(0, edge), sources)
            && is_below::<I>(index.get(1, edge), targets);
        let (low, high) =
            (comptime![-COORDINATE_SLACK as f32], comptime![(1.0 + COORDINATE_SLACK) as f32]);
        for d in 0..pseudo.width {
            let u = f32::cast_from(pseudo.get(edge, d));
            good = good && !u.is_nan() && u >= low && u <= high;
        }
        if !good {
            first[0].fetch_min(edge as u32);
        }
    }
}
