use burn_spline::{Aggregation, Error};

use crate::{Clusters, Membership, Table};

/// The finite positions of the nodes of one graph, or of a batch.
#[derive(Clone, Debug)]
pub struct Points {
    positions: Table,
    membership: Membership,
}

impl Points {
    /// The nodes of one graph.
    pub fn new(positions: Table) -> Result<Self, Error> {
        let membership = Membership::from_sizes(&[positions.len()])?;
        Self::batched(positions, membership)
    }

    /// The nodes of several graphs, which no edge or cluster made from them will join.
    pub fn batched(positions: Table, membership: Membership) -> Result<Self, Error> {
        check_positions(&positions, membership.nodes())?;
        Ok(Self { positions, membership })
    }

    /// A row for each node.
    pub fn table(&self) -> &Table {
        &self.positions
    }

    /// The same, owned.
    pub fn into_table(self) -> Table {
        self.positions
    }

    /// Which nodes are whose.
    pub fn membership(&self) -> &Membership {
        &self.membership
    }

    /// A point for each cluster; PyG takes the mean.
    pub fn pooled(&self, clusters: &Clusters, aggregation: Aggregation) -> Result<Self, Error> {
        Self::batched(
            self.positions.pooled(clusters.groups(), aggregation)?,
            clusters.membership().clone(),
        )
    }

    /// Refuses `targets` unless they have the dimensions and the graphs of these sources.
    pub(crate) fn check_matches(&self, targets: &Self) -> Result<(), Error> {
        let [expected, given] =
            [self, targets].map(|points| [points.membership.graphs(), points.positions.width()]);
        match given == expected {
            true => Ok(()),
            false => Err(Error::argument(
                "targets",
                format!("{given:?} graphs and dimensions"),
                format!("{expected:?}, like `sources`"),
            )),
        }
    }
}

pub(crate) fn check_positions(positions: &Table, nodes: usize) -> Result<(), Error> {
    positions.check_rows("positions", nodes, "node")?;
    positions.values().iter().position(|value| !value.is_finite()).map_or(Ok(()), |place| {
        let given = format!("{} at node {}", positions.values()[place], place / positions.width());
        Err(Error::argument("positions", given, "finite numbers"))
    })
}
