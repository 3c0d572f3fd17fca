//! Forecasts storage load: traces and tables become series, and series become backtests and forecasts.
//!
//! The numerical work is in the `forecaster-models` crate.

mod capacity;
mod chunks;
mod commands;
mod evaluation;
mod example;
pub mod input;
mod live;
mod mixes;
mod model_file;
mod options;
mod outlook;
mod peaks;
mod progress;
mod read_write;
mod report;
pub mod selection;
pub mod series;
mod share;
pub mod time;
pub mod trace;
mod wall;
mod wall_options;

pub use commands::{Cli, run};
