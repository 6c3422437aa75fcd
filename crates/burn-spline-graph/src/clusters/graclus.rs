//! Greedy matching of neighbours (Dhillon, Guan and Kulis 2007).

use burn_spline::Error;
use rand::prelude::*;

use super::Clusters;
use crate::edges::{bucketed, check_ends, in_degrees};
use crate::{Membership, Table};

const UNMATCHED: u32 = u32::MAX;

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
    let weighted: Vec<([u32; 2], f32)> = match weights {
        Some(weights) => edges
            .iter()
            .copied()
            .zip(checked_weights(weights, edges.len())?.iter().copied())
            .collect(),
        None => edges.iter().map(|&ends| (ends, rng.random())).collect(),
    };
    let (starts, neighbors) = bucketed(
        &[&weighted],
        nodes,
        |([source, _], _)| source,
        |([_, target], weight)| (target, weight),
    );

    let mut order: Vec<u32> = (0..nodes as u32).collect();
    order.shuffle(&mut rng);
    let mut leaders = vec![UNMATCHED; nodes];
    for node in order.into_iter().map(|node| node as usize) {
        if leaders[node] == UNMATCHED {
            let own = neighbors[starts[node]..starts[node + 1]].iter();
            let lone = own.filter(|&&(other, weight)| {
                weight >= 0.0 && other as usize != node && leaders[other as usize] == UNMATCHED
            });
            let partner = lone
                .reduce(|best, next| if next.1 > best.1 { next } else { best })
                .map_or(node, |&(other, _)| other as usize);
            (leaders[node], leaders[partner]) = [node.min(partner) as u32; 2].into();
        }
    }
    // Counted from each graph's first node, so that a batch's ids stay few.
    membership.ranges().for_each(|range| {
        leaders[range.clone()].iter_mut().for_each(|leader| *leader -= range.start as u32)
    });
    Clusters::new(&leaders, membership)
}

/// PyG's `normalized_cut`: each weight times 1/degree(source) + 1/degree(target), a degree being
/// the number of incoming edges. One of 0 counts as 1, where PyG gives infinity.
pub fn normalized_cut(edges: &[[u32; 2]], weights: &Table, nodes: usize) -> Result<Table, Error> {
    let (weights, degrees) = (checked_weights(weights, edges.len())?, in_degrees(edges, nodes)?);
    let share = |node: u32| (degrees[node as usize].max(1) as f32).recip();
    Table::new(
        edges
            .iter()
            .zip(weights)
            .map(|(&[source, target], weight)| weight * (share(source) + share(target)))
            .collect(),
        1,
    )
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
