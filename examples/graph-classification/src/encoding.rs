//! How a TU graph becomes features and coordinates. All scales come from the training graphs.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use burn_spline_graph::read::TuGraph;
use burn_spline_graph::{Coordinates, Graph, Membership, Points, Scale, Table, target_degree};
use clap::ValueEnum;
use rand::prelude::*;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// Of a column of node labels, only so many of the most frequent values get a feature.
const MOST_LABELS: usize = 512;

/// Where the edges' coordinates come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transform {
    /// The offset between the positions, scaled for each graph.
    Cartesian,
    /// The same, scaled for each target.
    LocalCartesian,
    /// Its length and angle, in the plane.
    Polar,
    /// Its length and two angles, in space.
    Spherical,
    /// Its length.
    Distance,
    /// The edge attributes, rescaled to [0, 1].
    EdgeAttributes,
    /// The degree of the edge's target.
    Degree,
}

/// A node's features are its standardised attributes, its labels one-hot, and a constant 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Encoding {
    /// The mean and the standard deviation of each node attribute.
    attributes: Vec<[f32; 2]>,
    /// The values that have a feature, ascending, for each column of node labels.
    labels: Vec<Vec<i64>>,
    coordinates: Transform,
    /// The node attributes that are positions, counted from 1.
    positions: Vec<usize>,
    /// The least and the greatest of each edge attribute, if those are the coordinates.
    edge_ranges: Vec<[f32; 2]>,
    /// The degree whose coordinate is 1.
    most_degree: f32,
}

/// Noise on the positions, as a share of their standard deviation.
pub struct Jitter(pub f32, pub StdRng);

impl Encoding {
    /// The encoding that `settings` ask for, with the scales of `graphs`, of which there is one.
    pub fn fit(graphs: &[&TuGraph], settings: &Settings) -> Result<Self> {
        let [attributes, labels, edge_attributes] = widths(graphs[0]);
        let positions = settings.positions.clone().unwrap_or_else(|| {
            (1..=attributes).filter(|_| (2..=3).contains(&attributes)).collect()
        });
        let coordinates = settings.coordinates.unwrap_or(match edge_attributes {
            _ if !positions.is_empty() => Transform::Cartesian,
            1..=3 => Transform::EdgeAttributes,
            _ => Transform::Degree,
        });
        ensure!(
            settings.jitter == 0.0 || !positions.is_empty(),
            "--jitter needs positions; name them with --positions"
        );
        let ranges = if coordinates == Transform::EdgeAttributes { edge_attributes } else { 0 };
        let mut most_degree = 1.0_f32;
        for graph in graphs {
            most_degree = degrees(graph, Scale::Fixed(1.0))?
                .values()
                .iter()
                .fold(most_degree, |most, &degree| most.max(degree));
        }
        let encoding = Self {
            attributes: (0..attributes)
                .map(|at| spread(&column(graphs, |graph| &graph.node_attributes, at)))
                .collect(),
            labels: (0..labels)
                .map(|at| frequent(&column(graphs, |graph| &graph.node_labels, at)))
                .collect(),
            coordinates,
            positions,
            edge_ranges: (0..ranges)
                .map(|at| range(&column(graphs, |graph| &graph.edge_attributes, at)))
                .collect(),
            most_degree,
        };
        encoding.open().map(|_| encoding)
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.attributes.len() + self.labels.iter().map(Vec::len).sum::<usize>() + 1
    }

    /// For each coordinate, whether it is open rather than an angle.
    pub fn open(&self) -> Result<Vec<bool>> {
        let (axes, attributes) = (self.positions.len(), self.attributes.len());
        ensure!(
            self.positions.iter().all(|at| (1..=attributes).contains(at)),
            "--positions must be among the {attributes} node attributes, counted from 1"
        );
        let open = match (self.coordinates, axes) {
            (Transform::Cartesian | Transform::LocalCartesian, 1..) => vec![true; axes],
            (Transform::Polar, 2) => vec![true, false],
            (Transform::Spherical, 3) => vec![true, false, true],
            (Transform::Distance, 1..) | (Transform::Degree, _) => vec![true],
            (Transform::EdgeAttributes, _) => vec![true; self.edge_ranges.len()],
            (kind, _) => anyhow::bail!(
                "{kind:?} coordinates cannot be made from {axes} columns of positions; name them with --positions"
            ),
        };
        Some(open)
            .filter(|open| !open.is_empty())
            .context("the data set has no edge attributes to use as coordinates")
    }

