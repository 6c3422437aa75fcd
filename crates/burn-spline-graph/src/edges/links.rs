use burn_spline::{Aggregation, Error, Groups};

use super::coalesce::distinct;
use super::{EdgeList, check_ends};
use crate::membership::check_nodes;
use crate::{Clusters, Table};

/// Edges among some nodes, perhaps with a row of attributes each, which follows its edge through
/// every change. Where edges merge, PyG takes the `Sum` of their attributes.
///
/// ```
/// use burn_spline::Aggregation;
/// use burn_spline_graph::Links;
///
/// let links = Links::new(vec![[2, 0], [1, 1], [0, 2]], 3)?.without_self_loops();
/// assert_eq!(links.undirected(Aggregation::Sum)?.edges(), [[0, 2], [2, 0]]);
/// # Ok::<(), burn_spline::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Links {
    edges: EdgeList,
    nodes: usize,
    attributes: Option<Table>,
}

impl Links {
    /// `edges` among `nodes` nodes.
    pub fn new(edges: EdgeList, nodes: usize) -> Result<Self, Error> {
        check_nodes("nodes", nodes)?;
        check_ends(&edges, [nodes; 2])?;
        Ok(Self { edges, nodes, attributes: None })
    }

    /// The same with a row of `attributes` for each edge.
    pub fn with_attributes(self, attributes: Table) -> Result<Self, Error> {
        attributes.check_rows("attributes", self.edges.len(), "edge")?;
        Ok(Self { attributes: Some(attributes), ..self })
    }

    /// The edges.
    pub fn edges(&self) -> &[[u32; 2]] {
        &self.edges
    }

    /// Their attributes, if they have any.
    pub fn attributes(&self) -> Option<&Table> {
        self.attributes.as_ref()
    }

    /// The edges alone.
    pub fn into_edges(self) -> EdgeList {
        self.edges
    }

    /// PyG's `remove_self_loops`.
    pub fn without_self_loops(mut self) -> Self {
        let kept = (0..)
            .zip(&self.edges)
            .filter(|(_, [source, target])| source != target)
            .map(|(edge, _)| edge);
        self.attributes = self.attributes.map(|attributes| attributes.picked(kept));
        self.edges.retain(|[source, target]| source != target);
        self
    }

    /// PyG's `add_self_loops`: one more for every node, at the end, whose attributes are all `fill`.
    pub fn with_self_loops(mut self, fill: f32) -> Result<Self, Error> {
        self.edges.extend((0..self.nodes as u32).map(|node| [node; 2]));
        let filled = |table: Table| {
            Table::new(
                [table.values(), &vec![fill; self.nodes * table.width()]].concat(),
                table.width(),
            )
        };
        Ok(Self { attributes: self.attributes.map(filled).transpose()?, ..self })
    }

    /// PyG's `coalesce`: each edge once, ordered by source and then by target.
    pub fn coalesced(self, aggregation: Aggregation) -> Result<Self, Error> {
        let edges = distinct(&self.edges, self.nodes, Some);
        let merged = |attributes: &Table| {
            let places =
                self.edges.iter().map(|ends| edges.partition_point(|other| other < ends) as u32);
            attributes.pooled(&Groups::new(places.collect(), edges.len())?, aggregation)
        };
        Ok(Self {
            attributes: self.attributes.as_ref().map(merged).transpose()?,
            edges,
            nodes: self.nodes,
        })
    }

    /// PyG's `to_undirected`: every edge both ways, coalesced.
    pub fn undirected(mut self, aggregation: Aggregation) -> Result<Self, Error> {
        let count = self.edges.len();
        self.edges.extend_from_within(..);
        self.edges[count..].iter_mut().for_each(|ends| ends.reverse());
        self.attributes =
            self.attributes.map(|table| Table::stacked([&table; 2].into_iter(), table.width()));
        self.coalesced(aggregation)
    }

    /// PyG's `pool_edge`: the edges between different clusters, coalesced.
    pub fn pooled(&self, clusters: &Clusters, aggregation: Aggregation) -> Result<Self, Error> {
        let (assignment, nodes) = (clusters.groups().assignment(), clusters.groups().count());
        if assignment.len() != self.nodes {
            return Err(Error::argument(
                "clusters",
                format!("those of {} nodes", assignment.len()),
                self.nodes,
            ));
        }
        if self.attributes.is_none() {
            return Ok(Self {
                edges: Self::pool_edges(&self.edges, clusters)?,
                nodes,
                attributes: None,
            });
        }
        let edges =
            self.edges.iter().map(|ends| ends.map(|node| assignment[node as usize])).collect();
        Self { edges, nodes, attributes: self.attributes.clone() }
            .without_self_loops()
            .coalesced(aggregation)
    }

    pub(crate) fn pool_edges(edges: &[[u32; 2]], clusters: &Clusters) -> Result<EdgeList, Error> {
        let assignment = clusters.groups().assignment();
        check_ends(edges, [assignment.len(); 2])?;
        let between = |ends: [u32; 2]| {
            Some(ends.map(|node| assignment[node as usize]))
                .filter(|[source, target]| source != target)
        };
        Ok(distinct(edges, clusters.groups().count(), between))
    }
}
