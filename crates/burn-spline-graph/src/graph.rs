use burn_spline::Error;

use crate::edges::check_ends;
use crate::points::check_positions;
use crate::{EdgeList, Table};

/// A labelled graph on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    features: Table,
    positions: Option<Table>,
    edges: EdgeList,
    pseudo: Table,
    label: u32,
}

impl Graph {
    /// A graph with a row of `features` for each node and a row of `pseudo` for each edge.
    pub fn new(features: Table, edges: EdgeList, pseudo: Table, label: u32) -> Result<Self, Error> {
        check_ends(&edges, [features.len(); 2])?;
        pseudo.check_rows("pseudo", edges.len(), "edge")?;
        Ok(Self { features, positions: None, edges, pseudo, label })
    }

    /// The same with a position for each node, which pooling needs.
    pub fn with_positions(self, positions: Table) -> Result<Self, Error> {
        check_positions(&positions, self.features.len())?;
        Ok(Self { positions: Some(positions), ..self })
    }

    /// A row for each node.
    pub fn features(&self) -> &Table {
        &self.features
    }

    /// A row for each node, if they have positions.
    pub fn positions(&self) -> Option<&Table> {
        self.positions.as_ref()
    }

    /// The edges.
    pub fn edges(&self) -> &[[u32; 2]] {
        &self.edges
    }

    /// A row of coordinates for each edge.
    pub fn pseudo(&self) -> &Table {
        &self.pseudo
    }

    /// The graph's class.
    pub fn label(&self) -> u32 {
        self.label
    }
}

/// The numbers of features, coordinates and position columns of `graphs`, which must all agree.
pub(crate) fn common_widths<'a>(
    mut graphs: impl Iterator<Item = &'a Graph>,
) -> Result<Option<[usize; 3]>, Error> {
    let widths = |graph: &Graph| {
        [graph.features.width(), graph.pseudo.width(), graph.positions().map_or(0, Table::width)]
    };
    let first = graphs.next().map(widths);
    match graphs.map(widths).zip(1..).find(|&(own, _): &(_, usize)| Some(own) != first) {
        None => Ok(first),
        Some((own, graph)) => Err(Error::argument(
            "graphs",
            format!("{own:?} features, coordinates and positions in graph {graph}"),
            format!("{:?}, as in graph 0", first.unwrap_or_default()),
        )),
    }
}
