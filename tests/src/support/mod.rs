//! What the checks share.

mod alone;
mod compare;
mod fixtures;
mod random;
mod target;

pub use alone::*;
pub use compare::*;
pub use fixtures::*;
pub use random::*;
pub use target::*;
