//! The layers and inputs that every spline figure is measured on.

use std::collections::BTreeMap;

use anyhow::Result;
use burn::tensor::TensorData;
use burn_spline::Aggregation::{self, Max, Mean, Sum};
use burn_spline::Spline;
use rand::prelude::*;
use rand_distr::StandardNormal;

use crate::graphs::{self, Graph};

pub struct Workload {
    pub name: &'static str,
    graph: fn(&mut StdRng) -> Graph,
    pub channels: [usize; 2],
    kernel_size: &'static [usize],
    pub aggregation: Aggregation,
    degree: usize,
    /// The periodic dimension.
    closed: Option<usize>,
}

/// One layer's inputs and parameters under PyG's names, and perhaps the right answers.
pub struct Inputs {
    pub spline: Spline,
    pub aggregation: Aggregation,
    pub tensors: BTreeMap<String, TensorData>,
}

const fn linear(
    name: &'static str,
    graph: fn(&mut StdRng) -> Graph,
    channels: [usize; 2],
    kernel_size: &'static [usize],
    aggregation: Aggregation,
) -> Workload {
    Workload { name, graph, channels, kernel_size, aggregation, degree: 1, closed: None }
}

/// Each has the shape of one published use of SplineConv.
pub const STANDARD: &[Workload] = &[
    linear("mesh", graphs::mesh, [64, 64], &[5, 5, 5], Sum), // FAUST
    linear("mesh-input", graphs::mesh, [1, 32], &[5, 5, 5], Sum), // FAUST's first layer
    linear("superpixels", graphs::superpixels, [32, 64], &[5, 5], Mean), // MNIST
    Workload {
        degree: 3,
        closed: Some(1),
        ..linear("cubic-polar", graphs::polar, [32, 64], &[4, 8], Mean)
    },
    linear("citation", graphs::citation, [1433, 16], &[2], Mean), // Cora
    linear("events", graphs::events, [16, 32], &[5, 5], Sum),     // DAGr
    linear("points", graphs::points::<3>, [32, 32], &[8, 8, 8], Mean), // AEGNN
    linear("matching", graphs::keypoints, [1024, 1024], &[5, 5], Max), // deep graph matching
    linear("fine-kernel", graphs::mesh, [32, 32], &[25, 25, 25], Sum), // deepRetinotopy
    linear("tiny", graphs::strokes, [16, 32], &[5, 5], Mean),
];

/// Other widths, degrees and graphs, to find cliffs with.
pub const UNTUNED: &[Workload] = &[
    linear("odd-widths", graphs::mesh, [33, 47], &[4, 4, 4], Mean),
    linear("narrow", graphs::superpixels, [3, 7], &[3, 3], Mean),
    linear("eight", graphs::events, [8, 8], &[5, 5], Sum),
    linear("one-output", graphs::mesh, [64, 1], &[5, 5, 5], Sum),
    linear("classifier", graphs::citation, [16, 7], &[2], Mean),
    linear("widening", graphs::superpixels, [20, 200], &[5, 5], Sum),
    linear("narrowing", graphs::points::<3>, [200, 24], &[3, 3, 3], Mean),
    linear("wide", graphs::superpixels, [256, 256], &[3, 3], Mean),
    linear("max-points", graphs::points::<3>, [24, 40], &[4, 4, 4], Max),
    linear("four-dims", graphs::points::<4>, [16, 16], &[4, 4, 4, 4], Mean),
    linear("hub", graphs::hub, [16, 16], &[5, 5], Mean),
    Workload { degree: 2, ..linear("quadratic", graphs::mesh, [48, 80], &[5, 5, 5], Mean) },
];

/// The ends of each range, which are run only by name.
pub const EXTREME: &[Workload] = &[
    linear("ten-edges", graphs::path, [16, 32], &[5, 5], Mean),
    linear("one-channel", graphs::superpixels, [1, 1], &[5, 5], Mean),
    linear("widest", graphs::strokes, [1023, 1024], &[3, 3], Sum),
    Workload { degree: 3, ..linear("cubic-space", graphs::mesh, [17, 9], &[5, 5, 5], Mean) },
    linear("scan", graphs::scan, [32, 64], &[5, 5, 5], Sum),
    linear("ten-million-edges", graphs::crowd::<625_000>, [8, 16], &[3, 3], Mean),
    linear("hundred-thousand-nodes", graphs::crowd::<100_000>, [32, 32], &[5, 5], Mean),
    linear("million-nodes", graphs::crowd::<1_000_000>, [32, 32], &[5, 5], Mean),
];

impl Workload {
    pub fn spline(&self) -> Result<Spline> {
        let open: Vec<_> = (0..self.kernel_size.len()).map(|d| Some(d) != self.closed).collect();
        Ok(Spline::new(self.kernel_size, &open, self.degree)?)
    }

    pub fn generate(&self) -> Result<Inputs> {
        let mut rng = StdRng::seed_from_u64(0);
        let (Graph { nodes, edges, pseudo }, [inputs, outputs]) =
            ((self.graph)(&mut rng), self.channels);
        let spline = self.spline()?;
        let mut normal = |shape: &[usize], scale: f32| {
            let values = (0..shape.iter().product())
                .map(|_: usize| scale * rng.sample::<f32, _>(StandardNormal));
            TensorData::new(values.collect(), shape.to_vec())
        };
        let index =
            [0, 1].into_iter().flat_map(|end| edges.iter().map(move |ends| i64::from(ends[end])));
        let scale = (inputs as f32).sqrt().recip();
        let tensors = [
            ("edge_index", TensorData::new(index.collect(), [2, edges.len()])),
            ("pseudo", TensorData::new(pseudo.values().to_vec(), [edges.len(), spline.dims()])),
            ("x", normal(&[nodes, inputs], 1.0)),
            ("grad_out", normal(&[nodes, outputs], 1.0)),
            ("weight", normal(&[spline.rows(), inputs, outputs], scale)),
            ("lin.weight", normal(&[outputs, inputs], scale)),
            ("bias", normal(&[outputs], 1.0)),
            ("kernel_size", TensorData::from(self.kernel_size).convert::<i64>()),
            (
                "is_open_spline",
                TensorData::new(spline.open().into_iter().map(u8::from).collect(), [spline.dims()]),
            ),
        ];
        Ok(Inputs {
            spline,
            aggregation: self.aggregation,
            tensors: tensors.map(|(name, data)| (name.to_owned(), data)).into(),
        })
    }
}
