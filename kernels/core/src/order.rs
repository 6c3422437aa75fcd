//! What a top-k selection looks for.

/// How the bits of a number are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Any NaN is above infinity, and the two zeros are equal.
    Float,
    /// Two's complement.
    Signed,
    /// No sign.
    Unsigned,
}

/// The first `k` of each row. Among equals the lower index comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection {
    /// How many to take: from 1 to the length of a row.
    pub k: usize,
    /// Whether the largest come first, rather than the smallest.
    pub largest: bool,
    /// Whether those taken must be in order.
    pub sorted: bool,
}
