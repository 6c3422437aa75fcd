//! A checked graph with coordinates on its edges.

#[cfg(feature = "cube")]
mod cube;
mod fault;
#[cfg(feature = "host")]
mod host;
mod ops;

use std::fmt::Display;

use burn::tensor::{Device, Int, IntDType, Tensor, TensorData};
use burn_spline_core::{Error, GraphCache};

use crate::backend::index_dtype;
use crate::basis::as_points;
use crate::check;

/// The edges of a graph, each with its *pseudo-coordinates* in [0, 1]: where the source lies as
/// seen from the target.
///
/// A graph is checked once and then serves every layer and epoch, in training and in evaluation.
/// Clones are cheap, and share the plan that each spline makes on first use. Self-loops, repeated
/// edges, isolated nodes and no edges at all are ordinary. Gradients flow to the coordinates.
///
/// The constructors refuse a node index out of range, counts that differ, and a coordinate that is
/// NaN or more than 0.01 outside [0, 1], naming the first bad edge.
#[derive(Clone, Debug)]
pub struct Edges {
    index: Tensor<2, Int>,
    pseudo: Tensor<2>,
    /// Sources and targets.
    nodes: [usize; 2],
    cache: GraphCache,
}

impl Edges {
    /// A graph of `nodes` nodes. `edge_index` is `[2, E]`, a row of sources above a row of
    /// targets, and `pseudo` is `[E, D]` or `[E]`.
    pub fn new<const D: usize>(
        edge_index: Tensor<2, Int>,
        pseudo: Tensor<D>,
        nodes: usize,
    ) -> Result<Self, Error> {
        Self::bipartite(edge_index, pseudo, nodes, nodes)
    }

    /// A graph whose edges lead from one set of nodes to another.
    pub fn bipartite<const D: usize>(
        edge_index: Tensor<2, Int>,
        pseudo: Tensor<D>,
        sources: usize,
        targets: usize,
    ) -> Result<Self, Error> {
        let (index, nodes) = (edge_index.without_autodiff(), [sources, targets]);
        check::shape(
            "edge_index",
            &index.shape(),
            &[2, index.dims()[1]],
            "a row of sources and a row of targets",
        )?;
        check_counts(index.dims()[1], nodes)?;
        let pseudo = checked_points(&index, pseudo, nodes)?;
        let index = index.cast(index_dtype(&pseudo.device()));
        Ok(Self { index, pseudo, nodes, cache: GraphCache::default() })
    }

    /// A graph from host data, as a data loader has it. `pseudo` holds `dims` coordinates for each
    /// edge. The checks run on the host, so nothing is read back from `device`.
    pub fn from_slices<I: Copy + Display + TryInto<i32>>(
        sources: &[I],
        targets: &[I],
        pseudo: &[f32],
        dims: usize,
        nodes: usize,
        device: &Device,
    ) -> Result<Self, Error> {
        Self::bipartite_from_slices(sources, targets, pseudo, dims, [nodes; 2], device)
    }

    /// [`from_slices`](Self::from_slices) from `nodes[0]` sources to `nodes[1]` targets.
    pub fn bipartite_from_slices<I: Copy + Display + TryInto<i32>>(
        sources: &[I],
        targets: &[I],
        pseudo: &[f32],
        dims: usize,
        nodes: [usize; 2],
        device: &Device,
    ) -> Result<Self, Error> {
        let edges = sources.len();
        if targets.len() != edges {
            return Err(Error::argument(
                "targets",
                format!("{} entries", targets.len()),
                format!("{edges}, like `sources`"),
            ));
        }
        if dims == 0 || Some(pseudo.len()) != edges.checked_mul(dims) {
            let given = format!("{} values in rows of {dims}", pseudo.len());
            return Err(Error::argument(
                "pseudo",
                given,
                format!("{edges} rows, one for each edge, of at least one"),
            ));
        }
        check_counts(edges, nodes)?;
        for (edge, ((&source, &target), point)) in
            sources.iter().zip(targets).zip(pseudo.chunks_exact(dims)).enumerate()
        {
            fault::check_edge(edge, [source, target], point.iter().map(|&u| u.into()), nodes)?;
        }
        let index: Vec<i32> = sources
            .iter()
            .chain(targets)
            .map(|&node| node.try_into().unwrap_or_default())
            .collect();
        let device = &device.clone().inner();
        Ok(Self {
            index: Tensor::from_data(
                TensorData::new(index, [2, edges]),
                (device, index_dtype(device).into()),
            ),
            pseudo: Tensor::from_data(TensorData::new(pseudo.to_vec(), [edges, dims]), device),
            nodes,
            cache: GraphCache::default(),
        })
    }

