//! `evaluate`: backtests, their tables and the report.

use std::path::PathBuf;

use anyhow::{Context, Result};
use forecaster_models::{Fitted, Fold, Kind};

use super::steps;
use crate::evaluation::Evaluation;
use crate::input::InputOptions;
use crate::options::{Length, ModelOptions, Part, count, one_of};
use crate::outlook::Outlook;
use crate::series::Series;
use crate::wall::SweptDrive;
use crate::wall_options::WallOptions;
use crate::{progress, read_write, report};

/// Forecasts the end of each series from its past, and compares the models
///
/// Writes metrics.csv, forecasts.csv and report.html. Without an input, every model runs on a synthetic trace.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ssd-forecaster evaluate load.csv --models auto,lstm,arima --horizon 1h --out forecast"
)]
pub(super) struct Args {
    /// Traces, tables or iostat logs; - is standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = steps::DEFAULT_OUT)]
    out: PathBuf,
    /// The models to compare; naive (the last value) and seasonal (the value one cycle ago) are always added [default:
    /// auto]
    #[arg(
        long,
        alias = "model",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = one_of(&Kind::ALL),
        ignore_case = true
    )]
    models: Vec<Kind>,
    /// The part before the test part: a share or a count [default: 10%, or twice the horizon]
    #[arg(long, value_name = "SIZE")]
    validation: Option<Part>,
    /// The part that is scored: a share or a count [default: 10%, or 50% with --folds]
    #[arg(long, value_name = "SIZE")]
    test: Option<Part>,
    /// How far ahead each forecast is made: points, or a time such as 1h
    #[arg(long, default_value = "1")]
    horizon: Length,
    /// Divides the test part into this many folds, and fits the models again for each
    #[arg(long, value_parser = count(1..=100), default_value_t = 1)]
    folds: usize,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    wall: WallOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let out = steps::claim(&args.out, &report::EVALUATION_FILES, &args.inputs)?;
    let drive = args.wall.read()?;
    let mut all =
        steps::read_or_example(&args.inputs, &args.wall.input(&args.input), args.model.seed)?;
    if drive.is_some() {
        all = read_write::joined(all);
    }
    let kinds = match args.models.as_slice() {
        [] if args.inputs.is_empty() => &Kind::ALL[..],
        [] => &[Kind::Auto],
        kinds => kinds,
    };
    let outcomes = progress::map("evaluating", all, |series| {
        let name = series.name.clone();
        evaluate(series, kinds, drive.as_ref(), args).context(name)
    });
    let (evaluations, ending) = steps::keep_successes(outcomes)?;
    report::publish(&evaluations, &out)?;
    ending
}

fn evaluate(
    series: Series,
    kinds: &[Kind],
    drive: Option<&SweptDrive>,
    args: &Args,
) -> Result<Evaluation> {
    let (points, horizon) = (series.values.len(), args.horizon.horizon(&series.grid)?);
    let settings = args.model.settings(&series.grid);
    let validation = |points| Part::validation(args.validation, points, horizon);
    let test = args
        .test
        .unwrap_or(Part::Percent(if args.folds > 1 { 50.0 } else { 10.0 }));
    let folds = Fold::split(points, test.of(points), args.folds, horizon, validation)?;
    let look_ahead = |drive: &SweptDrive| {
        // A flag that is missing should not be found only after the training.
        drive.limit(&series)?;
        let kind = kinds.iter().copied().max().unwrap_or(Kind::Auto);
        let fitted = Fitted::new(
            kind,
            &series.values,
            points.saturating_sub(validation(points)),
            horizon,
            &settings,
        )?;
        Outlook::new(kind, fitted, &series, horizon, Some(drive), &settings)
    };
    let outlook = drive.map(look_ahead).transpose()?;
    Ok(Evaluation {
        outlook,
        ..Evaluation::run(series, folds, horizon, kinds, &settings)?
    })
}
