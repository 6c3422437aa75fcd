//! The weights' gradient: `grad[row] = Σ over the sources inputs[source]ᵀ · spread[source, row]`.
//!
//! A cube takes one part of the nodes, one tile of inputs and one chunk of outputs, in all rows.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::spread::{Spreader, Spreads};
use crate::Matrix;
use crate::device::{Quad, UNITS, element, launch};
use crate::patch::{Factors, Layout, Patch, place_in, power_within, tile_quads, total};
use crate::plan::NO_EDGE;
use crate::sparse::Features;
use crate::sparse::gradients::{Gradients, Parts};
use crate::sparse::operands::Fetched;

/// The nodes that are staged at once, where there is room.
const NODES: usize = 32;
const ENOUGH_CUBES: usize = 256;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Shape {
    layout: Layout,
    nodes: usize,
    /// How many tiles cover a weight row, each way.
    down: usize,
    across: usize,
}

impl Shape {
    fn pitch(&self) -> usize {
        self.nodes + 2
    }

    /// Where the inputs are staged, after the spreads.
    fn inputs(&self) -> Factors {
        Factors::in_rows(self.layout.quads * self.pitch(), self.layout.rows / 4)
    }

    fn spreads(&self) -> Factors {
        Factors { start: 0, factor: 1, quad: self.pitch() }
    }

    fn shared_quads(&self) -> usize {
        self.layout.shared_quads().max(self.inputs().start + self.nodes * self.layout.rows / 4)
    }
}

impl Spreads {
    /// The gradients of the weight and of the root, from the backward pass.
    pub fn weight_gradient(&self, inputs: &Features) -> [Matrix; 2] {
        let (pass, shape) = (&self.pass, self.outer_shape());
        let (rows, tiles, outputs) = (pass.rows(), shape.down * shape.across, pass.weight.width);
        // The spare matrices take less than each edge's inputs and message would.
        let affordable = pass.items * self.edges() * (pass.inputs + outputs) * 3
            / 4
            / (rows * pass.inputs * outputs);
        let stages = pass.items * self.nodes().div_ceil(shape.nodes);
        let length = stages.div_ceil((affordable + 1).min(ENOUGH_CUBES.div_ceil(tiles))).max(1);
        let parts = stages.div_ceil(length).max(1);
        let gradients = Gradients::new(pass, (parts - 1) * rows);

        launch!(&pass.gpu, node_outers[parts * tiles, shape.layout.units()](
            inputs.vector_size(), pass.features.vector_size(), gradients.vector_size(),
            self.spreader(), inputs.fetched(pass.items), gradients.parts(), stages, length, parts,
            shape, [pass.weight.elem, pass.sums()],
        ));
        let quads = if parts > 1 { rows * pass.inputs * pass.depth() } else { 0 };
        launch!(
            &pass.gpu,
            join_parts[quads](
                gradients.vector_size(),
                gradients.parts(),
                rows,
                parts - 1,
                pass.sums()
            )
        );
        gradients.finish()
    }

    fn outer_shape(&self) -> Shape {
        let (pass, shared) = (&self.pass, self.pass.shared_quads());
        let quads = (pass.rows() * pass.chunk()).next_multiple_of(2);
        let height =
            tile_quads(pass.inputs, power_within((4 * UNITS).min(shared / 4) / quads).min(64));
        let layout = Layout::new([4 * height, quads], UNITS, shared);
        let (down, across) =
            (pass.inputs.div_ceil(4 * height), pass.depth().div_ceil(pass.chunk()));
        let shape = Shape { layout, nodes: NODES, down, across };
        if shape.shared_quads() <= shared { shape } else { Shape { nodes: NODES / 4, ..shape } }
    }
}

#[cube(launch, create_dummy_kernel)]
fn node_outers<F: Float, A: Float, NX: Size, NG: Size, NW: Size>(
    spreader: &Spreader<F, A, NG>,
    inputs: &Fetched<F, NX>,
    parts: &mut Parts<A, NW>,
    stages: usize,
    length: usize,
    count: usize,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (layout, nodes, units) =
        (comptime![shape.layout], comptime![shape.nodes], comptime![shape.layout.units()]);
    let (across, down, height) =
        (comptime![shape.across], comptime![shape.down], comptime![layout.rows / 4]);
    let (rows, chunk, quads) =
        (comptime![spreader.rows], comptime![spreader.chunk], comptime![layout.quads]);
    let (first_quad, top, part) =
        (CUBE_POS % across * chunk, CUBE_POS / across % down * height, CUBE_POS / across / down);
    if part >= count {
        terminate!();
    }
    let (mut shared, mut patch) =
        (Shared::<[Quad<A>]>::new_slice(comptime![shape.shared_quads()]), Patch::<A>::new(layout));
    let groups = spreader.nodes.div_ceil(nodes);
    for stage in part * length..stages.min((part + 1) * length) {
        let (item, first) = (stage / groups, stage % groups * nodes);
        // The last units have the fewest nodes to spread, and so go first here.
        let unit = comptime![units - 1] - UNIT_POS as usize;
        #[unroll]
        for turn in 0..comptime![(nodes * height).div_ceil(units)] {
            let place = unit + comptime![turn * units];
            if place < comptime![nodes * height] {
                let node = (first + place / height).min(spreader.nodes - 1);
                shared[place_in(comptime![shape.inputs()], place / height, place % height)] =
                    inputs.quad::<A>(item, node, NO_EDGE, top + place % height);
            }
        }
        spreader.stage(&mut shared, item, first, first_quad, nodes, comptime![shape.pitch()]);
        sync_cube();
        patch.add_outer(
            &shared,
            (spreader.nodes - first).min(nodes),
            comptime![shape.inputs()],
            comptime![shape.spreads()],
        );
        sync_cube();
    }

    patch.share(&mut shared, 4usize);
    for place in range_stepped(UNIT_POS as usize, comptime![layout.size()], units) {
        let (row, quad) = (place % quads / chunk, first_quad + place % quads % chunk);
        if row < rows {
            let sum = total::<A>(&shared, place, layout);
            parts.set(
                part == 0,
                row,
                (part.max(1) - 1) * rows + row,
                4 * top + place / quads,
                quad,
                sum,
            );
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn join_parts<A: Float, N: Size>(
    parts: &mut Parts<A, N>,
    rows: usize,
    spares: usize,
    #[define(A)] _type: ElemType,
) {
    let size = comptime![parts.inputs * parts.quads];
    let row = element() / size;
    if row < rows {
        parts.join(row, element() % size, row, rows, spares);
    }
}
