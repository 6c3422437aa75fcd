//! Times `burn-spline` through its public API, and prints one JSON line for each measurement.
//! `benches/compare.py` runs it beside the peers.

#[cfg(feature = "gpu")]
mod audit;
#[cfg(feature = "gpu")]
mod emit;
mod epoch;
mod graph_ops;
mod graphs;
mod helpers;
mod measure;
mod recurrent;
mod sizes;
mod spline;
mod stored;
mod workloads;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use burn_spline_cpu::Isa;
use clap::{Args, Parser, Subcommand};
use graph_classification::device::DeviceName;
use serde::de::DeserializeOwned;

use crate::measure::{Float, Reporter};
use crate::workloads::{Inputs, Workload};

/// Times burn-spline through its public API.
#[derive(Parser)]
enum Command {
    /// Writes the inputs of the spline workloads, for the peers to read.
    Export {
        /// The folder to write to.
        folder: PathBuf,
        #[command(flatten)]
        choice: Choice,
    },
    #[command(flatten)]
    Suite(Suite),
    /// Runs the trainer's `train` with these arguments.
    Train {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Runs the checks on one device; further arguments are those of `cargo test`.
    #[cfg(feature = "gpu")]
    Check {
        #[arg(long, value_enum)]
        device: DeviceName,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Writes every GPU kernel, as the workloads specialise it, as CUDA source for `nvrtc.py`.
    #[cfg(feature = "gpu")]
    EmitCuda {
        /// The folder to write to.
        folder: PathBuf,
        /// Any GPU device; it only lends memory.
        #[arg(long, value_enum)]
        device: DeviceName,
    },
}

#[derive(Subcommand)]
enum Suite {
    /// Times SplineConv: forward, with gradients, and with gradients on a graph not seen before.
    Spline(Run),
    /// Times a training step of SplineConv whose coordinates are learned too.
    Learned(Run),
    /// Times `spline_basis` and `spline_weighting`, unfused.
    Unfused(Run),
    /// Measures the heap that a first training step needs; give it one workload for each process.
    Memory(Run),
    /// Measures the heap that is left after many training steps, each on a new graph.
    Endurance(Run),
    /// Counts a GPU's launches and working memory, and checks any answers, without timing.
    #[cfg(feature = "gpu")]
    Audit(Run),
    /// Times LSTM and GRU: forward, and with gradients.
    Recurrent(Run),
    /// Measures how their time and heap grow with the length, and with padding.
    RecurrentGrowth(Run),
    /// Counts their launches on a GPU.
    #[cfg(feature = "gpu")]
    RecurrentAudit(Run),
    /// Times `topk` on random, ascending, descending and constant rows.
    Topk(Run),
    /// Times `transpose`.
    Transpose(Run),
    /// Times `split` with its backward pass.
    Split(Run),
    /// Times neighbour search, clustering, pooling and batching.
    Graph(Run),
    /// Times reading the TUDataset folders that are given as `--only`.
    Tu(Run),
    /// Times the trainer's steps on the data sets given as `--only`, with and without preparation.
    Preparation(Run),
}

#[derive(Args)]
struct Choice {
    /// Workloads by name; by default the standard ones.
    #[arg(long, num_args = 1..)]
    only: Vec<String>,
    /// Takes the workloads that nothing was tuned to instead.
    #[arg(long)]
    untuned: bool,
}

#[derive(Args)]
struct Run {
    #[command(flatten)]
    choice: Choice,
    /// Reads the inputs from this folder, and checks the results against any answers there.
    #[arg(long)]
    inputs: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
    /// Keeps the CPU kernels to one instruction set, such as `avx2`.
    #[arg(long)]
    isa: Option<String>,
    /// The type of a spline layer and its features.
    #[arg(long, value_enum, default_value_t)]
    float: Float,
    /// Also times Burn's own version, where it has one.
    #[arg(long)]
    stock: bool,
}

fn main() -> Result<ExitCode> {
    #[cfg(feature = "gpu")]
    if let Some(code) = burn_spline_tests::act_as_trainer_if_asked() {
        return Ok(code);
    }
    let after = |first: &[&str], rest: Vec<OsString>| {
        first.iter().map(OsString::from).chain(rest).collect::<Vec<_>>()
    };
    match Command::parse() {
        Command::Export { folder, choice } => {
            std::fs::create_dir_all(&folder)?;
            for workload in choice.workloads()? {
                stored::write(&folder, workload.name, &workload.generate()?)?;
            }
        }
        Command::Suite(Suite::Spline(run)) => run.each(spline::time_layer)?,
        Command::Suite(Suite::Learned(run)) => run.each(spline::time_learned)?,
        Command::Suite(Suite::Unfused(run)) => run.each(spline::time_unfused)?,
        Command::Suite(Suite::Memory(run)) => run.each(spline::measure_heap)?,
        Command::Suite(Suite::Endurance(run)) => run.each(spline::measure_endurance)?,
        Command::Suite(Suite::Recurrent(run)) => {
            run.each_size("recurrent", recurrent::time_layers)?
        }
        Command::Suite(Suite::RecurrentGrowth(run)) => {
            run.each_size("recurrent", recurrent::measure_growth)?
        }
        #[cfg(feature = "gpu")]
        Command::Suite(Suite::RecurrentAudit(run)) => {
            run.each_size("recurrent", audit::audit_recurrent)?
        }
        Command::Suite(Suite::Topk(run)) => run.each_size("topk", helpers::time_topk)?,
        Command::Suite(Suite::Transpose(run)) => {
            run.each_size("transpose", helpers::time_transpose)?
        }
        Command::Suite(Suite::Split(run)) => run.each_size("split", helpers::time_split)?,
        Command::Suite(Suite::Graph(run)) => run.each_size("graph", graph_ops::time_all)?,
        Command::Suite(Suite::Tu(run)) => run.each_folder(graph_ops::time_reading)?,
        Command::Suite(Suite::Preparation(run)) => run.each_folder(epoch::time_preparation)?,
        Command::Train { arguments } => {
            return Ok(graph_classification::cli::main(after(&["trainer", "train"], arguments)));
        }
        #[cfg(feature = "gpu")]
        Command::Suite(Suite::Audit(run)) => run.each(audit::audit_layer)?,
        #[cfg(feature = "gpu")]
        Command::Check { device, arguments } => {
            device.open()?;
            return Ok(burn_spline_tests::main(after(&["check"], arguments), Some(device)));
        }
        #[cfg(feature = "gpu")]
        Command::EmitCuda { folder, device } => emit::write_sources(&folder, &device.open()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Choice {
    fn workloads(&self) -> Result<Vec<&'static Workload>> {
        if self.only.is_empty() {
            return Ok(if self.untuned { workloads::UNTUNED } else { workloads::STANDARD }
                .iter()
                .collect());
        }
        let all = || workloads::STANDARD.iter().chain(workloads::UNTUNED).chain(workloads::EXTREME);
        let find = |name: &String| {
            all()
                .find(|workload| workload.name == name)
                .with_context(|| format!("no workload is called {name}"))
        };
        self.only.iter().map(find).collect()
    }
}

impl Run {
    fn each(&self, suite: fn(&Inputs, &Reporter) -> Result<()>) -> Result<()> {
        self.choice.workloads()?.into_iter().try_for_each(|workload| {
            let inputs = match &self.inputs {
                Some(folder) => stored::read(folder, workload.name)?,
                None => workload.generate()?,
            };
            self.measure(workload.name.into(), |reporter| suite(&inputs, reporter))
        })
    }

    fn each_size<T: DeserializeOwned>(
        &self,
        table: &str,
        suite: fn(T, &Reporter) -> Result<()>,
    ) -> Result<()> {
        let mut workloads = sizes::chosen(table, &self.choice)?.into_iter();
        workloads
            .try_for_each(|(name, sizes)| self.measure(name, |reporter| suite(sizes, reporter)))
    }

    fn each_folder(&self, suite: fn(&Reporter) -> Result<()>) -> Result<()> {
        self.choice.only.iter().try_for_each(|folder| self.measure(folder.clone(), suite))
    }

    fn measure(&self, workload: String, work: impl FnOnce(&Reporter) -> Result<()>) -> Result<()> {
        let isa = Isa::available()
            .into_iter()
            .find(|(name, _)| self.isa.as_ref().is_none_or(|wanted| wanted == name));
        let (_, isa) = isa.context("this processor lacks that instruction set")?;
        let reporter = Reporter {
            workload,
            name: self.device.name(),
            with_stock: self.stock,
            dtype: self.float.into(),
            device: self.device.open()?,
        };
        isa.run(|| work(&reporter))
    }
}
