//! The `node-classification` command.

use std::io::Write;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;

use burn_spline_graph::read::{UnknownPapers, read_linqs};
use clap::Parser;
use graph_classification::device::DeviceName;
use graph_classification::report::mean_and_deviation;
use node_classification::{Experiment, Recipe};
use serde_json::json;

/// Classifies the papers of a citation network, by SplineCNN's recipe for Cora.
#[derive(Parser)]
struct Cli {
    /// A folder with the LINQS files NAME.content and NAME.cites.
    folder: PathBuf,
    /// How many networks to train, with the seeds 0, 1, and so on.
    #[arg(long, default_value = "1")]
    runs: NonZeroU16,
    #[command(flatten)]
    recipe: Recipe,
    /// Leaves out citations of papers that are not listed, as CiteSeer has.
    #[arg(long)]
    skip_unknown: bool,
    /// Where to compute.
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
    /// Prints the result as one JSON object.
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    graph_classification::cli::finish(run(Cli::parse()))
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let unknown = if cli.skip_unknown { UnknownPapers::Skip } else { UnknownPapers::Refuse };
    let papers = read_linqs(&cli.folder, unknown)?;
    let (nodes, links, classes) = (papers.ids.len(), papers.edges.len(), papers.classes.len());
    let experiment = Experiment::new(papers, cli.recipe, &cli.device.open()?)?;
    writeln!(std::io::stderr(), "found {nodes} papers, {links} links, {classes} classes")?;
    let mut runs = Vec::new();
    for seed in 0..cli.runs.get() {
        let accuracy = experiment.run(seed.into())?;
        writeln!(
            std::io::stderr(),
            "run {}/{}: test accuracy {:.2}%",
            seed + 1,
            cli.runs,
            100.0 * accuracy
        )?;
        runs.push(accuracy);
    }
    let (mean, deviation) = mean_and_deviation(&runs);
    let text = match cli.json {
        true => json!({"test_accuracy": mean, "deviation": deviation, "runs": runs}).to_string(),
        false => format!("test accuracy {:.2}% ± {:.2}", 100.0 * mean, 100.0 * deviation),
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
