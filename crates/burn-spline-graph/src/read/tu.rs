//! The TUDataset format (Morris et al. 2020).

use std::path::{Path, PathBuf};

use burn_spline::Error;

use super::folder::find;
use super::text::{Number, Text};
use crate::edges::bucketed;
use crate::{EdgeList, Table};

/// Where no file has a line for each graph, there may be so many graphs for each node.
const GRAPHS_FOR_A_NODE: usize = 16;

/// A folder of graphs, as its files have them.
#[derive(Clone, Debug, PartialEq)]
pub struct TuDataset {
    /// The `NAME` of its files.
    pub name: String,
    /// The graphs, those without nodes or edges included.
    pub graphs: Vec<TuGraph>,
    /// The distinct values in the first column of the graphs' labels, ascending.
    pub classes: Vec<i64>,
}

/// One graph. What is optional is there if the folder has its file.
#[derive(Clone, Debug, PartialEq)]
pub struct TuGraph {
    /// The number of nodes.
    pub nodes: usize,
    /// The edges in the file's order, loops and repeats included, with nodes counted from 0.
    pub edges: EdgeList,
    /// A row for each node.
    pub node_attributes: Option<Table>,
    /// A row for each node.
    pub node_labels: Option<Table<i64>>,
    /// A row for each edge.
    pub edge_attributes: Option<Table>,
    /// A row for each edge.
    pub edge_labels: Option<Table<i64>>,
    /// One row.
    pub attributes: Option<Table>,
    /// One row.
    pub labels: Option<Table<i64>>,
    /// The place of the first label in [`TuDataset::classes`].
    pub class: Option<u32>,
}

/// Reads `NAME_A.txt`, `NAME_graph_indicator.txt` and any labels and attributes beside them, from
/// `folder` or its `raw`.
pub fn read_tu(folder: impl AsRef<Path>) -> Result<TuDataset, Error> {
    let (folder, name) = find(folder.as_ref(), "_A.txt")?;
    let files = Files { folder, name };
    let (pairs, rest) = rayon::join(|| files.required::<i64>("A"), || Parts::read(&files));
    let (pairs, parts) = (pairs?, rest?);
    let (graph_of, count) = parts.graphs_of_nodes()?;
    let edges = pairs.edges(&graph_of)?;
    [
        check_rows(&parts.node_attributes, graph_of.len(), "nodes"),
        check_rows(&parts.node_labels, graph_of.len(), "nodes"),
    ]
    .into_iter()
    .collect::<Result<(), _>>()?;
    [
        check_rows(&parts.edge_attributes, edges.len(), "edges"),
        check_rows(&parts.edge_labels, edges.len(), "edges"),
    ]
    .into_iter()
    .collect::<Result<(), _>>()?;
    check_rows(&parts.attributes, count, "graphs")?;

    let numbers = |len: usize| (0..len as u32).collect::<Vec<_>>();
    let (node_starts, nodes) =
        bucketed(&[&numbers(graph_of.len())], count, |node| graph_of[node as usize], |node| node);
    let (edge_starts, order) = bucketed(
        &[&numbers(edges.len())],
        count,
        |edge| graph_of[edges[edge as usize][0] as usize],
        |edge| edge,
    );
    let mut local = vec![0; nodes.len()];
    for (place, &node) in nodes.iter().enumerate() {
        local[node as usize] = (place - node_starts[graph_of[node as usize] as usize]) as u32;
    }
    let first_labels =
        || parts.labels.iter().flat_map(|labels| labels.table.rows().map(|row| row[0]));
    let mut classes: Vec<_> = first_labels().collect();
    classes.sort_unstable();
    classes.dedup();

    let graph = |graph: usize| {
        let (nodes, order, own) = (
            &nodes[node_starts[graph]..node_starts[graph + 1]],
            &order[edge_starts[graph]..edge_starts[graph + 1]],
            [graph as u32],
        );
        let labels = picked(&parts.labels, &own);
        TuGraph {
            nodes: nodes.len(),
            edges: order
                .iter()
                .map(|&edge| edges[edge as usize].map(|node| local[node as usize]))
                .collect(),
            node_attributes: picked(&parts.node_attributes, nodes),
            node_labels: picked(&parts.node_labels, nodes),
            edge_attributes: picked(&parts.edge_attributes, order),
            edge_labels: picked(&parts.edge_labels, order),
            attributes: picked(&parts.attributes, &own),
            class: labels
                .as_ref()
                .map(|labels| classes.partition_point(|&class| class < labels.values()[0]) as u32),
            labels,
        }
    };
    Ok(TuDataset { graphs: (0..count).map(graph).collect(), classes, name: files.name })
}

