//! `train`: saves a model of each series.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use forecaster_models::{Fitted, Kind};
use rayon::prelude::*;
use ssdwall_dataset::MODEL_FILE;
use ssdwall_input::MAX_TEXT_BYTES;

use super::steps;
use crate::input::InputOptions;
use crate::model_file::{self, Trained};
use crate::options::{Length, ModelOptions, Part, one_of};
use crate::selection::{Directions, Selection};
use crate::series::Series;
use crate::{read_write, time};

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
    /// The part on which errors are measured: a share or a count [default: 10%, or twice the horizon]
    #[arg(long, value_name = "SIZE")]
    validation: Option<Part>,
    /// The furthest that it will be asked to forecast: points, or a time [default: half the validation part, up to 288]
    #[arg(long)]
    horizon: Option<Length>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let out = steps::claim(&args.out, &[MODEL_FILE], &args.inputs)?;
    let mut all = steps::read_or_example(&args.inputs, &args.input, args.model.seed)?;
    // `predict --walls` needs a model of the sum, and must not take a part for the whole load.
    for (sum, parts) in read_write::sums(&all) {
        for (part, direction) in parts.into_iter().zip([Directions::Read, Directions::Write]) {
            all[part].selection = Some(Selection {
                unit: None,
                direction,
            });
        }
        all.push(sum);
    }
    let bytes: u64 = all.iter().map(|series| most_bytes(series, args)).sum();
    ensure!(
        bytes <= MAX_TEXT_BYTES,
        "the model of these {} series could pass the limit of 2 GiB; train them in groups, with --series",
        all.len()
    );
    let outcomes = all
        .par_iter()
        .with_max_len(1)
        .map(|series| train(series, args).context(series.name.clone()));
    let (forecasters, ending) = steps::keep_successes(outcomes.collect())?;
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

/// A generous guess at a series' part of the model's file.
fn most_bytes(series: &Series, args: &Args) -> u64 {
    let points = series.values.len();
    let horizon = args.horizon.map_or(DEFAULT_HORIZON.min(points), |horizon| {
        horizon.points(&series.grid).min(points)
    });
    let misses = (points * horizon).min(Fitted::most_misses(horizon));
    let learned = match args.kind {
        Kind::Auto => 3_000_000,
        Kind::Svr => 1_500 * points.min(8_000),
        _ => 20 * points.min(20_000),
    };
    (25 * misses + learned) as u64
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
