//! Trains SplineConv networks to classify graphs and images, and applies them.

pub mod cli;
mod commands;
pub mod data;
pub mod device;
pub mod encoding;
pub mod feeder;
pub mod model;
mod output;
mod progress;
pub mod report;
mod scores;
pub mod settings;
pub mod train;
