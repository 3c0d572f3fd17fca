//! `tune`: the search for a network's hidden size.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use forecaster_models::{Kind, Trial, tune};

use super::steps;
use crate::input::InputOptions;
use crate::options::{ModelOptions, Part, count, one_of};
use crate::report;

const TUNING_FILE: &str = "tuning.csv";

/// Searches for the best hidden size of a network: coarsely, then finely
///
/// Sizes are compared on the validation part. The test part is not read, so that `evaluate` stays fair.
/// Writes tuning.csv, and report.html with the error against the size.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ssd-forecaster tune load.csv --max-hidden 320 --out forecast")]
pub(super) struct Args {
    /// A trace, table or iostat log with one series; - is standard input [default: a synthetic trace]
    #[arg(value_name = "INPUT")]
    path: Option<PathBuf>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = steps::DEFAULT_OUT)]
    out: PathBuf,
    /// The kind of network
    #[arg(long = "model", alias = "models", value_name = "MODEL", default_value = "lstm",
        value_parser = one_of(&[Kind::Lstm, Kind::Rnn]))]
    kind: Kind,
    /// The smallest size
    #[arg(long, value_name = "UNITS", value_parser = count(1..=1_024), default_value_t = 8)]
    min_hidden: usize,
    /// The largest size
    #[arg(long, value_name = "UNITS", value_parser = count(1..=1_024), default_value_t = 128)]
    max_hidden: usize,
    /// The part on which sizes are compared: a share or a count [default: 10%]
    #[arg(long, value_name = "SIZE")]
    validation: Option<Part>,
    /// The part that is held back: a share or a count
    #[arg(long, value_name = "SIZE", default_value = "10%")]
    test: Part,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let files = [&report::PAGE_FILES[..], &[TUNING_FILE]].concat();
    let out = steps::claim(&args.out, &files, args.path.as_slice())?;
    ensure!(
        args.min_hidden <= args.max_hidden,
        "--min-hidden is above --max-hidden"
    );
    let series = steps::only(steps::read_or_example(
        args.path.as_slice(),
        &args.input,
        args.model.seed,
    )?)?;
    let points = series.values.len();
    let known = &series.values[..points - args.test.of(points)];
    let validation = known
        .len()
        .saturating_sub(Part::validation(args.validation, points, 1));
    let settings = args.model.settings(&series.grid);
    let progress =
        |trial: &Trial| eprintln!("hidden {}: MAE {}", trial.hidden, report::amount(trial.mae));
    let trials = tune(
        args.kind,
        known,
        validation,
        args.min_hidden..=args.max_hidden,
        &settings,
        progress,
    )
    .context(series.name.clone())?;

    out.write_table::<Trial>(TUNING_FILE, &trials)?;
    report::publish_trials(&series, args.kind, &trials, &out)
}
