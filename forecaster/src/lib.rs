//! Forecasts storage load: traces and tables become series, and series become backtests and forecasts.
//!
//! The numerical work is in the `forecaster-models` crate.

mod capacity;
mod chunks;
mod commands;
pub mod evaluation;
pub mod example;
pub mod input;
mod live;
pub mod model_file;
pub mod options;
pub mod outlook;
mod peaks;
mod progress;
mod read_write;
mod report;
pub mod selection;
pub mod series;
mod share;
pub mod time;
pub mod trace;
pub mod wall;

pub use commands::{Cli, run};
