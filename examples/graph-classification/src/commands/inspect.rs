use std::path::PathBuf;

use anyhow::Result;

use crate::data::Dataset;

#[derive(clap::Args)]
pub struct Inspect {
    /// `digits`, a TUDataset folder or an MNIST-style folder.
    dataset: PathBuf,
    /// Prints one JSON object.
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        super::print(&Dataset::open(&self.dataset)?.summary(), self.json)
    }
}
