//! The command line.

mod capacity;
mod evaluate;
mod paper;
mod predict;
mod series;
mod steps;
mod train;
mod tune;
mod watch;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Forecasts storage load, and the chance that it will reach a drive's wall.
///
/// An input is a block trace, a CSV or Parquet table, or a history from iostat, sar or Prometheus
/// (also its URL); plain, gzip, bzip2 or zstd.
/// Without a command, every model is evaluated on a synthetic trace.
#[derive(Parser)]
#[command(
    name = "ssd-forecaster",
    version,
    after_help = "Example:\n  ssd-forecaster evaluate load.csv --out forecast"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Capacity(capacity::Args),
    Series(series::Args),
    Evaluate(evaluate::Args),
    Train(train::Args),
    Predict(predict::Args),
    Watch(watch::Args),
    Tune(tune::Args),
    Paper(paper::Args),
}

/// Runs a command.
pub fn run(cli: Cli) -> Result<()> {
    match cli.command {
        None => run(Cli::parse_from(["ssd-forecaster", "evaluate"])),
        Some(Command::Capacity(args)) => capacity::run(&args),
        Some(Command::Series(args)) => series::run(&args),
        Some(Command::Evaluate(args)) => evaluate::run(&args),
        Some(Command::Train(args)) => train::run(&args),
        Some(Command::Predict(args)) => predict::run(&args),
        Some(Command::Watch(args)) => watch::run(&args),
        Some(Command::Tune(args)) => tune::run(&args),
        Some(Command::Paper(args)) => paper::run(&args),
    }
    .map_err(steps::with_remedy)
}
