use burn::config::Config;
use burn::module::Initializer;
use burn::nn::LinearConfig;
use burn::tensor::Device;
use burn_spline_core::{Aggregation, Error, Spline, or_panic};

use super::SplineConv;
use super::spline_field::SplineField;
use crate::check;

/// The settings of a [`SplineConv`].
#[derive(Config, Debug)]
pub struct SplineConvConfig {
    /// The width of a source's features.
    pub in_channels: usize,
    /// The width of the result.
    pub out_channels: usize,
    /// The shape of the kernel.
    pub spline: Spline,
    /// How a node combines its incoming edges.
    #[config(default = "Aggregation::Mean")]
    pub aggregation: Aggregation,
    /// Whether a node's own features are added, through a linear map.
    #[config(default = true)]
    pub root_weight: bool,
    /// Whether a bias is added.
    #[config(default = true)]
    pub bias: bool,
    /// The width of a target's features in a bipartite graph, if it is not `in_channels`.
    pub root_channels: Option<usize>,
}

impl SplineConvConfig {
    /// A layer with PyG's initial values: `weight` uniform in ±1/√(K·in), `lin` in ±1/√in, and
    /// `bias` 0.
    ///
    /// # Panics
    ///
    /// Where [`try_init`](Self::try_init) returns an error.
    #[track_caller]
    pub fn init(&self, device: &Device) -> SplineConv {
        or_panic(self.try_init(device))
    }

    /// [`init`](Self::init), or an error if a width is 0 or the weights are too many.
    pub fn try_init(&self, device: &Device) -> Result<SplineConv, Error> {
        let (inputs, outputs, roots) =
            (self.in_channels, self.out_channels, self.root_channels.unwrap_or(self.in_channels));
        let widths = [("in_channels", inputs), ("out_channels", outputs), ("root_channels", roots)];
        if let Some((name, _)) = widths.into_iter().find(|&(_, width)| width == 0) {
            return Err(Error::argument(name, 0, "at least 1"));
        }
        let shape = [self.spline.rows(), inputs, outputs];
        check::addressable("spline", "weights", &shape)?;
        check::addressable("root_channels", "weights", &[roots, outputs])?;

        let uniform = |fan_in: usize| {
            let bound = (fan_in as f64).sqrt().recip();
            Initializer::Uniform { min: -bound, max: bound }
        };
        let lin =
            LinearConfig::new(roots, outputs).with_bias(false).with_initializer(uniform(roots));
        Ok(SplineConv {
            weight: uniform(self.spline.rows() * inputs).init(shape, device),
            lin: self.root_weight.then(|| lin.init(device)),
            bias: self.bias.then(|| Initializer::Zeros.init([outputs], device)),
            spline: SplineField(self.spline.clone()),
            aggregation: self.aggregation,
        })
    }
}
