//! Trains a SplineConv network to classify graphs.

pub mod cli;
pub mod data;
pub mod device;
pub mod model;
mod progress;
pub mod train;
