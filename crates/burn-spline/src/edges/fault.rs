//! Finding the first bad edge, and saying what is wrong with it.

use std::fmt::Display;

use burn::backend::Dispatch;
use burn::tensor::{Int, Tensor};
use burn_spline_core::{COORDINATE_SLACK, Error};

use super::ops::EdgeOps;
use crate::backend::Route;

/// A kernel finds the edge, so that only one word and that edge's values leave the device.
pub(super) fn check_edges(
    index: Tensor<2, Int>,
    pseudo: Tensor<2>,
    nodes: [usize; 2],
) -> Result<(), Error> {
    let [edges, dims] = pseudo.dims();
    let suspects = match Route::of(&pseudo.device()) {
        Route::Plain => 0..edges,
        _ => {
            let first = Dispatch::first_bad_edge(
                index.clone().into_dispatch(),
                pseudo.clone().into_dispatch(),
                nodes,
            );
            let first = Tensor::<1, Int>::from_dispatch(first).into_scalar::<i64>() as usize;
            first..edges.min(first + 1)
        }
    };
    if suspects.is_empty() {
        return Ok(());
    }
    let index: Vec<f64> =
        index.narrow(1, suspects.start, suspects.len()).into_data().iter().collect();
    let pseudo: Vec<f64> =
        pseudo.narrow(0, suspects.start, suspects.len()).into_data().iter().collect();
    for (place, point) in pseudo.chunks_exact(dims).enumerate() {
        let ends = [index[place], index[suspects.len() + place]].map(|node| node as i128);
        check_edge(suspects.start + place, ends, point.iter().copied(), nodes)?;
    }
    Ok(())
}

#[inline]
pub(super) fn check_edge<I: Copy + Display + TryInto<i32>>(
    edge: usize,
    ends: [I; 2],
    point: impl Iterator<Item = f64>,
    nodes: [usize; 2],
) -> Result<(), Error> {
    for ((node, count), end) in ends.into_iter().zip(nodes).zip(["source", "target"]) {
        if !node.try_into().is_ok_and(|node| usize::try_from(node).is_ok_and(|node| node < count)) {
            return Err(Error::argument(
                "edge_index",
                format!("{end} {node} at edge {edge}"),
                format!("a node in 0..{count}"),
            ));
        }
    }
    match point.enumerate().find(|(_, u)| !(-COORDINATE_SLACK..=1.0 + COORDINATE_SLACK).contains(u))
    {
        None => Ok(()),
        Some((d, u)) => Err(Error::argument(
            "pseudo",
            format!("{} at edge {edge}, dimension {d}", u as f32),
            "a coordinate in [0, 1]; normalise offsets as offset / (2 · max |offset|) + 0.5, and angles as angle / 2π mod 1",
        )),
    }
}
