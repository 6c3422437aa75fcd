//! LSTM and GRU. All that they share is a [`Stack`](stack::Stack) of layers, and each layer is one
//! operation and one node of the autodiff graph.

mod autodiff;
mod check;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
mod modules;
pub(crate) mod ops;
pub(crate) mod plain;
mod stack;
mod weights;

pub use modules::{Gru, GruConfig, Lstm, LstmConfig};
pub use weights::RecurrentWeights;
