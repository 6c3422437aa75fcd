//! Graphs for Burn's data loader.

use std::borrow::Borrow;
use std::sync::Arc;

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::{Dataset, DatasetError, InMemDataset};
use burn::tensor::Device;
use burn_spline::Error;
use burn_spline_core::or_panic;

use crate::graph::common_widths;
use crate::{Batch, Graph};

/// Graphs that can be batched together, as a Burn `Dataset` that lends them without a copy.
pub struct GraphDataset(InMemDataset<Arc<Graph>>);

impl GraphDataset {
    /// `graphs`, which must agree in their numbers of features, coordinates and position columns.
    pub fn new(graphs: impl IntoIterator<Item = impl Into<Arc<Graph>>>) -> Result<Self, Error> {
        let graphs: Vec<Arc<Graph>> = graphs.into_iter().map(Into::into).collect();
        common_widths(graphs.iter().map(AsRef::as_ref))?;
        Ok(Self(InMemDataset::new(graphs)))
    }
}

impl Dataset<Arc<Graph>> for GraphDataset {
    fn get(&self, index: usize) -> Result<Arc<Graph>, DatasetError> {
        self.0.get(index)
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

/// Makes [`Batch`]es for Burn's data loader, which gives a batcher no way to fail: it panics where
/// [`Batch::new`] returns an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct GraphBatcher;

impl<G: Borrow<Graph>> Batcher<G, Batch> for GraphBatcher {
    fn batch(&self, graphs: Vec<G>, device: &Device) -> Batch {
        or_panic(Batch::new(&graphs, device))
    }
}
