//! `out[node] = bias + Σ over the rows spread[node, row] · weight[row]`.
//!
//! A cube takes one tile of nodes, one item and one tile of columns.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::spread::{Spreader, Spreads};
use crate::Matrix;
use crate::device::{Quad, Rows, UNITS, launch};
use crate::patch::{Layout, Patch, WIDEST_TILE, power_within, tile_quads, total};
use crate::sparse::operands::Weights;
use crate::sparse::{Pass, tune};

/// One product and where it goes.
#[derive(Clone)]
pub(in crate::sparse) struct Product {
    spreads: Spreads,
    bias: Option<Matrix>,
    out: Matrix,
}

impl Spreads {
    /// A row for each item and node.
    pub fn product(&self, bias: Option<&Matrix>) -> Matrix {
        let pass = &self.pass;
        let out = pass.gpu.matrix(pass.items * self.nodes(), pass.width(), pass.weight.elem);
        if out.rows > 0 {
            tune::Product::ByNode(Product {
                spreads: self.clone(),
                bias: bias.cloned(),
                out: out.clone(),
            })
            .launch_tuned();
        }
        out
    }
}

impl Product {
    pub fn pass(&self) -> &Pass {
        &self.spreads.pass
    }

    pub fn launch(&self, tiling: [usize; 3]) {
        let (Self { spreads, bias, out }, pass) = (self, self.pass());
        let (shared, steps) = (pass.shared_quads(), pass.rows() * pass.chunk());
        // A cube with few steps to take has more columns instead of more slices.
        let most = if steps < 32 { 64 } else { WIDEST_TILE };
        let quads = tile_quads(out.width, power_within(shared / tune::ROWS).min(most));
        let usual = Layout::new([tune::ROWS, quads], UNITS, shared);
        let other = usual.retiled(tiling, shared);
        let layout = Layout {
            interleaved: pass.backward,
            ..if steps * other.pitch() <= shared { other } else { usual }
        };
        let tiles = out.width.div_ceil(4 * quads);
        let size = bias.iter().fold(out.vector_size(), |size, bias| size.min(bias.vector_size()));
        let cubes = spreads.nodes().div_ceil(layout.rows) * pass.items * tiles;
        launch!(&pass.gpu, node_products[cubes, layout.units()](
            pass.features.vector_size(), pass.weight_vector_size(), size,
            spreads.spreader(), pass.weights(), bias.as_ref().unwrap_or(&pass.weight).rows(), out.rows(), pass.items,
            bias.is_some(), tiles, layout, [out.elem, pass.sums()],
        ));
    }
}

#[cube(launch, create_dummy_kernel)]
fn node_products<F: Float, A: Float, NX: Size, NW: Size, NY: Size>(
    spreader: &Spreader<F, A, NX>,
    weights: &Weights<F, NW>,
    bias: &Rows<F, NY>,
    out: &mut Rows<F, NY>,
    items: usize,
    #[comptime] biased: bool,
    #[comptime] tiles: usize,
    #[comptime] layout: Layout,
    #[define(F, A)] _types: [ElemType; 2],
) {
    let (count, quads, units) =
        (comptime![layout.rows], comptime![layout.quads], comptime![layout.units()]);
    let groups = spreader.nodes.div_ceil(count);
    let (tile, first, item) =
        (CUBE_POS % tiles, CUBE_POS / tiles % groups * count, CUBE_POS / tiles / groups);
    if item >= items {
        terminate!();
    }
    let (staged, chunk, depth) = (
        comptime![spreader.rows],
        comptime![spreader.chunk],
        comptime![spreader.neighbors.features.quads],
    );
    let mut shared = Shared::<[Quad<A>]>::new_slice(comptime![
        layout.shared_quads().max(staged * chunk * layout.pitch())
    ]);
    let (mut rows, mut patch) = (Shared::<[u32]>::new_slice(staged), Patch::<A>::new(layout));
    for row in range_stepped(UNIT_POS as usize, staged, units) {
        rows[row] = row as u32;
    }
    for first_quad in range_stepped(0, depth.runtime(), chunk) {
        spreader.stage(&mut shared, item, first, first_quad, count, comptime![layout.pitch()]);
        sync_cube();
        patch.add_product::<F, NW>(
            &shared,
            &rows,
            staged.runtime(),
            first_quad,
            weights,
            tile,
            chunk,
            depth,
        );
        sync_cube();
    }

    patch.share(&mut shared, 1usize);
    for place in
        range_stepped(UNIT_POS as usize, (spreader.nodes - first).min(count) * quads, units)
    {
        let (mut sum, quad) = (total::<A>(&shared, place, layout), tile * quads + place % quads);
        if comptime![biased] {
            sum += bias.quad::<A>(0, quad.min((bias.width - 1) / 4));
        }
        out.set_quad::<A>(item * spreader.nodes + first + place / quads, quad, sum);
    }
}
