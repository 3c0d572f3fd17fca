//! The CSV files of an evaluation.

use anyhow::Result;
use forecaster_models::Score;
use serde::Serialize;
use ssdwall_output::Folder;

use crate::evaluation::{Evaluation, ModelResult};
use crate::outlook::OutlookRow;

pub(super) const METRICS_FILE: &str = "metrics.csv";
pub(super) const FOLDS_FILE: &str = "folds.csv";
pub(super) const FORECASTS_FILE: &str = "forecasts.csv";
pub(super) const OUTLOOK_FILE: &str = "outlook.csv";

#[derive(Default, Serialize)]
struct Metrics<'a> {
    series: &'a str,
    model: String,
    test_points: usize,
    rmse: f64,
    mae: f64,
    mape: f64,
    mase: f64,
    mape_zeros_skipped: usize,
    coverage: f64,
}

impl<'a> Metrics<'a> {
    fn new(evaluation: &'a Evaluation, result: &ModelResult, score: Score) -> Self {
        let Score {
            points,
            rmse,
            mae,
            mape,
            zeros,
            mase,
            coverage,
        } = score;
        Self {
            series: &evaluation.series.name,
            model: result.kind.to_string(),
            test_points: points,
            rmse,
            mae,
            mape,
            mase,
            mape_zeros_skipped: zeros,
            coverage,
        }
    }
}

#[derive(Default, Serialize)]
struct MetricsRow<'a> {
    #[serde(flatten)]
    metrics: Metrics<'a>,
    p_against_naive: Option<f64>,
    p_against_best: Option<f64>,
}

#[derive(Default, Serialize)]
struct FoldRow<'a> {
    fold: usize,
    #[serde(flatten)]
    metrics: Metrics<'a>,
}

#[derive(Default, Serialize)]
struct ForecastRow<'a> {
    series: &'a str,
    model: String,
    time: String,
    actual: f64,
    forecast: f64,
    lower: f64,
    upper: f64,
}

pub(super) fn write_all(evaluations: &[Evaluation], out: &Folder) -> Result<()> {
    let results = || {
        evaluations.iter().flat_map(|evaluation| {
            evaluation
                .results
                .iter()
                .map(move |result| (evaluation, result))
        })
    };
    let metrics = results().map(|(evaluation, result)| {
        let against = |other| {
            evaluation
                .compare(result, other)
                .map(|comparison| (comparison.p_value * 1e6).round() / 1e6)
        };
        MetricsRow {
            metrics: Metrics::new(evaluation, result, result.score),
            p_against_naive: against(evaluation.naive()),
            p_against_best: against(evaluation.best()),
        }
    });
    out.write_table::<MetricsRow>(METRICS_FILE, metrics)?;

    let folds = results().flat_map(|(evaluation, result)| {
        (1..)
            .zip(&evaluation.folds)
            .map(move |(fold, part)| FoldRow {
                fold,
                metrics: Metrics::new(
                    evaluation,
                    result,
                    evaluation.score(&result.forecasts, part.test.clone()),
                ),
            })
    });
    out.write_table::<FoldRow>(FOLDS_FILE, folds)?;

    let forecasts = results().flat_map(|(evaluation, result)| {
        let series = &evaluation.series;
        let scored = evaluation
            .test()
            .zip(&result.forecasts)
            .filter(|&(index, _)| !series.values[index].is_nan());
        scored.map(move |(index, forecast)| ForecastRow {
            series: &series.name,
            model: result.kind.to_string(),
            time: series.grid.label(index),
            actual: series.values[index],
            forecast: forecast.value,
            lower: forecast.lower,
            upper: forecast.upper,
        })
    });
    out.write_table::<ForecastRow>(FORECASTS_FILE, forecasts)?;

    let outlooks = evaluations.iter().flat_map(|evaluation| {
        evaluation
            .outlook
            .iter()
            .flat_map(|outlook| outlook.rows(&evaluation.series.name))
    });
    if evaluations
        .iter()
        .any(|evaluation| evaluation.outlook.is_some())
    {
        out.write_table::<OutlookRow>(OUTLOOK_FILE, outlooks)
    } else {
        out.remove(&[OUTLOOK_FILE])
    }
}
