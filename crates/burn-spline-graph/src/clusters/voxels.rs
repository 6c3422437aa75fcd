//! Clusters of the points that share a cell of a regular grid.

use burn_spline::{Error, Groups};
use burn_spline_core::parallel;

use super::Clusters;
use crate::{Points, Table};

/// The most cells of all graphs together. Only those that hold a point cost anything.
const MOST_CELLS: f64 = (1_u64 << 62) as f64;
/// The points of one task.
const TASK: usize = 1 << 13;

/// PyG's `voxel_grid`. Along an axis, a point at p is in cell ⌊(p − start) / size⌋, of
/// ⌊(end − start) / size⌋ + 1.
#[derive(Clone, Debug, PartialEq)]
pub struct VoxelGrid {
    size: Vec<f32>,
    axes: Option<Vec<usize>>,
    start: Option<Vec<f32>>,
    end: Option<Vec<f32>>,
}

/// The cells of a [`VoxelGrid`] that hold points.
#[derive(Clone, Debug)]
pub struct Voxels {
    clusters: Clusters,
    /// Each cluster's cell, counted through all graphs.
    keys: Vec<u64>,
    shape: Vec<u64>,
}

struct Axis {
    column: usize,
    start: f32,
    size: f32,
    cells: u64,
}

impl VoxelGrid {
    /// Cells of this `size` along each axis.
    pub fn new(size: &[f32]) -> Self {
        Self { size: size.to_vec(), axes: None, start: None, end: None }
    }

    /// Takes only these columns of the positions as the axes, such as space without time.
    pub fn with_axes(self, axes: &[usize]) -> Self {
        Self { axes: Some(axes.to_vec()), ..self }
    }

    /// Where the first cell starts along each axis. By default that is the least position **in the
    /// whole batch**, as in PyG; give it to make a graph's clusters independent of the others.
    pub fn with_start(self, start: &[f32]) -> Self {
        Self { start: Some(start.to_vec()), ..self }
    }

    /// A place in the last cell along each axis; by default the greatest position in the batch.
    pub fn with_end(self, end: &[f32]) -> Self {
        Self { end: Some(end.to_vec()), ..self }
    }

    /// The clusters of `points`, or an error if one lies outside the grid.
    pub fn clusters(&self, points: &Points) -> Result<Voxels, Error> {
        let (axes, table, membership) =
            (self.axes(points.table())?, points.table(), points.membership());
        if axes.iter().map(|axis| axis.cells as f64).product::<f64>()
            * membership.graphs().max(1) as f64
            > MOST_CELLS
        {
            return Err(Error::argument(
                "size",
                format!("{:?}", self.size),
                "one that gives at most 2^62 cells",
            ));
        }
        let mut keys = vec![0; table.len()];
        let outside = parallel::map_with(
            30 * table.len(),
            keys.chunks_mut(TASK).enumerate(),
            || (),
            |(), (task, keys)| {
                ((task * TASK) as u32..).zip(keys).find_map(|(node, key)| {
                    let within = |key: u64, axis: &Axis| {
                        let place = (table.row(node)[axis.column] - axis.start) / axis.size;
                        (place >= 0.0 && (place as u64) < axis.cells)
                            .then(|| key * axis.cells + place as u64)
                    };
                    axes.iter()
                        .rev()
                        .try_fold(membership.graph_of(node) as u64, within)
                        .map(|own| *key = own)
                        .is_none()
                        .then_some(node)
                })
            },
        );
        if let Some(node) = outside.into_iter().flatten().next() {
            return Err(Error::argument(
                "positions",
                format!("{:?} at node {node}", table.row(node)),
                "a point in the grid from `start` to `end`",
            ));
        }
        let shape: Vec<_> = axes.iter().map(|axis| axis.cells).collect();
        let (clusters, keys) =
            Clusters::of_keys(&keys, membership.graphs(), shape.iter().product())?;
        Ok(Voxels { clusters, keys, shape })
    }

    fn axes(&self, positions: &Table) -> Result<Vec<Axis>, Error> {
        let columns = self.axes.clone().unwrap_or_else(|| (0..positions.width()).collect());
        if columns.is_empty() || columns.iter().any(|&column| column >= positions.width()) {
            return Err(Error::argument(
                "axes",
                format!("{columns:?}"),
                format!("some of 0..{}", positions.width()),
            ));
        }
        for (name, values) in
            [("size", Some(&self.size)), ("start", self.start.as_ref()), ("end", self.end.as_ref())]
        {
            let is_good = |value: &f32| value.is_finite() && (name != "size" || *value > 0.0);
            if let Some(values) =
                values.filter(|values| values.len() != columns.len() || !values.iter().all(is_good))
            {
                let kind = if name == "size" { "positive" } else { "finite" };
                return Err(Error::argument(
                    name,
                    format!("{values:?}"),
                    format!("{} {kind} numbers, one for each axis", columns.len()),
                ));
            }
        }
        let bounds = positions.bounds(0..positions.len());
        let axis = |(index, column): (usize, usize)| {
            let ([least, most], size) = (bounds[column], self.size[index]);
            let [start, end] =
                [&self.start, &self.end].map(|given| given.as_ref().map(|given| given[index]));
            let start = start.or(least.is_finite().then_some(least)).or(end).unwrap_or(0.0);
            let end = end.unwrap_or(most.max(start));
            match end >= start {
                true => Ok(Axis {
                    column,
                    start,
                    size,
                    cells: (((end - start) / size) as u64).saturating_add(1),
                }),
                false => Err(Error::argument(
                    "end",
                    format!("{end} along axis {column}"),
                    format!("at least the start, {start}"),
                )),
            }
        };
        columns.into_iter().enumerate().map(axis).collect()
    }
}

impl Voxels {
    /// A cluster for each cell that holds a point, in the order of the cells.
    pub fn clusters(&self) -> &Clusters {
        &self.clusters
    }

    /// The number of cells along each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Each cluster's cell within its graph. The first axis varies fastest.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = u64> {
        let span: u64 = self.shape.iter().product();
        self.keys.iter().map(move |key| key % span)
    }

    /// The nodes as rows, and every cell of every graph as a group, empty or not. Pooling by these
    /// gives a grid of fixed size, as PyG's `max_pool_x` does with a `size`.
    pub fn grid(&self) -> Result<Groups, Error> {
        let count = self.shape.iter().product::<u64>() * self.clusters.membership().graphs() as u64;
        let cells = self
            .clusters
            .groups()
            .assignment()
            .iter()
            .map(|&cluster| self.keys[cluster as usize] as u32);
        Groups::new(cells.collect(), usize::try_from(count).unwrap_or(usize::MAX))
    }
}
