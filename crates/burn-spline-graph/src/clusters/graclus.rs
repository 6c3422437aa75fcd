//! Greedy matching of neighbours (Dhillon, Guan and Kulis 2007).

use std::borrow::Cow;
use std::hint::select_unpredictable;

use burn_spline::Error;
use burn_spline_core::parallel;
use rand::prelude::*;

use super::Clusters;
use crate::edges::{bucketed, check_ends, in_degrees};
use crate::{Membership, Table};

/// The edges of one task.
const TASK: usize = 1 << 14;

/// PyG's `graclus`: in an order drawn from `seed`, each node that is still alone is paired with the
/// lone target of its heaviest edge, the first of equals. Without `weights` that is a random one.
///
/// Self-loops and edges of negative weight pair nothing. A weight of NaN, or an edge between two
/// graphs, is an error.
pub fn graclus(
    edges: &[[u32; 2]],
    weights: Option<&Table>,
    membership: &Membership,
    seed: u64,
) -> Result<Clusters, Error> {
    let (nodes, mut rng) = (membership.nodes(), StdRng::seed_from_u64(seed));
    check_ends(edges, [nodes; 2])?;
    let crosses =
        |&[source, target]: &[u32; 2]| membership.graph_of(source) != membership.graph_of(target);
    if let Some(edge) = (membership.graphs() > 1).then(|| edges.iter().position(crosses)).flatten()
    {
        return Err(Error::argument(
            "edges",
            format!("{:?} at edge {edge}", edges[edge]),
            "ends in the same graph",
        ));
    }
    let weights = match weights {
        Some(weights) => Cow::from(checked_weights(weights, edges.len())?),
        None => edges.iter().map(|_| rng.random::<f32>()).collect(),
    };
    let mut order: Vec<u32> = (0..nodes as u32).collect();
    order.shuffle(&mut rng);
    let mut leaders = if edges.is_sorted_by_key(|&[source, _]| source) {
        pair_up(edges, &weights, &order)
    } else {
        let weighted: Vec<_> = edges.iter().copied().zip(weights.iter().copied()).collect();
        let (_, weighted) = bucketed(&[&weighted], nodes, |([source, _], _)| source, |edge| edge);
        let (edges, weights): (Vec<_>, Vec<_>) = weighted.into_iter().unzip();
        pair_up(&edges, &weights, &order)
    };
    // Counted from each graph's first node, so that a batch's ids stay few.
    membership.ranges().for_each(|range| {
        leaders[range.clone()].iter_mut().for_each(|leader| *leader -= range.start as u32)
    });
    Clusters::new(&leaders, membership)
}

/// The lower node of each node's pair, where `edges` are ordered by source.
fn pair_up(edges: &[[u32; 2]], weights: &[f32], order: &[u32]) -> Vec<u32> {
    let mut ends = vec![0; order.len() + 1];
    edges.iter().zip(1..).for_each(|(&[source, _], end)| ends[source as usize + 1] = end);
    (1..ends.len()).for_each(|node| ends[node] = ends[node].max(ends[node - 1]));
    // Looked up beforehand, where the cache misses do not wait for each other.
    let own: Vec<_> =
        order.iter().map(|&node| ends[node as usize]..ends[node as usize + 1]).collect();

    let (mut leaders, mut alone) =
        ((0..order.len() as u32).collect::<Vec<_>>(), vec![true; order.len()]);
    for (&node, own) in order.iter().zip(own) {
        if std::mem::take(&mut alone[node as usize]) {
            let (mut partner, mut heaviest) = (node, f32::NEG_INFINITY);
            for (&[_, other], &weight) in edges[own.clone()].iter().zip(&weights[own]) {
                let wins = alone[other as usize] & (weight > heaviest) & (weight >= 0.0);
                (partner, heaviest) =
                    select_unpredictable(wins, (other, weight), (partner, heaviest));
            }
            alone[partner as usize] = false;
            leaders[node.max(partner) as usize] = node.min(partner);
        }
    }
    leaders
}

/// PyG's `normalized_cut`: each weight times 1/degree(source) + 1/degree(target), a degree being
/// the number of incoming edges. One of 0 counts as 1, where PyG gives infinity.
pub fn normalized_cut(edges: &[[u32; 2]], weights: &Table, nodes: usize) -> Result<Table, Error> {
    let (weights, degrees) = (checked_weights(weights, edges.len())?, in_degrees(edges, nodes)?);
    let shares: Vec<_> = degrees.into_iter().map(|degree| (degree.max(1) as f32).recip()).collect();
    let mut cut = weights.to_vec();
    parallel::for_each(
        4 * cut.len(),
        cut.chunks_mut(TASK).zip(edges.chunks(TASK)),
        |(cut, edges)| {
            for (weight, &[source, target]) in cut.iter_mut().zip(edges) {
                *weight *= shares[source as usize] + shares[target as usize];
            }
        },
    );
    Table::new(cut, 1)
}

fn checked_weights(weights: &Table, edges: usize) -> Result<&[f32], Error> {
    weights.check_rows("weights", edges, "edge")?;
    if weights.width() != 1 {
        return Err(Error::argument("weights", format!("{} columns", weights.width()), 1));
    }
    let nan = weights.values().iter().position(|weight| weight.is_nan());
    nan.map_or(Ok(weights.values()), |edge| {
        Err(Error::argument("weights", format!("NaN at edge {edge}"), "numbers"))
    })
}
