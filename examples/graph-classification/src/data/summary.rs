//! A data set in a few numbers.

use std::fmt;

use burn_spline_graph::Table;
use burn_spline_graph::read::{Part, TuGraph};
use flate2::Crc;
use serde::Serialize;

use super::{Dataset, Items};

/// What the files hold. An image's nodes are its pixels, and its file has no edges.
#[derive(Serialize)]
pub(crate) struct Summary {
    name: String,
    graphs: usize,
    nodes: usize,
    edges: usize,
    classes: usize,
    class_names: Vec<String>,
    image: Option<[usize; 2]>,
    columns: Columns,
    /// The graphs for training, validation and testing, if the data set says.
    parts: Option<[usize; 3]>,
}

#[derive(Default, Serialize)]
struct Columns {
    node_attributes: usize,
    node_labels: usize,
    edge_attributes: usize,
    edge_labels: usize,
}

impl Columns {
    fn of(graph: &TuGraph) -> Self {
        let [node_attributes, edge_attributes] = [&graph.node_attributes, &graph.edge_attributes]
            .map(|table| table.as_ref().map_or(0, Table::width));
        let [node_labels, edge_labels] = [&graph.node_labels, &graph.edge_labels]
            .map(|table| table.as_ref().map_or(0, Table::width));
        Self { node_attributes, node_labels, edge_attributes, edge_labels }
    }
}

impl Dataset {
    pub(crate) fn summary(&self) -> Summary {
        let (nodes, edges, image, columns) = match &self.items {
            Items::Images(images) => {
                (images.pixels.len(), 0, Some(images.shape), Columns::default())
            }
            Items::Graphs(graphs) => {
                let sum = |count: fn(&TuGraph) -> usize| graphs.iter().map(count).sum();
                (
                    sum(|graph| graph.nodes),
                    sum(|graph| graph.edges.len()),
                    None,
                    Columns::of(&graphs[0]),
                )
            }
        };
        let sizes = |parts: &Vec<Part>| {
            [Part::Train, Part::Validation, Part::Test]
                .map(|wanted| parts.iter().filter(|&&part| part == wanted).count())
        };
        Summary {
            name: self.name.clone(),
            graphs: self.count(),
            nodes,
            edges,
            classes: self.classes.len(),
            class_names: self.classes.clone(),
            image,
            columns,
            parts: self.parts.as_ref().map(sizes),
        }
    }

    /// A CRC-32 of all that training reads, by which a resumed run knows its data.
    pub(crate) fn checksum(&self) -> u32 {
        let mut crc = Crc::new();
        match &self.items {
            Items::Images(images) => crc.update(&images.pixels),
            Items::Graphs(graphs) => graphs.iter().for_each(|graph| {
                let attributes = graph
                    .node_attributes
                    .iter()
                    .chain(&graph.edge_attributes)
                    .flat_map(Table::values);
                let labels =
                    graph.node_labels.iter().flat_map(Table::values).map(|&label| label as u32);
                let ends = graph.edges.as_flattened().iter().copied();
                let words = attributes
                    .map(|value| value.to_bits())
                    .chain(labels)
                    .chain(ends)
                    .chain([graph.nodes as u32]);
                crc.update(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>());
            }),
        }
        let words = self
            .labels
            .iter()
            .flatten()
            .copied()
            .chain(self.parts.iter().flatten().map(|&part| part as u32));
        crc.update(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>());
        crc.sum()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, graphs, nodes, edges, classes, columns, .. } = self;
        match self.image {
            Some([rows, columns]) => {
                write!(f, "{name}: {graphs} images of {rows} × {columns}, {classes} classes")?
            }
            None => write!(
                f,
                "{name}: {graphs} graphs, {nodes} nodes, {edges} edges, {classes} classes"
            )?,
        }
        let counts = [
            (columns.node_attributes, "node attributes"),
            (columns.node_labels, "node labels"),
            (columns.edge_attributes, "edge attributes"),
            (columns.edge_labels, "edge labels"),
        ];
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(f, "; {what}: {count}"))?;
        self.parts.iter().try_for_each(|[train, validation, test]| {
            write!(f, "; parts: {train} train, {validation} validation, {test} test")
        })
    }
}
