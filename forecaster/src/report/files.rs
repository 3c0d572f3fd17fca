//! The CSV files of an evaluation.

use anyhow::Result;
use forecaster_models::Score;
use serde::Serialize;
use ssdwall_output::Folder;

use crate::evaluation::Evaluation;
use crate::outlook::OutlookRow;

pub(super) const METRICS_FILE: &str = "metrics.csv";
pub(super) const FOLDS_FILE: &str = "folds.csv";
pub(super) const FORECASTS_FILE: &str = "forecasts.csv";
pub(super) const OUTLOOK_FILE: &str = "outlook.csv";

#[derive(Default, Serialize)]
struct MetricsRow<'a> {
    series: &'a str,
    model: String,
    #[serde(flatten)]
    score: Score,
    p_against_naive: Option<f64>,
    p_against_best: Option<f64>,
}

#[derive(Default, Serialize)]
struct FoldRow<'a> {
    fold: usize,
    series: &'a str,
    model: String,
    #[serde(flatten)]
    score: Score,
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
        let against = |other| Some((evaluation.p_value(result, other)? * 1e6).round() / 1e6);
        MetricsRow {
            series: &evaluation.series.name,
            model: result.kind.to_string(),
            score: result.score,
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
                series: &evaluation.series.name,
                model: result.kind.to_string(),
                score: evaluation.score(&result.forecasts, part.test.clone()),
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

    let outlooks = evaluations
        .iter()
        .filter_map(|each| Some(each.outlook.as_ref()?.rows(&each.series.name)));
    match evaluations[0].outlook {
        Some(_) => out.write_table::<OutlookRow>(OUTLOOK_FILE, outlooks.flatten()),
        None => out.remove(&[OUTLOOK_FILE]),
    }
}
