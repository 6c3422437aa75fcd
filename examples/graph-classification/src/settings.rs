//! What a run can vary: as the command line gives it, and complete.

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, from_value, to_value};

use crate::data::{DIGITS, Dataset, Items};
use crate::encoding::Transform;
use crate::model::{Architecture, Model, Reduction};

const MOST_WORKERS: usize = 64;

/// How the gradients change the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimizer {
    /// Adam, whose weight decay is added to the gradient.
    Adam,
    /// Adam with decoupled weight decay.
    Adamw,
    /// Gradient descent with a momentum of 0.9.
    Sgd,
}

/// The [`Settings`] that were asked for, under the same names.
#[derive(Clone, Debug, Default, clap::Args, Serialize)]
pub struct Options {
    /// The network [default: mnist for an MNIST-style folder, else graph].
    #[arg(long, value_enum, help_heading = "Network")]
    model: Option<Model>,
    /// The channels of each SplineConv layer [default: 32,64,64; mnist: 32,64].
    #[arg(long, value_delimiter = ',', help_heading = "Network")]
    widths: Option<Vec<usize>>,
    /// The knots along each coordinate [default: 3; mnist: 5].
    #[arg(long, help_heading = "Network")]
    kernel_size: Option<usize>,
    /// The degree of the splines, 1 to 3 [default: 1].
    #[arg(long, help_heading = "Network")]
    degree: Option<usize>,
    /// How a node's messages are combined [default: mean; mnist: sum].
    #[arg(long, value_enum, help_heading = "Network")]
    aggregation: Option<Reduction>,
    /// The dropout before the last layer [default: 0.2; mnist: 0.5].
    #[arg(long, help_heading = "Network")]
    dropout: Option<f64>,

    /// The edges' coordinates in a TU set [default: cartesian if there are positions, else
    /// edge-attributes if there are up to 3, else degree].
    #[arg(long, value_enum, help_heading = "Graphs")]
    coordinates: Option<Transform>,
    /// The node attributes that are positions, counted from 1 [default: all, if there are 2 or 3].
    #[arg(long, value_delimiter = ',', help_heading = "Graphs")]
    positions: Option<Vec<usize>>,
    /// Moves the training positions by new noise in each epoch, of this share of their standard
    /// deviation [default: 0].
    #[arg(long, help_heading = "Graphs")]
    jitter: Option<f32>,

    /// How often to go through the training graphs [default: 20; mnist: 10].
    #[arg(long, help_heading = "Training")]
    epochs: Option<u16>,
    /// The graphs in a step, for each worker [default: 32; mnist: 64].
    #[arg(long, help_heading = "Training")]
    batch_size: Option<u16>,
    /// How the weights are updated [default: adam].
    #[arg(long, value_enum, help_heading = "Training")]
    optimizer: Option<Optimizer>,
    /// The first learning rate, which falls to 0 along a cosine [default: 0.01; mnist: 0.002].
    #[arg(long, help_heading = "Training")]
    learning_rate: Option<f64>,
    /// The weight decay [default: 0].
    #[arg(long, help_heading = "Training")]
    weight_decay: Option<f32>,
    /// Seeds the split, the initial weights, the shuffling and the dropout [default: 0].
    #[arg(long, help_heading = "Training")]
    seed: Option<u64>,
    /// Trains data-parallel on so many GPUs, or on so many workers of the CPU [default: 1].
    #[arg(long, help_heading = "Training")]
    workers: Option<usize>,

    /// Holds out a validation part: that of split.txt, or else this share of the training graphs,
    /// by default 0.1.
    #[arg(long, value_name = "SHARE", num_args = 0..=1, default_missing_value = "auto", value_parser = held_out, help_heading = "Split")]
    validation: Option<Validation>,
    /// Cross-validates over so many folds.
    #[arg(long, conflicts_with_all = ["validation", "test_share"], help_heading = "Split")]
    folds: Option<usize>,
    /// The share to test on, where the data set has no test part [default: 0.2].
    #[arg(long, help_heading = "Split")]
    test_share: Option<f64>,
    /// Leaves the test part unscored, for runs that choose options.
    #[arg(long, help_heading = "Split")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    no_test: bool,
}

/// Which graphs are held out for validation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Validation {
    /// Those that the data set names, or else a tenth.
    Auto,
    /// This share of the training graphs.
    Share(f64),
}

fn held_out(text: &str) -> Result<Validation, std::num::ParseFloatError> {
    if text == "auto" { Ok(Validation::Auto) } else { text.parse().map(Validation::Share) }
}

