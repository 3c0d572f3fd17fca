//! The command line.

mod evaluate;
mod paper;
mod predict;
mod series;
mod train;
mod tune;
mod watch;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Parser, Subcommand};
use itertools::Itertools;
use ssdwall_output::{Folder, Results};

use crate::example;
use crate::input::InputOptions;
use crate::series::Series;

/// Where results go unless `--out` says otherwise.
const DEFAULT_OUT: &str = "forecast";

/// Forecasts storage load, and the chance that it will reach a drive's wall.
///
/// An input is a block trace, a CSV or Parquet table, or an iostat log; plain, gzip, bzip2 or zstd.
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
        Some(Command::Series(args)) => series::run(&args),
        Some(Command::Evaluate(args)) => evaluate::run(&args),
        Some(Command::Train(args)) => train::run(&args),
        Some(Command::Predict(args)) => predict::run(&args),
        Some(Command::Watch(args)) => watch::run(&args),
        Some(Command::Tune(args)) => tune::run(&args),
        Some(Command::Paper(args)) => paper::run(&args),
    }
}

/// The series in `paths`, or the synthetic example if there are no paths.
fn read_or_example(paths: &[PathBuf], input: &InputOptions, seed: u64) -> Result<Vec<Series>> {
    if !paths.is_empty() {
        return input.read_all(paths);
    }
    eprintln!("no input was given, so this is a synthetic example trace");
    Ok(vec![example::series(seed, input.interval, &input.trace)?])
}

/// Claims `files` in `out`, before any work.
fn claim(out: &Path, files: &[&str], inputs: &[PathBuf]) -> Result<Folder> {
    Folder::claim(out, Results::Forecast, files, inputs)
}

fn only(all: Vec<Series>) -> Result<Series> {
    all.into_iter().exactly_one().map_err(|all| {
        let names = all.map(|series| series.name).join(", ");
        anyhow!("this command takes one series; choose it with --series or --value-column, from: {names:.300}")
    })
}

/// Keeps what worked, so that one short series does not cost the results of the others.
/// Also returns the failure to end with, once those results are written.
fn keep_successes<T>(outcomes: Vec<Result<T>>) -> Result<(Vec<T>, Result<()>)> {
    let (kept, mut errors): (Vec<T>, Vec<_>) = outcomes.into_iter().partition_result();
    if kept.is_empty() && errors.len() == 1 {
        return Err(errors.remove(0));
    }
    errors
        .iter()
        .for_each(|error| eprintln!("error: {error:#}"));
    let failure = anyhow!(
        "{} of {} series were left out",
        errors.len(),
        errors.len() + kept.len()
    );
    match (kept.is_empty(), errors.is_empty()) {
        (true, _) => Err(failure),
        (false, true) => Ok((kept, Ok(()))),
        (false, false) => Ok((kept, Err(failure))),
    }
}