struct Files {
    folder: PathBuf,
    name: String,
}

struct Part<T> {
    text: Text,
    table: Table<T>,
}

/// All files but the edges'.
struct Parts {
    indicator: Part<i64>,
    node_attributes: Option<Part<f32>>,
    node_labels: Option<Part<i64>>,
    edge_attributes: Option<Part<f32>>,
    edge_labels: Option<Part<i64>>,
    attributes: Option<Part<f32>>,
    labels: Option<Part<i64>>,
}

impl Files {
    fn path(&self, part: &str) -> PathBuf {
        self.folder.join(format!("{}_{part}.txt", self.name))
    }

    fn required<T: Number>(&self, part: &str) -> Result<Part<T>, Error> {
        let text = Text::read(&self.path(part))?;
        Ok(Part { table: text.table()?, text })
    }

    /// A link whose target is gone is an error, not a part that is absent.
    fn optional<T: Number>(&self, part: &str) -> Result<Option<Part<T>>, Error> {
        self.path(part).symlink_metadata().is_ok().then(|| self.required(part)).transpose()
    }
}

impl Parts {
    fn read(files: &Files) -> Result<Self, Error> {
        let (node_attributes, edge_attributes) =
            rayon::join(|| files.optional("node_attributes"), || files.optional("edge_attributes"));
        Ok(Self {
            indicator: files.required("graph_indicator")?,
            node_attributes: node_attributes?,
            node_labels: files.optional("node_labels")?,
            edge_attributes: edge_attributes?,
            edge_labels: files.optional("edge_labels")?,
            attributes: files.optional("graph_attributes")?,
            labels: files.optional("graph_labels")?,
        })
    }

    /// Each node's graph, and the number of graphs. Only labels or attributes reveal last ones without nodes.
    fn graphs_of_nodes(&self) -> Result<(Vec<u32>, usize), Error> {
        let listed = (self
            .labels
            .as_ref()
            .map(|labels| (labels.table.len(), "the lines of `graph_labels`")))
        .or_else(|| {
            self.attributes
                .as_ref()
                .map(|attributes| (attributes.table.len(), "the lines of `graph_attributes`"))
        });
        let (most, why) = listed.unwrap_or((
            GRAPHS_FOR_A_NODE * self.indicator.table.len(),
            "the most that so few nodes can stand for",
        ));
        let graph_of = self.indicator.numbers_from_one(
            1,
            most,
            &format!("a graph from 1 to {most}, {why}"),
        )?;
        let count = listed.map_or_else(
            || graph_of.iter().max().map_or(0, |&last| last as usize + 1),
            |(count, _)| count,
        );
        Ok((graph_of, count))
    }
}

impl Part<i64> {
    fn edges(&self, graph_of: &[u32]) -> Result<EdgeList, Error> {
        let nodes = graph_of.len();
        let ends = self.numbers_from_one(
            2,
            nodes,
            &format!("a node from 1 to {nodes}, the lines of `graph_indicator`"),
        )?;
        let edges = ends.as_chunks::<2>().0.to_vec();
        let graphs = |ends: &[u32; 2]| ends.map(|node| graph_of[node as usize] + 1);
        match edges.iter().map(graphs).enumerate().find(|(_, [one, other])| one != other) {
            Some((edge, [one, other])) => {
                Err(self.text.error_in_row(edge, format!("joins graph {one} to graph {other}")))
            }
            None => Ok(edges),
        }
    }

    /// Rows of `width` numbers from 1 to `most`, counted from 0 instead.
    fn numbers_from_one(
        &self,
        width: usize,
        most: usize,
        expected: &str,
    ) -> Result<Vec<u32>, Error> {
        let (values, most) = (self.table.values(), most.min(i32::MAX as usize) as i64);
        if !values.is_empty() && self.table.width() != width {
            return Err(self
                .text
                .error_in_row(0, format!("has {} values, not {width}", self.table.width())));
        }
        match values.iter().position(|value| !(1..=most).contains(value)) {
            Some(place) => Err(self.text.error_in_row(
                place / width,
                format!("has {}, but expected {expected}", values[place]),
            )),
            None => Ok(values.iter().map(|&value| value as u32 - 1).collect()),
        }
    }
}

fn check_rows<T: Copy>(part: &Option<Part<T>>, rows: usize, what: &str) -> Result<(), Error> {
    part.iter().try_for_each(|part| part.text.check_rows(part.table.len(), rows, what))
}

fn picked<T: Copy>(part: &Option<Part<T>>, rows: &[u32]) -> Option<Table<T>> {
    part.as_ref().map(|part| part.table.picked(rows.iter().copied()))
}
