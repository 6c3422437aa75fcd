use burn_spline::Error;

use crate::Table;

/// Directed edges, each as its source and target.
pub type EdgeList = Vec<[u32; 2]>;

/// A labelled graph on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    features: Table,
    edges: EdgeList,
    pseudo: Table,
    label: u32,
}

impl Graph {
    /// A graph with a row of `features` for each node and a row of `pseudo` for each edge.
    pub fn new(features: Table, edges: EdgeList, pseudo: Table, label: u32) -> Result<Self, Error> {
        check_ends(&edges, features.len())?;
        if pseudo.len() != edges.len() {
            return Err(Error::argument(
                "pseudo",
                format!("{} rows", pseudo.len()),
                format!("{}, one for each edge", edges.len()),
            ));
        }
        Ok(Self { features, edges, pseudo, label })
    }

    /// A row for each node.
    pub fn features(&self) -> &Table {
        &self.features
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

pub(crate) fn check_ends(edges: &[[u32; 2]], nodes: usize) -> Result<(), Error> {
    match edges.iter().position(|ends| ends.iter().any(|&node| node as usize >= nodes)) {
        Some(edge) => Err(Error::argument(
            "edges",
            format!("{:?} at edge {edge}", edges[edge]),
            format!("nodes in 0..{nodes}"),
        )),
        None => Ok(()),
    }
}
