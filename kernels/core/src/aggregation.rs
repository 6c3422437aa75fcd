use serde::{Deserialize, Serialize};

/// How the messages that reach a node are combined. A node that none reach gets 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Aggregation {
    /// Their mean.
    #[default]
    Mean,
    /// Their sum.
    Sum,
    /// The largest in each channel. The first of equal edges takes the gradient.
    Max,
}
