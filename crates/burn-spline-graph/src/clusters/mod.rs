//! Deciding which nodes are pooled together.

mod graclus;
mod voxels;

use burn_spline::{Error, Groups};
pub use graclus::{graclus, normalized_cut};
use rayon::prelude::*;
pub use voxels::{VoxelGrid, Voxels};

use crate::Membership;

/// Up to this many possible ids for each node, they are numbered through a table rather than sorted.
const DENSE: u64 = 8;

/// The nodes of a batch in clusters, which are the nodes of a coarser batch. They are numbered
/// without gaps, graph after graph, and no cluster has nodes of two graphs.
#[derive(Clone, Debug)]
pub struct Clusters {
    groups: Groups,
    membership: Membership,
}

impl Clusters {
    /// The nodes of a graph that have the same one of `ids` make a cluster. Each graph's clusters are
    /// numbered in the order of their ids.
    pub fn new(ids: &[u32], membership: &Membership) -> Result<Self, Error> {
        if ids.len() != membership.nodes() {
            return Err(Error::argument(
                "ids",
                format!("{} of them", ids.len()),
                format!("{}, one for each node", membership.nodes()),
            ));
        }
        let span = ids.iter().max().map_or(1, |&last| u64::from(last) + 1);
        let keys = ids
            .iter()
            .zip(membership.groups().assignment())
            .map(|(&id, &graph)| u64::from(graph) * span + u64::from(id));
        Ok(Self::of_keys(&keys.collect::<Vec<_>>(), membership.graphs(), span)?.0)
    }

    /// The nodes as rows, and the clusters as their groups: what
    /// [`segment_reduce`](burn_spline::segment_reduce) takes to pool features.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    /// Which clusters are whose.
    pub fn membership(&self) -> &Membership {
        &self.membership
    }

    /// The clusters, and the key of each, where graph g has the keys from `g · span` on.
    fn of_keys(keys: &[u64], graphs: usize, span: u64) -> Result<(Self, Vec<u64>), Error> {
        let (mut assignment, mut distinct) = (vec![0; keys.len()], Vec::new());
        if graphs as u64 * span <= DENSE * keys.len() as u64 {
            let mut numbers = vec![0_u32; graphs * span as usize];
            keys.iter().for_each(|&key| numbers[key as usize] = 1);
            distinct.extend(
                (0..).zip(&numbers).filter(|&(_, &used)| used > 0).map(|(key, _): (u64, _)| key),
            );
            (0..).zip(&distinct).for_each(|(number, &key)| numbers[key as usize] = number);
            assignment
                .iter_mut()
                .zip(keys)
                .for_each(|(cluster, &key)| *cluster = numbers[key as usize]);
        } else {
            let mut sorted: Vec<(u64, u32)> = keys.iter().copied().zip(0..).collect();
            sorted.par_sort_unstable_by_key(|&(key, _)| key);
            for same in sorted.chunk_by(|one, other| one.0 == other.0) {
                same.iter()
                    .for_each(|&(_, node)| assignment[node as usize] = distinct.len() as u32);
                distinct.push(same[0].0);
            }
        }
        let before = |graph: usize| distinct.partition_point(|&key| key < graph as u64 * span);
        let membership = Membership::from_sizes(
            &(0..graphs).map(|graph| before(graph + 1) - before(graph)).collect::<Vec<_>>(),
        )?;
        Ok((Self { groups: Groups::new(assignment, distinct.len())?, membership }, distinct))
    }
}
