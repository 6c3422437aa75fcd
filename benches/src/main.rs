//! Times `burn-spline` through its public API, and prints one JSON line for each measurement.
//! `benches/compare.py` runs it beside the peers.

mod graphs;
mod measure;
mod spline;
mod stored;
mod workloads;

use std::path::PathBuf;

use anyhow::{Context, Result};
use burn_spline_cpu::Isa;
use clap::{Args, Parser, Subcommand};
use graph_classification::device::DeviceName;

use crate::measure::Reporter;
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
}

#[derive(Subcommand)]
enum Suite {
    /// Times SplineConv: forward, with gradients, and with gradients on a graph not seen before.
    Spline(Run),
    /// Times `spline_basis` and `spline_weighting`, unfused.
    Unfused(Run),
    /// Measures the heap that a first training step needs; give it one workload for each process.
    Memory(Run),
}

#[derive(Args)]
struct Choice {
    /// Workloads by name; by default the ten standard ones.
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
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Export { folder, choice } => {
            std::fs::create_dir_all(&folder)?;
            choice.workloads()?.into_iter().try_for_each(|workload| {
                stored::write(&folder, workload.name, &workload.generate()?)
            })
        }
        Command::Suite(Suite::Spline(run)) => run.each(spline::time_layer),
        Command::Suite(Suite::Unfused(run)) => run.each(spline::time_unfused),
        Command::Suite(Suite::Memory(run)) => run.each(spline::measure_heap),
    }
}

impl Choice {
    fn workloads(&self) -> Result<Vec<&'static Workload>> {
        if self.only.is_empty() {
            return Ok(if self.untuned { workloads::UNTUNED } else { workloads::STANDARD }
                .iter()
                .collect());
        }
        let all = || workloads::STANDARD.iter().chain(workloads::UNTUNED);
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
        let isa = Isa::available()
            .into_iter()
            .find(|(name, _)| self.isa.as_ref().is_none_or(|wanted| wanted == name));
        let (_, isa) = isa.context("this processor lacks that instruction set")?;
        let device = self.device.open()?;
        for workload in self.choice.workloads()? {
            let inputs = match &self.inputs {
                Some(folder) => stored::read(folder, workload.name)?,
                None => workload.generate()?,
            };
            isa.run(|| {
                suite(
                    &inputs,
                    &Reporter {
                        workload: workload.name,
                        name: self.device,
                        device: device.clone(),
                    },
                )
            })?;
        }
        Ok(())
    }
}