    /// `graph` as the network takes it.
    pub fn apply(&self, graph: &TuGraph, label: u32, jitter: Option<&mut Jitter>) -> Result<Graph> {
        let ([attributes, labels, edge_attributes], ranges) =
            (widths(graph), self.edge_ranges.len());
        let columns = [
            ("node attributes", attributes, self.attributes.len()),
            ("node labels", labels, self.labels.len()),
        ];
        let edges = ("edge attributes", edge_attributes, ranges);
        for (what, given, expected) in
            columns.into_iter().chain((ranges > 0 && !graph.edges.is_empty()).then_some(edges))
        {
            ensure!(
                given == expected,
                "it has {given} columns of {what}, but the model takes {expected}"
            );
        }
        let mut values =
            graph.node_attributes.as_ref().map_or(Vec::new(), |table| table.values().to_vec());
        if let Some(Jitter(share, rng)) = jitter {
            for (node, at) in (0..graph.nodes)
                .flat_map(|node| self.positions.iter().map(move |at| (node, at - 1)))
            {
                values[node * attributes + at] +=
                    *share * self.attributes[at][1] * rng.sample::<f32, _>(StandardNormal);
            }
        }
        let mut features = Vec::with_capacity(graph.nodes * self.features());
        for node in 0..graph.nodes {
            features.extend(
                values[node * attributes..]
                    .iter()
                    .zip(&self.attributes)
                    .map(|(value, [mean, deviation])| (value - mean) / deviation),
            );
            for (label, known) in graph
                .node_labels
                .iter()
                .flat_map(|table| &table.values()[node * labels..])
                .zip(&self.labels)
            {
                features.extend(known.iter().map(|value| f32::from(value == label)));
            }
            features.push(1.0);
        }
        Ok(Graph::new(
            Table::new(features, self.features())?,
            graph.edges.clone(),
            self.pseudo(graph, &values)?,
            label,
        )?)
    }

    fn pseudo(&self, graph: &TuGraph, attributes: &[f32]) -> Result<Table> {
        let kind = match self.coordinates {
            Transform::Cartesian => Coordinates::cartesian(),
            Transform::LocalCartesian => Coordinates::local_cartesian(),
            Transform::Polar => Coordinates::polar(),
            Transform::Spherical => Coordinates::spherical(),
            Transform::Distance => Coordinates::distance(),
            Transform::Degree => return degrees(graph, Scale::Clamped(self.most_degree)),
            Transform::EdgeAttributes => {
                let values = graph
                    .edge_attributes
                    .iter()
                    .flat_map(Table::values)
                    .zip(self.edge_ranges.iter().cycle());
                let scaled = values.map(|(value, &[least, most])| {
                    if most > least {
                        ((value - least) / (most - least)).clamp(0.0, 1.0)
                    } else {
                        0.5
                    }
                });
                return Ok(Table::new(scaled.collect(), self.edge_ranges.len())?);
            }
        };
        let positions = attributes
            .chunks(self.attributes.len())
            .flat_map(|row| self.positions.iter().map(|at| row[at - 1]));
        Ok(kind.of(
            &Points::new(Table::new(positions.collect(), self.positions.len())?)?,
            &graph.edges,
        )?)
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (attributes, labels) =
            (self.attributes.len(), self.features() - self.attributes.len() - 1);
        write!(
            f,
            "features: {attributes} standardised attributes, {labels} label values and a constant; coordinates: "
        )?;
        match self.coordinates {
            Transform::EdgeAttributes => {
                write!(f, "{} edge attributes, rescaled", self.edge_ranges.len())
            }
            Transform::Degree => write!(f, "the target's degree, up to {}", self.most_degree),
            kind => write!(f, "{kind:?}, with the attributes {:?} as positions", self.positions),
        }
    }
}

fn widths(graph: &TuGraph) -> [usize; 3] {
    let [nodes, edges] = [&graph.node_attributes, &graph.edge_attributes]
        .map(|table| table.as_ref().map_or(0, Table::width));
    [nodes, graph.node_labels.as_ref().map_or(0, Table::width), edges]
}

fn degrees(graph: &TuGraph, scale: Scale) -> Result<Table> {
    Ok(target_degree(&graph.edges, &Membership::from_sizes(&[graph.nodes])?, scale)?)
}

fn column<T: Copy>(
    graphs: &[&TuGraph],
    table: fn(&TuGraph) -> &Option<Table<T>>,
    at: usize,
) -> Vec<T> {
    graphs.iter().flat_map(|graph| table(graph)).flat_map(Table::rows).map(|row| row[at]).collect()
}

fn spread(values: &[f32]) -> [f32; 2] {
    let (mean, deviation) = crate::report::mean_and_deviation(
        &values.iter().map(|&value| value.into()).collect::<Vec<_>>(),
    );
    [mean as f32, Some(deviation as f32).filter(|deviation| deviation.is_normal()).unwrap_or(1.0)]
}

fn range(values: &[f32]) -> [f32; 2] {
    [f32::min, f32::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0))
}

fn frequent(labels: &[i64]) -> Vec<i64> {
    let mut counts = BTreeMap::<i64, usize>::new();
    labels.iter().for_each(|&label| *counts.entry(label).or_default() += 1);
    let mut values: Vec<_> = counts.keys().copied().collect();
    values.sort_by_key(|value| std::cmp::Reverse(counts[value]));
    values.truncate(MOST_LABELS);
    values.sort_unstable();
    values
}
