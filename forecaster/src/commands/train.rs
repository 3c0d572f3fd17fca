//! `train`: saves a model of each series.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use forecaster_models::Kind;
use ssdwall_dataset::MODEL_FILE;
use ssdwall_input::MAX_TEXT_BYTES;

use super::steps;
use crate::input::InputOptions;
use crate::model_file::{self, Trained};
use crate::options::{Length, ModelOptions, Part, one_of};
use crate::selection::Directions;
use crate::series::Series;
use crate::{progress, read_write, time};

/// A day of five-minute points.
const DEFAULT_HORIZON: usize = 288;

/// Trains a model on all of each series, and saves it as model.json
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ssd-forecaster train load.csv --out forecast")]
pub(super) struct Args {
    /// Traces, tables or iostat logs; - is standard input [default: a synthetic trace]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder for model.json
    #[arg(long, value_name = "DIR", default_value = steps::DEFAULT_OUT)]
    out: PathBuf,
    /// The kind of model
    #[arg(long = "model", alias = "models", value_name = "MODEL", value_parser = one_of(&Kind::ALL), ignore_case = true, default_value_t = Kind::Auto)]
    kind: Kind,
    /// The part on which errors are measured, for all but auto: a share or a count [default: 10%, or twice the horizon]
    #[arg(long, value_name = "SIZE")]
    validation: Option<Part>,
    /// How far it forecasts; only auto can be asked for more later: points, or a time [default: 5% of the series, up to
    /// 288 points]
    #[arg(long)]
    horizon: Option<Length>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let out = steps::claim(&args.out, &[MODEL_FILE], &args.inputs)?;
    let mut input = args.input.clone();
    input.trace.keeps_readings = !input.profile.sets_mix();
    let mut all = steps::read_or_example(&args.inputs, &input, args.model.seed)?;
    // `predict --walls` needs a model of the sum, and must not take a part for the whole load.
    for (sum, parts) in read_write::sums(&all) {
        for (part, direction) in parts.into_iter().zip([Directions::Read, Directions::Write]) {
            all[part].selection = Some(direction.into());
        }
        all.push(sum);
    }
    ensure!(
        all.len() <= most_series(args.kind),
        "the model of these {} series could pass the limit of 2 GiB; train them in groups, with --series",
        all.len()
    );
    let outcomes = progress::map("training", all, |series| {
        train(&series, args).context(series.name)
    });
    let (forecasters, ending) = steps::keep_successes(outcomes)?;
    for trained in &forecasters {
        let reach = time::span(trained.grid.interval.saturating_mul(trained.horizon as i64));
        println!(
            "{}: {} ({}), for up to {} points ({reach}) ahead",
            trained.series,
            trained.kind,
            trained.fitted.model.summary(),
            trained.horizon
        );
    }
    model_file::write(&out, &forecasters)?;
    eprintln!("Model: {}", out.path(MODEL_FILE).display());
    ending
}

/// How many series a model's file surely has room for, going by the largest model of each kind: `auto` keeps
/// its history, and `svr` a window for each support vector.
fn most_series(kind: Kind) -> usize {
    let most_bytes = match kind {
        Kind::Auto => 300_000,
        Kind::Svr => 14_000_000,
        _ => 2_000_000,
    };
    (MAX_TEXT_BYTES / most_bytes) as usize
}

fn train(series: &Series, args: &Args) -> Result<Trained> {
    let asked = args
        .horizon
        .map(|horizon| horizon.horizon(&series.grid))
        .transpose()?;
    let validation = Part::validation(args.validation, series.values.len(), asked.unwrap_or(1));
    let horizon = asked.unwrap_or((validation / 2).clamp(1, DEFAULT_HORIZON));
    Trained::new(
        series,
        args.kind,
        validation,
        horizon,
        args.model.settings(&series.grid),
    )
}
