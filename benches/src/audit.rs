//! What can be known of the GPU path without a GPU worth timing.

use std::collections::HashSet;

use anyhow::Result;
use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn_spline::{Aggregation, plain};
use burn_spline_cube::inspect::{Trace, force_tiling, watch};

use crate::measure::Reporter;
use crate::recurrent::{Net, Sequences, Sizes};
use crate::spline::Layer;
use crate::workloads::Inputs;

const FLOAT: usize = size_of::<f32>();

pub fn audit_layer(inputs: &Inputs, reporter: &Reporter) -> Result<()> {
    force_tiling(Some(0));
    let (layer, device) = (Layer::new(inputs, reporter), &reporter.device);
    if let Some(error) = layer.error(inputs)? {
        reporter.print("error", "relative", error)?;
    }
    let (mut edges, mut out, mut gradients) = (None, None, None);
    let trace = |work: &mut dyn FnMut()| traced(device, work);
    let fresh = trace(&mut || gradients = Some(layer.step(edges.insert(layer.edges()))));
    let forward =
        trace(&mut || out = edges.as_ref().map(|edges| layer.conv.forward(layer.x.clone(), edges)));
    let backward = trace(&mut || gradients = out.as_ref().map(Tensor::backward));
    let (fresh, forward, backward) = (fresh?, forward?, backward?);
    for (mode, trace) in [("forward", &forward), ("backward", &backward), ("fresh", &fresh)] {
        reporter.print(mode, "launches", trace.launches.len() as f64)?;
    }

    let ([nodes, from], [rows, _, to], edges) =
        (layer.x.dims(), layer.conv.weight.dims(), inputs.tensors["pseudo"].shape()[0]);
    let scratch = (forward.bytes - nodes * to * FLOAT)
        .max(backward.bytes - (nodes * from + layer.conv.num_params()) * FLOAT);
    reporter.print("scratch", "MB", scratch as f64 / 1e6)?;
    reporter.print("pyg-messages", "MB", (edges * (from + to) * FLOAT) as f64 / 1e6)?;

    // The floor of a forward pass: a product for each pair that occurs, and each operand read once.
    let (pairs, used_rows) = occupancy(inputs, &layer, rows);
    let operations =
        2 * (pairs + nodes) * from * to + 2 * edges * inputs.spline.support() * from.min(to);
    let elements =
        nodes * (from + to) + (used_rows + 1) * from * to + edges * (2 + inputs.spline.dims());
    reporter.print("floor-operations", "GFLOP", operations as f64 / 1e9)?;
    reporter.print("floor-traffic", "MB", (elements * FLOAT) as f64 / 1e6)
}

pub fn audit_recurrent(sizes: Sizes, reporter: &Reporter) -> Result<()> {
    let device = reporter.device.clone().autodiff();
    let sequences = Sequences::new(sizes, &device);
    for (cell, [net, _]) in Net::all(sizes, &device) {
        let (reporter, mut out, mut gradients) = (reporter.variant(cell), None, None);
        let forward =
            traced(&device, &mut || out = Some(net.forward(&sequences.x, &sequences.lengths)))?;
        let backward = traced(&device, &mut || gradients = out.as_ref().map(Tensor::backward))?;
        reporter.print("forward", "launches", forward.launches.len() as f64)?;
        reporter.print("backward", "launches", backward.launches.len() as f64)?;
    }
    Ok(())
}

fn traced(device: &Device, work: &mut dyn FnMut()) -> Result<Trace> {
    let mut synced = Ok(());
    let trace = watch(false, || {
        work();
        synced = device.sync();
    });
    Ok(synced.map(|()| trace)?)
}

/// How many (node, weight row) pairs occur, and how many rows.
fn occupancy(inputs: &Inputs, layer: &Layer, rows: usize) -> (usize, usize) {
    let (_, index) = plain::spline_basis(layer.edges().pseudo(), &inputs.spline);
    let ([edges, support], index) = (index.dims(), index.into_data());
    // A maximum can share products only among the edges of a source.
    let first = if inputs.aggregation == Aggregation::Max { 0 } else { edges };
    let owners = inputs.tensors["edge_index"]
        .iter::<i64>()
        .skip(first)
        .flat_map(|node| std::iter::repeat_n(node, support));
    let pairs: HashSet<_> =
        owners.zip(index.iter::<i64>()).map(|(node, row)| node * rows as i64 + row).collect();
    (pairs.len(), index.iter::<i64>().collect::<HashSet<_>>().len())
}
