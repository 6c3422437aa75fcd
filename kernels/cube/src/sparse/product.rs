//! `out[owner] = bias + Σ over its pairs (Σ coefficient · others[other]) · weight[row]`.
//!
//! A cube takes one piece, one item and one tile of columns. It walks the piece's slots a stage at
//! a time: all units sum pairs into shared memory, then all multiply. The sums stay in registers
//! throughout. The further pieces of crowded groups run in a launch of their own, before the rest.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::Pass;
use super::operands::{Ranks, Summands, Weights};
use super::patch::{Patch, Shape, staged, total};
use crate::Matrix;
use crate::device::{Quad, Rows, launch, zero_quad};
use crate::plan::{CHUNK, GROUP, Owners, Slot};

/// One product and where it goes.
#[derive(Clone)]
pub(super) struct Product {
    pub pass: Pass,
    pub transposed: bool,
    bias: Option<Matrix>,
    pub out: Matrix,
}

impl Pass {
    /// A row of outputs for each item and owner.
    pub(crate) fn forward(&self, bias: Option<&Matrix>) -> Matrix {
        self.product(false, self.weight.width, bias.cloned())
    }

    /// The gradient of the owners' inputs.
    pub(crate) fn input_gradient(&self) -> Matrix {
        self.product(true, self.inputs, None)
    }

    fn product(&self, transposed: bool, width: usize, bias: Option<Matrix>) -> Matrix {
        let out = self.gpu.matrix(self.items * self.plan.ranks, width, self.others.elem);
        if out.rows * width > 0 {
            Product { pass: self.clone(), transposed, bias, out: out.clone() }.launch_tuned();
        }
        out
    }
}

impl Product {
    pub fn launch(&self, shape: Shape) {
        let (Self { pass, bias, out, .. }, plan) = (self, &self.pass.plan);
        let (types, groups) = ([out.elem, plan.coefficients.elem], plan.groups());
        let partials = pass.gpu.matrix(
            plan.chunks() * pass.items * GROUP,
            4 * shape.tiles * shape.columns,
            types[1],
        );
        let offsets = match &plan.owners {
            Owners::Nodes(adjacency) => &adjacency.offsets,
            Owners::Edges(order) => order,
        };
        let size = bias.iter().fold(out.vector_size(), |size, bias| size.min(bias.vector_size()));
        for (first, pieces) in [(groups, plan.chunks()), (0, groups)] {
            let cubes = pieces * pass.items * shape.tiles;
            launch!(&pass.gpu, gather_product[cubes, shape.units()](
                pass.others.vector_size(), pass.weight_vector_size(), size,
                pass.summands(), pass.weights(), pass.ranks(),
                PiecesLaunch::new(plan.slots.buffer(), plan.piece_starts.buffer(), offsets.buffer(), first, groups, plan.chunks(), pass.items, cubes),
                bias.as_ref().unwrap_or(&pass.weight).rows(), partials.buffer(), out.rows(), bias.is_some(), shape, types,
            ));
        }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Pieces {
    slots: Box<[Quad<u32>]>,
    starts: Box<[u32]>,
    /// The adjacency's, if there are chunks.
    offsets: Box<[u32]>,
    /// The first piece of this launch.
    first: usize,
    groups: usize,
    chunks: usize,
    items: usize,
    cubes: usize,
}

#[cube(launch, create_dummy_kernel)]
fn gather_product<F: Float, A: Float, NX: Size, NW: Size, NY: Size>(
    summands: &Summands<F, A, NX>,
    weights: &Weights<F, NW>,
    ranks: &Ranks,
    pieces: &Pieces,
    bias: &Rows<F, NY>,
    partials: &mut [Quad<A>],
    out: &mut Rows<F, NY>,
    #[comptime] biased: bool,
    #[comptime] shape: Shape,
    #[define(F, A)] _types: [ElemType; 2],
) {
    if CUBE_POS >= pieces.cubes {
        terminate!();
    }
    let (depth, stage, tiles, columns) = (
        comptime![shape.depth],
        comptime![shape.stage],
        comptime![shape.tiles],
        comptime![shape.columns],
    );
    let (tile, item, piece) = (
        CUBE_POS % tiles,
        CUBE_POS / tiles % pieces.items,
        pieces.first + CUBE_POS / tiles / pieces.items,
    );
    let first_slot = pieces.starts[piece] as usize;
    let steps = (pieces.starts[piece + 1] as usize - first_slot) * depth;
    if steps == 0 && piece >= pieces.groups {
        terminate!();
    }

    let (mut shared, mut rows) = (
        Shared::<[Quad<A>]>::new_slice(comptime![shape.shared_quads()]),
        Shared::<[u32]>::new_slice(stage),
    );
    let (mut patch, unit, units) =
        (Patch::<A>::new(shape), UNIT_POS as usize, comptime![shape.units()]);
    for first_step in range_stepped(0, steps, stage) {
        // Neighbouring units take neighbouring quads of one row, so their loads are contiguous.
        let step = first_step + unit % stage;
        if step < steps {
            let slot = Slot::read(&pieces.slots, first_slot + step / depth);
            if unit < stage {
                rows[unit] = slot.row as u32;
            }
            for owner in range_stepped(unit / stage, GROUP, units / stage) {
                let (bit, mut sum) = (1u32 << owner as u32, zero_quad::<A>());
                if slot.mask & bit != 0 {
                    sum = summands.sum(
                        slot.first_pair + (slot.mask & (bit - 1)).count_ones() as usize,
                        item,
                        step % depth,
                    );
                }
                shared[staged(unit % stage, owner)] = sum;
            }
        }
        sync_cube();
        for step in
            range_stepped(patch.slice, (steps - first_step).min(stage), comptime![shape.slices])
        {
            if (rows[step] as usize) < weights.rows {
                patch.add_step::<F, NW>(
                    &shared,
                    step,
                    weights,
                    rows[step] as usize,
                    (first_step + step) % depth,
                    tile,
                );
            }
        }
        sync_cube();
    }
    patch.share(&mut shared);

    let (size, per_chunk) = (GROUP * columns, pieces.items * tiles * GROUP * columns);
    for place in range_stepped(unit, size, units) {
        let (mut sum, partial) =
            (total::<A>(&shared, place, shape), (item * tiles + tile) * size + place);
        let (rank, quad) = (piece * GROUP + place / columns, tile * columns + place % columns);
        if piece >= pieces.groups {
            partials[(piece - pieces.groups) * per_chunk + partial] = sum;
        } else if rank < ranks.count {
            if pieces.chunks > 0 {
                let start = pieces.offsets[piece * GROUP] as usize;
                let end = pieces.offsets[ranks.count.min((piece + 1) * GROUP)] as usize;
                for chunk in start.div_ceil(CHUNK) + 1..end.div_ceil(CHUNK) {
                    sum += partials[chunk * per_chunk + partial];
                }
            }
            if comptime![biased] {
                sum += bias.quad::<A>(0, quad);
            }
            out.set_quad::<A>(ranks.row(item, rank), quad, sum);
        }
    }
}
