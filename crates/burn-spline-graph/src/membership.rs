use std::ops::Range;
use std::sync::Arc;

use burn_spline::{Error, Groups};

/// Which nodes of a batch belong to which graph: PyG's `batch` and `ptr`. Each graph's nodes are
/// adjacent, and a graph may have none. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Membership {
    /// Where each graph starts, followed by the number of nodes.
    starts: Arc<[usize]>,
    groups: Groups,
}

impl Membership {
    /// For graphs of `sizes` nodes, one after the other.
    pub fn from_sizes(sizes: &[usize]) -> Result<Self, Error> {
        let ends = sizes.iter().scan(0_usize, |end, &size| {
            *end = end.saturating_add(size);
            Some(*end)
        });
        let starts: Arc<[usize]> = [0].into_iter().chain(ends).collect();
        check_nodes("sizes", starts[sizes.len()])?;
        let mut assignment = Vec::with_capacity(starts[sizes.len()]);
        (0..).zip(&starts[1..]).for_each(|(graph, &end)| assignment.resize(end, graph));
        Ok(Self { starts, groups: Groups::new(assignment, sizes.len())? })
    }

    /// The number of graphs.
    pub fn graphs(&self) -> usize {
        self.groups.count()
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.starts[self.graphs()]
    }

    /// The nodes of each graph.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The nodes as rows, and the graphs as their groups.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub(crate) fn graph_of(&self, node: u32) -> usize {
        self.groups.assignment()[node as usize] as usize
    }
}

pub(crate) fn check_nodes(name: &'static str, nodes: usize) -> Result<(), Error> {
    match nodes <= Groups::MOST {
        true => Ok(()),
        false => Err(Error::argument(
            name,
            format!("{nodes} nodes"),
            format!("at most {}", Groups::MOST),
        )),
    }
}
