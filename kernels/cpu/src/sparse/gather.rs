//! Aggregate first: sum each pair's terms, then multiply once for the pair.

use std::ops::Range;

use burn_spline_core::parallel;

use super::schedule::{Copies, Grid, write_summed};
use super::weights::Multiplier;
use super::{Flow, Pass, Tile};
use crate::Real;
use crate::matrix::{Matrix, unpad};
use crate::memory::{Scratch, Writer};
use crate::simd::{Rows, RowsMut};

/// What to make of the tiles `Σ coefficient · others[other]`.
#[derive(Clone, Copy)]
pub struct Gather<'a, T> {
    /// Whether `others` are inputs or gradients of outputs.
    pub flow: Flow,
    /// As from `Padded::to_gather`.
    pub others: Matrix<'a, T>,
    /// Whether to compute `product[owner] = bias + Σ tile · weight[row]`.
    pub product: bool,
    pub bias: Option<&'a [T]>,
    /// The owners' side of the layer, if the weights' gradient is wanted; padded under
    /// [`Flow::Forward`]. The gradient of a row is the sum of its pairs' outer products.
    pub owners: Option<Matrix<'a, T>>,
}

/// The results of a [`Gather`]; what was not asked for is empty.
pub struct Gathered<T> {
    pub product: Vec<T>,
    /// All rows, the root last.
    pub weight_gradient: Vec<T>,
}

struct Task<'a, T> {
    blocks: Range<usize>,
    rows: Range<usize>,
    product: Writer<'a, T>,
    weight_gradient: Writer<'a, T>,
}

struct Workspace<'a, T> {
    tile: Tile<T>,
    multiplier: Multiplier<'a, T>,
    /// One block's share of the product.
    sums: Scratch<T>,
}

impl<'a, T: Real> Pass<'a, T> {
    pub fn gather(&self, job: Gather<'_, T>) -> Gathered<T> {
        if !job.product && job.owners.is_none() {
            return Gathered { product: Vec::new(), weight_gradient: Vec::new() };
        }
        let (isa, plan, [inputs, outputs]) = (self.isa, self.plan, self.weights.shape);
        let width = if job.product { self.weights.widths(job.flow)[1] } else { 0 };
        let row_len = job.owners.map_or(0, |_| inputs * isa.padded::<T>(outputs));
        let (product_len, gradient_len) =
            (self.items * plan.owners * width, self.weights.count() * row_len);

        let products = usize::from(job.product) + usize::from(job.owners.is_some());
        let copies =
            Copies { per_block_group: gradient_len, per_row_group: product_len, per_task: 0 };
        let grid = Grid::new(self, self.cost(products, job.others.width), copies);

        let most_owners = plan.blocks.iter().map(|block| block.owners.len()).max().unwrap_or(0);
        let workspace = || Workspace {
            tile: Tile::new(isa, job.others.width),
            multiplier: Multiplier::new(isa, self.weights, job.flow),
            sums: Scratch::new(if job.product { most_owners * isa.stride::<T>(width) } else { 0 }),
        };
        let mut weight_gradient = Vec::new();
        let product = write_summed(isa, product_len, grid.rows.len(), |mut products| {
            weight_gradient = write_summed(isa, gradient_len, grid.blocks.len(), |gradients| {
                let mut tasks = Vec::new();
                for (blocks, mut gradient) in grid.blocks.iter().zip(gradients) {
                    let owners: usize =
                        self.blocks(blocks.clone()).map(|(_, block)| block.owners.len()).sum();
                    tasks.extend(grid.rows.iter().zip(&mut products).map(|(rows, product)| Task {
                        blocks: blocks.clone(),
                        rows: rows.clone(),
                        product: product.take(owners * width),
                        weight_gradient: gradient.take(rows.len() * row_len),
                    }));
                }
                parallel::for_each_with(
                    grid.cycles,
                    tasks.into_iter(),
                    workspace,
                    |space, task| {
                        self.gather_task(&job, task, space, row_len);
                    },
                );
            });
        });
        Gathered {
            product,
            weight_gradient: unpad(weight_gradient, outputs, isa.padded::<T>(outputs)),
        }
    }

    fn gather_task(
        &self,
        job: &Gather<'_, T>,
        mut task: Task<'_, T>,
        space: &mut Workspace<'_, T>,
        row_len: usize,
    ) {
        let (isa, outputs, Workspace { tile, multiplier, sums }) =
            (self.isa, self.weights.shape[1], space);
        let width = self.weights.widths(job.flow)[1];
        let (stride, gradient_stride) = (isa.stride::<T>(width), isa.padded::<T>(outputs));
        let gradient = task.weight_gradient.zeros(task.rows.len() * row_len);

        for (item, block) in self.blocks(task.blocks) {
            let others = self.others_of(job.others, item);
            let owners = job.owners.map(|owners| self.owners_of(owners, item, block));
            let sums = &mut sums[..if job.product { block.owners.len() * stride } else { 0 }];
            isa.fill_rows(job.bias.filter(|_| task.rows.start == 0), sums, stride);

            for (row, pairs) in tile.cut(block, &task.rows) {
                isa.gather(pairs, others, &mut tile.data, tile.stride);
                let tile = tile.rows(&pairs);
                if job.product {
                    multiplier.apply(
                        row,
                        tile,
                        RowsMut { data: sums, stride, index: pairs.owners },
                        true,
                    );
                }
                if let Some(owners) = owners {
                    let owners = Rows::new(owners, pairs.owners);
                    let (inputs, gradients) =
                        if job.flow == Flow::Forward { (tile, owners) } else { (owners, tile) };
                    let gradient = &mut gradient[(row - task.rows.start) * row_len..][..row_len];
                    isa.add_outer(inputs, gradients, outputs, gradient, gradient_stride);
                }
            }
            Matrix { data: sums, width, stride }.write_to(&mut task.product);
        }
    }
}
