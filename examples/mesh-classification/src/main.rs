//! The `mesh-classification` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use burn::tensor::Device;
use burn_spline_graph::read::read_mesh;
use clap::Parser;
use mesh_classification::{CLASSES, Net};

/// Tells spheres, tori and tubes apart, with a network that was trained in PyG.
#[derive(Parser)]
struct Cli {
    /// An OBJ, OFF or PLY file. For the default, PyG's output is in `data/torus.json`.
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/data/torus.obj"))]
    mesh: PathBuf,
    /// The weights that `train.py` saved.
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/data/net.pt"))]
    weights: PathBuf,
}

fn main() -> ExitCode {
    let result = run(Cli::parse()).inspect_err(|error| eprintln!("error: {error}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let (mesh, device) = (read_mesh(cli.mesh)?, Device::default());
    writeln!(std::io::stdout(), "{} vertices, {} faces", mesh.positions.len(), mesh.faces.len())?;
    let output = Net::load(&cli.weights, &device)?.forward(mesh, &device)?;
    for (class, value) in CLASSES.iter().zip(output.into_data().iter::<f32>()) {
        writeln!(std::io::stdout(), "{class}: log-probability {value:.5}")?;
    }
    Ok(())
}
