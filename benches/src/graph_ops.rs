//! The measurements of `burn-spline-graph`; `peers/graph_peers.py` has the same in PyG.

use anyhow::Result;
use burn::tensor::Tensor;
use burn_spline::Aggregation::{Max, Mean, Sum};
use burn_spline::{Error, Groups, segment_reduce};
use burn_spline_graph::*;
use rand::prelude::*;
use serde::Deserialize;

use crate::graphs::clouds;
use crate::measure::Reporter;

/// The points in a voxel, on average.
const IN_A_VOXEL: f32 = 8.0;
/// The nodes of each graph that is batched.
const BATCHED: usize = 50;

#[derive(Clone, Copy, Deserialize)]
pub struct Sizes {
    clouds: usize,
    points: usize,
    dims: usize,
    k: usize,
    channels: usize,
}

pub fn time_all(sizes: Sizes, reporter: &Reporter) -> Result<()> {
    let (Sizes { dims, k, .. }, device, rng) =
        (sizes, &reporter.device, &mut StdRng::seed_from_u64(0));
    let mut graphs = |count: usize, size: usize| {
        (0..count).map(|_| graph(rng, size, sizes)).collect::<Result<Vec<_>, _>>()
    };
    let batch = Batch::new(&graphs(sizes.clouds, sizes.points)?, device)?;
    let (points, nodes) = (batch.points()?, batch.membership.nodes());
    let side = |holding: f32| (holding / sizes.points as f32).powf(1.0 / dims as f32);

    time(reporter, "knn", || knn_edges(points, k, Loops::Without))?;
    time(reporter, "radius", || radius_edges(points, side(k as f32) / 2.0, 2 * k, Loops::Without))?;
    let grid = VoxelGrid::new(&vec![side(IN_A_VOXEL); dims]);
    time(reporter, "voxels", || grid.clusters(points))?;
    let links = Links::new(batch.edge_list().to_vec(), nodes)?.undirected(Sum)?;
    let lengths = edge_lengths(points, links.edges())?;
    time(reporter, "graclus", || {
        graclus(
            links.edges(),
            Some(&normalized_cut(links.edges(), &lengths, nodes)?),
            &batch.membership,
            0,
        )
    })?;

    // Each run pays for sorting the nodes by group, as a new batch would.
    let anew = |groups: &Groups| Groups::new(groups.assignment().to_vec(), groups.count());
    let reduce = |groups: &Groups, how| -> Result<Tensor<2>, Error> {
        Ok(segment_reduce(batch.x.clone(), &anew(groups)?, how))
    };
    let voxels = grid.clusters(points)?;
    time(reporter, "max-pool", || {
        batch.pooled(
            &Clusters::new(voxels.clusters().groups().assignment(), &batch.membership)?,
            Max,
            Coordinates::cartesian(),
        )
    })?;
    time(reporter, "mean-pool-x", || reduce(voxels.clusters().groups(), Mean))?;
    time(reporter, "global-mean", || reduce(batch.membership.groups(), Mean))?;
    time(reporter, "global-max", || reduce(batch.membership.groups(), Max))?;
    let small = graphs(nodes / BATCHED, BATCHED)?;
    time(reporter, "batching", || Batch::new(&small, device))
}

pub fn time_reading(reporter: &Reporter) -> Result<()> {
    read::read_tu(&reporter.workload)?;
    reporter.time("read", || read::read_tu(&reporter.workload))
}

fn time<R>(
    reporter: &Reporter,
    operation: &str,
    work: impl Fn() -> Result<R, Error>,
) -> Result<()> {
    work()?;
    reporter.variant(operation).time("forward", work)
}

fn graph(
    rng: &mut StdRng,
    size: usize,
    Sizes { dims, k, channels, .. }: Sizes,
) -> Result<Graph, Error> {
    let points = clouds(rng, 1, size, dims);
    let edges = knn_edges(&points, k, Loops::Without)?;
    let pseudo = Coordinates::cartesian().of(&points, &edges)?;
    Graph::new(clouds(rng, 1, size, channels).into_table(), edges, pseudo, 0)?
        .with_positions(points.into_table())
}
