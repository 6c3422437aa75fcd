//! The graphs to train and test on.

use std::io::read_to_string;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use burn_spline_graph::{Graph, Table, cartesian, window_edges};
use flate2::read::GzDecoder;

/// See `data/README.md` for its source and licence.
const DIGITS: &[u8] = include_bytes!("../data/digits.csv.gz");
/// The rows of a digit, and the pixels of a row.
pub const SIDE: usize = 8;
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

/// One handwritten digit.
pub struct Digit {
    /// The pixels, row by row, from 0 for none to 1.
    pub ink: Vec<f32>,
    /// Which digit it is.
    pub label: u32,
}

/// The built-in digits to train on, and every fifth to test on.
pub fn digit_images() -> Result<[Vec<Digit>; 2]> {
    let mut parts = [Vec::new(), Vec::new()];
    for (number, line) in read_to_string(GzDecoder::new(DIGITS))?.lines().enumerate() {
        let values = line.split(',').map(str::parse).collect::<Result<Vec<u8>, _>>()?;
        let (&label, image) = values.split_last().context("an empty row")?;
        let ink = image.iter().map(|&ink| f32::from(ink) / DARKEST).collect();
        parts[usize::from(number % 5 == 0)].push(Digit { ink, label: label.into() });
    }
    Ok(parts)
}

fn digits() -> Result<Dataset> {
    let [train, test] = digit_images()?.map(|part| {
        part.iter().map(|digit| image_graph(digit).map(Arc::new)).collect::<Result<_>>()
    });
    Ok(Dataset { train: train?, test: test?, classes: 10 })
}

/// The inked pixels, each joined to its eight neighbours, with their ink and place as features.
fn image_graph(digit: &Digit) -> Result<Graph> {
    let inked = digit.ink.iter().enumerate().filter(|&(_, &ink)| ink > 0.0);
    let (pixels, ink): (Vec<_>, Vec<f32>) =
        inked.map(|(at, &ink)| ([at / SIDE, at % SIDE].map(|at| at as u32), ink)).unzip();
    let places = || pixels.iter().map(|pixel: &[u32; 2]| pixel.map(|at| at as f32));
    let last = (SIDE - 1) as f32;
    let features = Table::from_rows(
        ink.into_iter().zip(places()).map(|(ink, [row, column])| [ink, row / last, column / last]),
    );
    let edges = window_edges(&pixels, 1);
    let pseudo = cartesian(&Table::from_rows(places()), &edges)?;
    Ok(Graph::new(features, edges, pseudo, digit.label)?)
}
