use std::borrow::Borrow;

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_spline::{Edges, Error};

use crate::{Graph, Membership};

/// Several graphs as one with no edges between them, on a device.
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
}

impl Batch {
    /// Joins `graphs`, which must agree in their numbers of features and coordinates.
    pub fn new(graphs: &[impl Borrow<Graph>], device: &Device) -> Result<Self, Error> {
        let graphs: Vec<&Graph> = graphs.iter().map(Borrow::borrow).collect();
        let widths = |graph: &Graph| [graph.features().width(), graph.pseudo().width()];
        let [channels, dims] = widths(
            graphs.first().ok_or_else(|| Error::argument("graphs", "none", "at least one"))?,
        );
        if let Some(odd) = graphs.iter().position(|graph| widths(graph) != [channels, dims]) {
            let given =
                format!("{:?} features and coordinates in graph {odd}", widths(graphs[odd]));
            return Err(Error::argument(
                "graphs",
                given,
                format!("{:?}, as in graph 0", [channels, dims]),
            ));
        }

        let (mut x, mut pseudo, mut sources, mut targets) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for graph in &graphs {
            let first = x.len() / channels;
            sources.extend(graph.edges().iter().map(|&[source, _]| first + source as usize));
            targets.extend(graph.edges().iter().map(|&[_, target]| first + target as usize));
            pseudo.extend_from_slice(graph.pseudo().values());
            x.extend_from_slice(graph.features().values());
        }
        let nodes = x.len() / channels;
        let sizes: Vec<usize> = graphs.iter().map(|graph| graph.features().len()).collect();
        let labels: Vec<u32> = graphs.iter().map(|graph| graph.label()).collect();
        Ok(Self {
            edges: Edges::from_slices(&sources, &targets, &pseudo, dims, nodes, device)?,
            x: Tensor::from_data(TensorData::new(x, [nodes, channels]), device),
            membership: Membership::from_sizes(&sizes, device),
            labels: Tensor::from_data(labels.as_slice(), device),
        })
    }
}

/// Makes [`Batch`]es for Burn's data loader, which gives a batcher no way to fail: it panics where
/// [`Batch::new`] returns an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct GraphBatcher;

impl<G: Borrow<Graph>> Batcher<G, Batch> for GraphBatcher {
    fn batch(&self, graphs: Vec<G>, device: &Device) -> Batch {
        Batch::new(&graphs, device).unwrap_or_else(|error| panic!("{error}"))
    }
}