/// Everything that decides a run's result, besides its data.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each field is documented where it is an option")]
pub struct Settings {
    #[serde(flatten)]
    pub architecture: Architecture,
    pub coordinates: Option<Transform>,
    pub positions: Option<Vec<usize>>,
    pub jitter: f32,
    pub epochs: u16,
    pub batch_size: u16,
    pub optimizer: Optimizer,
    pub learning_rate: f64,
    pub weight_decay: f32,
    pub seed: u64,
    pub workers: usize,
    pub validation: Option<Validation>,
    pub folds: Option<usize>,
    pub test_share: f64,
    pub no_test: bool,
}

impl Options {
    /// These, and for the rest the defaults of their model, or else of `model`.
    pub fn complete(&self, model: Model) -> Result<Settings> {
        let mut settings = fields(Settings::defaults(self.model.unwrap_or(model)))?;
        settings.extend(self.given()?);
        from_value::<Settings>(settings.into())?.checked()
    }

    /// The settings of an earlier run, which these must not contradict.
    pub fn confirm(&self, earlier: &Settings) -> Result<Settings> {
        let (earlier_fields, given) = (fields(earlier)?, self.given()?);
        if let Some((name, value)) =
            given.iter().find(|&(name, value)| earlier_fields[name] != *value)
        {
            bail!(
                "the run started with --{} {}, and cannot go on with {value}",
                name.replace('_', "-"),
                earlier_fields[name]
            );
        }
        earlier.clone().checked()
    }

    fn given(&self) -> Result<Map<String, Value>> {
        // JSON would turn these into null, as if they had not been given.
        let numbers = [
            self.dropout,
            self.learning_rate,
            self.test_share,
            self.jitter.map(f64::from),
            self.weight_decay.map(f64::from),
        ];
        let share = self
            .validation
            .and_then(|part| if let Validation::Share(share) = part { Some(share) } else { None });
        ensure!(
            numbers.into_iter().chain([share]).flatten().all(f64::is_finite),
            "an option's value is not a finite number"
        );
        Ok(fields(self)?.into_iter().filter(|(_, value)| !value.is_null()).collect())
    }
}

fn fields(value: impl Serialize) -> Result<Map<String, Value>> {
    from_value(to_value(value)?).context("settings are a JSON object")
}

impl Settings {
    /// The model that suits `dataset`.
    pub fn model_for(dataset: &Dataset) -> Model {
        if matches!(dataset.items, Items::Images(_)) && dataset.name != DIGITS {
            Model::Mnist
        } else {
            Model::Graph
        }
    }

    fn defaults(model: Model) -> Self {
        let (widths, kernel_size, aggregation, dropout) = match model {
            Model::Graph => (vec![32, 64, 64], 3, Reduction::Mean, 0.2),
            Model::Mnist => (vec![32, 64], 5, Reduction::Sum, 0.5),
        };
        let (epochs, batch_size, learning_rate) =
            if model == Model::Graph { (20, 32, 0.01) } else { (10, 64, 0.002) };
        Self {
            architecture: Architecture {
                model,
                widths,
                kernel_size,
                degree: 1,
                aggregation,
                dropout,
            },
            coordinates: None,
            positions: None,
            jitter: 0.0,
            epochs,
            batch_size,
            optimizer: Optimizer::Adam,
            learning_rate,
            weight_decay: 0.0,
            seed: 0,
            workers: 1,
            validation: None,
            folds: None,
            test_share: 0.2,
            no_test: false,
        }
    }

    fn checked(self) -> Result<Self> {
        let is_share = |share: f64| share > 0.0 && share < 1.0;
        ensure!(
            self.epochs > 0 && self.batch_size > 0,
            "--epochs and --batch-size must be at least 1"
        );
        ensure!(
            self.learning_rate > 0.0 && self.learning_rate <= 1.0,
            "--learning-rate must be over 0 and at most 1"
        );
        ensure!(
            self.jitter >= 0.0 && self.weight_decay >= 0.0,
            "--jitter and --weight-decay cannot be negative"
        );
        ensure!(
            (1..=MOST_WORKERS).contains(&self.workers),
            "--workers must be from 1 to {MOST_WORKERS}"
        );
        ensure!(self.folds.is_none_or(|folds| folds >= 2), "--folds must be at least 2");
        ensure!(is_share(self.test_share), "--test-share must be between 0 and 1");
        ensure!(
            !matches!(self.validation, Some(Validation::Share(share)) if !is_share(share)),
            "--validation must be between 0 and 1"
        );
        Ok(self)
    }
}
