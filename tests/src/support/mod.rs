//! What the checks share.

mod alone;
mod compare;
mod files;
mod fixtures;
mod graphs;
mod random;
mod target;
mod trainer;

pub use alone::*;
pub use compare::*;
pub use files::*;
pub use fixtures::*;
pub use graphs::*;
pub use random::*;
pub use target::*;
pub use trainer::*;
