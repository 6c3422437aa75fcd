//! One row for each graph of a batch, from the rows of its nodes.

use burn::tensor::{Bool, Device, FloatDType, Int, Tensor, TensorData};
use burn_spline_core::{Error, or_panic};

/// Which nodes of a batch belong to which graph.
///
/// The graphs are padded to the size of the largest, so that a readout is a dense reduction, which
/// every device does deterministically.
#[derive(Clone, Debug)]
pub struct Membership {
    /// For each graph its nodes, followed by any node as padding: `[G · largest]`.
    slots: Tensor<1, Int>,
    /// Which slots are padding: `[G, largest, 1]`.
    padding: Tensor<3, Bool>,
    /// `[G, 1]`.
    sizes: Tensor<2>,
    nodes: usize,
}

impl Membership {
    /// For graphs of `sizes` nodes, one after the other.
    pub fn from_sizes(sizes: &[usize], device: &Device) -> Self {
        let (graphs, largest) = (sizes.len(), sizes.iter().copied().max().unwrap_or(0));
        let (mut slots, mut padding, mut nodes) = (Vec::new(), Vec::new(), 0);
        for &size in sizes {
            slots.extend(
                (0..largest).map(|slot| if slot < size { (nodes + slot) as i64 } else { 0 }),
            );
            padding.extend((0..largest).map(|slot| slot >= size));
            nodes += size;
        }
        let (sizes, device) =
            (sizes.iter().map(|&size| size as f32).collect(), &device.clone().inner());
        Self {
            slots: Tensor::from_data(slots.as_slice(), device),
            padding: Tensor::from_data(TensorData::new(padding, [graphs, largest, 1]), device),
            sizes: Tensor::from_data(TensorData::new(sizes, [graphs, 1]), device),
            nodes,
        }
    }

    /// Applies `reduce` to the nodes of each graph, `[G, largest, C]`, with `filler` as padding.
    fn reduce(
        &self,
        x: Tensor<2>,
        filler: f64,
        reduce: impl FnOnce(Tensor<3>) -> Tensor<3>,
    ) -> Result<Tensor<2>, Error> {
        let ([nodes, channels], [graphs, largest, _]) = (x.dims(), self.padding.dims());
        if nodes != self.nodes {
            return Err(Error::argument(
                "x",
                format!("{nodes} rows"),
                format!("{}, one for each node of the batch", self.nodes),
            ));
        }
        if nodes == 0 || channels == 0 {
            return Ok(Tensor::zeros([graphs, channels], (&x.device(), x.dtype())));
        }
        let shape = [graphs, largest, channels];
        let padded = x
            .select(0, self.slots.clone())
            .reshape(shape)
            .mask_fill(self.padding.clone().expand(shape), filler);
        Ok(reduce(padded).reshape([graphs, channels]))
    }
}

/// The mean of each graph's rows of `x`; 0 for a graph of no nodes.
///
/// # Panics
///
/// Where [`try_global_mean_pool`] returns an error.
#[track_caller]
pub fn global_mean_pool(x: Tensor<2>, membership: &Membership) -> Tensor<2> {
    or_panic(try_global_mean_pool(x, membership))
}

/// [`global_mean_pool`], or an error if `x` does not have a row for each node.
pub fn try_global_mean_pool(x: Tensor<2>, membership: &Membership) -> Result<Tensor<2>, Error> {
    let sizes = membership.sizes.clone().clamp_min(1).cast(FloatDType::from(x.dtype()));
    Ok(membership.reduce(x, 0.0, |padded| padded.sum_dim(1))? / sizes)
}

/// The largest value in each column of each graph's rows of `x`; 0 for a graph of no nodes.
///
/// # Panics
///
/// Where [`try_global_max_pool`] returns an error.
#[track_caller]
pub fn global_max_pool(x: Tensor<2>, membership: &Membership) -> Tensor<2> {
    or_panic(try_global_max_pool(x, membership))
}

/// [`global_max_pool`], or an error if `x` does not have a row for each node.
pub fn try_global_max_pool(x: Tensor<2>, membership: &Membership) -> Result<Tensor<2>, Error> {
    let largest = membership.reduce(x, f64::NEG_INFINITY, |padded| padded.max_dim(1))?;
    let empty = membership.sizes.clone().equal_elem(0).expand(largest.dims());
    Ok(largest.mask_fill(empty, 0))
}
