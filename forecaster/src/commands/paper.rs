//! `paper`: the experiment of Ruan, Bai, Li, He and Xiao (2021), beside its published figures.

use std::path::PathBuf;

use anyhow::{Context, Result};
use forecaster_models::{Fold, Kind, Loss, Scaling, Settings, Training, stats};
use ssdwall_report::TextTable;

use super::steps;
use crate::evaluation::Evaluation;
use crate::input::InputOptions;
use crate::progress;
use crate::report::{self, amount};

const POINTS: usize = 3_151;
const VALIDATION: usize = 312;
const TEST: usize = 351;
/// Each model's RMSE, MAE and MAPE.
const ERRORS: [(Kind, [f64; 3]); 4] = [
    (Kind::Arima, [307_629.58, 250_214.06, 0.1846]),
    (Kind::Svr, [304_278.19, 248_345.99, 0.1840]),
    (Kind::Rnn, [314_267.07, 258_297.24, 0.1837]),
    (Kind::Lstm, [304_894.71, 250_915.78, 0.1800]),
];

/// Runs the CrystalLP paper's experiment, and prints its figures beside the published ones
///
/// The recipe: bytes per second of ASU 0, windows scaled by their first value, squared loss, 256 hidden units,
/// and ARIMA fitted again at each step. A shorter trace is split in the paper's proportions.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ssd-forecaster paper WebSearch1.spc.bz2 --out forecast")]
pub(super) struct Args {
    /// WebSearch1.spc.bz2, from the UMass Trace Repository
    trace: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = steps::DEFAULT_OUT)]
    out: PathBuf,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let out = steps::claim(
        &args.out,
        &report::EVALUATION_FILES,
        std::slice::from_ref(&args.trace),
    )?;
    let mut input = InputOptions::default();
    input.trace.selection.unit = Some("0".parse()?);
    let series = steps::only(input.read_all(std::slice::from_ref(&args.trace))?)?;
    let (name, points) = (series.name.clone(), series.values.len());
    let defaults = Settings::default();
    let training = Training {
        loss: Loss::Squared,
        ..defaults.training
    };
    let settings = Settings {
        seed: args.seed,
        window: 30,
        scaling: Scaling::Window,
        hidden: 256,
        refit: true,
        training,
        ..defaults
    };
    let folds = Fold::split(points, points * TEST / POINTS, 1, 1, |points| {
        points * VALIDATION / POINTS
    })
    .context(name.clone())?;
    let evaluation = progress::during(
        || "evaluating".into(),
        || Evaluation::run(series, folds, 1, &ERRORS.map(|(kind, _)| kind), &settings),
    )
    .context(name)?;

    report::write_files(std::slice::from_ref(&evaluation), &out)?;
    println!(
        "{}\n{}\n{}",
        statistics(&evaluation),
        errors(&evaluation),
        evaluation.verdict()
    );
    if points != POINTS {
        println!(
            "This series has {points} points and the paper's {POINTS}, so the two columns cannot be compared."
        );
    }
    Ok(())
}

fn statistics(evaluation: &Evaluation) -> TextTable {
    let (values, fold) = (&evaluation.series.values, &evaluation.folds[0]);
    let figures = [
        ("points", values.len() as f64, POINTS as f64),
        (
            "training",
            fold.validation.start as f64,
            (POINTS - VALIDATION - TEST) as f64,
        ),
        (
            "validation",
            fold.validation.len() as f64,
            VALIDATION as f64,
        ),
        ("test", fold.test.len() as f64, TEST as f64),
        ("mean", stats::mean(stats::observed(values)), 1_711_868.02),
        ("standard deviation", stats::deviation(values), 415_512.83),
        (
            "minimum",
            stats::observed(values).fold(f64::MAX, f64::min),
            262_144.0,
        ),
        (
            "maximum",
            stats::observed(values).fold(0.0, f64::max),
            2_932_736.0,
        ),
    ];
    let exact = |value: f64| ((100.0 * value).round() / 100.0).to_string();
    TextTable::new(
        ["series", "here", "published"],
        figures.map(|(name, here, published)| vec![name.into(), exact(here), exact(published)]),
    )
}

fn errors(evaluation: &Evaluation) -> TextTable {
    let rows = evaluation.results.iter().map(|result| {
        let published = ERRORS
            .iter()
            .find(|(kind, _)| *kind == result.kind)
            .map_or([f64::NAN; 3], |(_, errors)| *errors);
        let pairs = [result.score.rmse, result.score.mae, result.score.mape]
            .into_iter()
            .zip(published);
        [result.kind.to_string()]
            .into_iter()
            .chain(pairs.flat_map(|(here, published)| [amount(here), amount(published)]))
            .collect()
    });
    TextTable::new(
        [
            "model",
            "RMSE",
            "published",
            "MAE",
            "published",
            "MAPE",
            "published",
        ],
        rows,
    )
}