    /// The same graph under other coordinates, such as learned ones. What depends only on which
    /// nodes are joined is kept.
    pub fn with_pseudo<const D: usize>(&self, pseudo: Tensor<D>) -> Result<Self, Error> {
        let pseudo = checked_points(&self.index, pseudo, self.nodes)?;
        Ok(Self {
            index: self.index.clone(),
            pseudo,
            nodes: self.nodes,
            cache: self.cache.with_new_coordinates(),
        })
    }

    /// The same graph on `device`.
    pub fn to_device(&self, device: &Device) -> Self {
        let inner = &device.clone().inner();
        if *inner == self.device().inner() {
            return self.clone();
        }
        // Through 32 bits, which every device has.
        let index =
            self.index.clone().cast(IntDType::I32).to_device(inner).cast(index_dtype(inner));
        Self {
            index,
            pseudo: self.pseudo.clone().to_device(device),
            nodes: self.nodes,
            cache: GraphCache::default(),
        }
    }

    /// The sources above the targets, `[2, E]`.
    pub fn edge_index(&self) -> Tensor<2, Int> {
        self.index.clone()
    }

    /// The coordinates, `[E, D]`.
    pub fn pseudo(&self) -> Tensor<2> {
        self.pseudo.clone()
    }

    /// The number of edges.
    pub fn len(&self) -> usize {
        self.index.dims()[1]
    }

    /// Whether there are no edges.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of nodes that edges may leave.
    pub fn sources(&self) -> usize {
        self.nodes[0]
    }

    /// The number of nodes that edges may reach.
    pub fn targets(&self) -> usize {
        self.nodes[1]
    }

    /// Where the graph is.
    pub fn device(&self) -> Device {
        self.pseudo.device()
    }

    /// The coordinates as a layer takes them: unless they are being learned, they must not pull a
    /// model under evaluation back into autodiff.
    pub(crate) fn coordinates(&self) -> Tensor<2> {
        if self.pseudo.is_tracked() { self.pseudo() } else { self.pseudo().without_autodiff() }
    }

    pub(crate) fn cache(&self) -> &GraphCache {
        &self.cache
    }
}

fn check_counts(edges: usize, nodes: [usize; 2]) -> Result<(), Error> {
    check::addressable("edge_index", "an index", &[2, edges])?;
    check::addressable("nodes", "a count", &[nodes[0].max(nodes[1])])
}

/// `pseudo` as `[E, D]`, if it and `index` make a graph.
fn checked_points<const D: usize>(
    index: &Tensor<2, Int>,
    pseudo: Tensor<D>,
    nodes: [usize; 2],
) -> Result<Tensor<2>, Error> {
    let (edges, pseudo) = (index.dims()[1], as_points(pseudo)?);
    check::shape(
        "pseudo",
        &pseudo.shape(),
        &[edges, pseudo.dims()[1].max(1)],
        "a row for each edge",
    )?;
    check::same_device("pseudo", &pseudo.device(), "edge_index", &index.device())?;
    check::addressable("pseudo", "coordinates", &pseudo.dims())?;
    fault::check_edges(index.clone(), pseudo.clone().without_autodiff(), nodes)?;
    Ok(pseudo)
}
