//! The measurements of the tensor helpers.

use anyhow::{Result, bail};
use burn::tensor::{Distribution, Int, Tensor};
use burn_spline::tensor::{TopK, backward_with, split, topk, transpose};
use serde::Deserialize;

use crate::measure::Reporter;

const NORMAL: Distribution = Distribution::Normal(0.0, 1.0);

#[derive(Deserialize)]
pub struct Rows {
    rows: usize,
    columns: usize,
    k: usize,
}

#[derive(Deserialize)]
pub struct Permutation {
    shape: Vec<usize>,
    order: Vec<isize>,
}

#[derive(Deserialize)]
pub struct Pieces {
    rows: usize,
    columns: usize,
    pieces: usize,
}

pub fn time_topk(Rows { rows, columns, k }: Rows, reporter: &Reporter) -> Result<()> {
    let device = &reporter.device;
    let ascending = Tensor::<1, Int>::arange(0..columns as i64, device)
        .float()
        .unsqueeze::<2>()
        .repeat_dim(0, rows);
    let orders = [
        ("random", Tensor::random([rows, columns], NORMAL, device)),
        ("ascending", ascending.clone()),
        ("descending", -ascending.clone()),
        ("constant", ascending.ones_like()),
    ];
    for (order, x) in orders {
        let reporter = reporter.variant(order);
        reporter.time("forward", || topk(x.clone(), k, -1, TopK::default()))?;
        reporter
            .stock()
            .map_or(Ok(()), |stock| stock.time("forward", || x.clone().topk_with_indices(k, 1)))?;
    }
    Ok(())
}

pub fn time_transpose(
    Permutation { shape, order }: Permutation,
    reporter: &Reporter,
) -> Result<()> {
    match shape.len() {
        2 => time_rank::<2>(&shape, &order, reporter),
        3 => time_rank::<3>(&shape, &order, reporter),
        4 => time_rank::<4>(&shape, &order, reporter),
        6 => time_rank::<6>(&shape, &order, reporter),
        rank => bail!("no workload has had rank {rank}"),
    }
}

fn time_rank<const D: usize>(shape: &[usize], order: &[isize], reporter: &Reporter) -> Result<()> {
    let (x, order) =
        (Tensor::<D>::random(shape.to_vec(), NORMAL, &reporter.device), order.try_into()?);
    reporter.time("forward", || transpose(x.clone(), Some(order)))?;
    // Burn has no `contiguous`, but must copy to flatten.
    reporter.stock().map_or(Ok(()), |stock| {
        stock.time("forward", || x.clone().permute(order).flatten::<1>(0, D - 1))
    })
}

pub fn time_split(Pieces { rows, columns, pieces }: Pieces, reporter: &Reporter) -> Result<()> {
    let x = Tensor::<2>::random([rows, columns], NORMAL, &reporter.device.clone().autodiff())
        .require_grad();
    let gradient = |_| Tensor::random([rows, columns / pieces], NORMAL, &reporter.device);
    let gradients: Vec<Tensor<2>> = (0..pieces).map(gradient).collect();
    let step = |pieces: Vec<Tensor<2>>| backward_with(pieces.into_iter().zip(gradients.clone()));
    reporter.time("train", || step(split(x.clone(), columns / pieces, 1)))?;
    reporter
        .stock()
        .map_or(Ok(()), |stock| stock.time("train", || step(x.clone().split(columns / pieces, 1))))
}
