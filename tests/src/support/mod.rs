//! What the checks share.

mod compare;
mod fixtures;
mod random;
mod target;

pub use compare::*;
pub use fixtures::*;
pub use random::*;
pub use target::*;
