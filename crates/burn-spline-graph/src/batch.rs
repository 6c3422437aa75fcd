use std::borrow::Borrow;
use std::sync::Arc;

use burn::tensor::{Device, Int, Tensor};
use burn_spline::{Aggregation, Edges, Error, try_segment_reduce};

use crate::graph::common_widths;
use crate::{
    Clusters, Coordinates, EdgeList, Graph, Links, Membership, Points, Table, device_edges,
};

/// Several graphs as one with no edges between them, on a device. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The nodes' features, `[N, C]`, graph after graph.
    pub x: Tensor<2>,
    /// All edges.
    pub edges: Edges,
    /// Which nodes are whose.
    pub membership: Membership,
    /// Each graph's class.
    pub labels: Tensor<1, Int>,
    /// What clustering needs, kept on the host so that nothing is read back.
    edge_list: Arc<EdgeList>,
    points: Option<Arc<Points>>,
}

impl Batch {
    /// Joins `graphs`, which must agree in their numbers of features, coordinates and position columns.
    pub fn new(graphs: &[impl Borrow<Graph>], device: &Device) -> Result<Self, Error> {
        let graphs = || graphs.iter().map(Borrow::<Graph>::borrow);
        let [channels, dims, axes] = common_widths(graphs())?
            .ok_or_else(|| Error::argument("graphs", "none", "at least one"))?;
        let membership = Membership::from_sizes(
            &graphs().map(|graph| graph.features().len()).collect::<Vec<_>>(),
        )?;
        let mut edge_list =
            EdgeList::with_capacity(graphs().map(|graph| graph.edges().len()).sum());
        for (graph, nodes) in graphs().zip(membership.ranges()) {
            edge_list.extend(
                graph.edges().iter().map(|ends| ends.map(|node| nodes.start as u32 + node)),
            );
        }
        let points = (axes > 0).then(|| {
            Points::batched(
                Table::stacked(graphs().filter_map(Graph::positions), axes),
                membership.clone(),
            )
        });
        let (pseudo, labels) = (
            Table::stacked(graphs().map(Graph::pseudo), dims),
            graphs().map(Graph::label).collect::<Vec<_>>(),
        );
        Ok(Self {
            x: Table::stacked(graphs().map(Graph::features), channels).into_tensor(device),
            edges: device_edges(&edge_list, &pseudo, [membership.nodes(); 2], device)?,
            labels: Tensor::from_data(labels.as_slice(), device),
            membership,
            edge_list: Arc::new(edge_list),
            points: points.transpose()?.map(Arc::new),
        })
    }

    /// The edges, on the host.
    pub fn edge_list(&self) -> &[[u32; 2]] {
        &self.edge_list
    }

    /// The nodes' positions, or an error if the graphs had none.
    pub fn points(&self) -> Result<&Points, Error> {
        self.points.as_deref().ok_or_else(|| {
            Error::argument("graphs", "no positions", "graphs made `with_positions`")
        })
    }

    /// PyG's `max_pool` or `avg_pool` with a transform: a node for each cluster, with the
    /// `aggregation` of its features, at the mean of its positions. Clusters that an edge joined are
    /// joined once, under new `coordinates`.
    pub fn pooled(
        &self,
        clusters: &Clusters,
        aggregation: Aggregation,
        coordinates: Coordinates,
    ) -> Result<Self, Error> {
        let x = try_segment_reduce(self.x.clone(), clusters.groups(), aggregation)?;
        let points = self.points()?.pooled(clusters, Aggregation::Mean)?;
        let edge_list = Links::pool_edges(&self.edge_list, clusters)?;
        let (pseudo, membership) =
            (coordinates.of(&points, &edge_list)?, clusters.membership().clone());
        Ok(Self {
            edges: device_edges(&edge_list, &pseudo, [membership.nodes(); 2], &x.device())?,
            x,
            membership,
            labels: self.labels.clone(),
            edge_list: Arc::new(edge_list),
            points: Some(Arc::new(points)),
        })
    }
}
