//! The graphs to train and test on.

use std::io::read_to_string;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use burn_spline_graph::{Graph, Table, cartesian, window_edges};
use flate2::read::GzDecoder;

/// See `data/README.md` for its source and licence.
const DIGITS: &[u8] = include_bytes!("../data/digits.csv.gz");
const SIDE: u32 = 8;
const DARKEST: f32 = 16.0;

/// Labelled graphs, split in two.
pub struct Dataset {
    /// The graphs to learn from.
    pub train: Vec<Arc<Graph>>,
    /// The graphs that are only scored.
    pub test: Vec<Arc<Graph>>,
    /// The number of classes.
    pub classes: usize,
}

impl Dataset {
    /// The data set called `name`.
    pub fn open(name: &str) -> Result<Self> {
        match name {
            "digits" => digits(),
            _ => bail!("unknown data set {name:?}; the one built in is \"digits\""),
        }
    }
}

/// Every fifth image is held out.
fn digits() -> Result<Dataset> {
    let mut dataset = Dataset { train: Vec::new(), test: Vec::new(), classes: 10 };
    for (number, line) in read_to_string(GzDecoder::new(DIGITS))?.lines().enumerate() {
        let values = line.split(',').map(str::parse).collect::<Result<Vec<u8>, _>>()?;
        let (&label, image) = values.split_last().context("an empty row")?;
        let part = if number % 5 == 0 { &mut dataset.test } else { &mut dataset.train };
        part.push(Arc::new(image_graph(image, label.into())?));
    }
    Ok(dataset)
}

/// The inked pixels, each joined to its eight neighbours, with their ink and place as features.
fn image_graph(image: &[u8], label: u32) -> Result<Graph> {
    let inked = (0..).zip(image).filter(|&(_, &ink)| ink > 0);
    let (pixels, ink): (Vec<_>, Vec<_>) =
        inked.map(|(at, &ink)| ([at / SIDE, at % SIDE], f32::from(ink) / DARKEST)).unzip();
    let places = || pixels.iter().map(|pixel: &[u32; 2]| pixel.map(|at| at as f32));
    let last = (SIDE - 1) as f32;
    let features = Table::from_rows(
        ink.into_iter().zip(places()).map(|(ink, [row, column])| [ink, row / last, column / last]),
    );
    let edges = window_edges(&pixels, 1);
    let pseudo = cartesian(&Table::from_rows(places()), &edges)?;
    Ok(Graph::new(features, edges, pseudo, label)?)
}
