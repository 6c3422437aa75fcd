//! What a run keeps on disk, and what `predict` writes.

mod files;
mod model;
mod pictures;
mod predictions;
mod run;

pub use model::{Checkpoint, ModelFolder, load_model};
pub use predictions::write_predictions;
pub use run::{Record, RunFolder};
