//! Readers of data sets and meshes.
//!
//! Text may have a byte-order mark, any line ends, blank lines, extra spaces, exponents and no final
//! newline. Anything else that is not the format is an [`Error::File`](burn_spline::Error::File) that
//! names the line. Memory is only ever sized by what a file really holds.

mod folder;
mod idx;
mod linqs;
mod mesh;
mod obj;
mod off;
mod ply;
mod split;
mod text;
mod tu;

pub use idx::read_idx;
pub use linqs::{Linqs, UnknownPapers, read_linqs};
pub use mesh::{Mesh, read_mesh};
pub use split::{Part, read_split};
pub use tu::{TuDataset, TuGraph, read_tu};
