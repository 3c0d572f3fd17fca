//! The tables that both the terminal and the page show.

use forecaster_models::{Score, Trial, stats};
use itertools::Itertools;
use ssdwall_report::{TextTable, percent};

use crate::evaluation::{Evaluation, ModelResult, SIGNIFICANT, p_value_text};
use crate::time;

pub(super) const OVERALL: &str = "each model's error over the last value's, as a geometric mean";
/// Stands for what is undefined.
const NOTHING: &str = "-";

/// A value to four significant digits or more, with its thousands apart.
pub(crate) fn amount(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        0.0..1e3 => format!(
            "{value:.0$}",
            (3.0 - value.abs().log10().floor()).min(12.0) as usize
        ),
        1e3..1e9 => format!("{value:.0}")
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(String::from_utf8_lossy)
            .join(","),
        1e9..f64::INFINITY => format!("{value:.3e}"),
        _ => NOTHING.into(),
    }
}

fn finite(value: f64, format: impl Fn(f64) -> String) -> String {
    if value.is_finite() {
        format(value)
    } else {
        NOTHING.into()
    }
}

fn ratio(value: f64) -> String {
    finite(value, |value| format!("{value:.3}"))
}

/// By how many percent `value` is above `base`.
fn change(value: f64, base: f64) -> String {
    finite(100.0 * (value / base - 1.0), |percent| {
        format!("{percent:+.1}%")
    })
}

/// How a series was divided and scored.
pub(super) fn split(evaluation: &Evaluation) -> String {
    let (series, score) = (&evaluation.series, &evaluation.naive().score);
    let mut text = format!(
        "{} points of {}; {} were scored, each forecast {} ahead",
        series.values.len(),
        time::span(series.grid.interval),
        score.points,
        evaluation.horizon
    );
    if evaluation.folds.len() > 1 {
        text += &format!(", in {} folds", evaluation.folds.len());
    }
    if let Some(unit) = series.unit() {
        text += &format!("; errors are in {unit}");
    }
    if score.zeros > 0 {
        text += &format!("; MAPE skips {} zeros", score.zeros);
    }
    text
}

pub(super) fn errors(evaluation: &Evaluation) -> TextTable {
    let naive = evaluation.naive();
    let row = |result: &ModelResult| {
        let score = result.score;
        vec![
            result.kind.to_string(),
            amount(score.rmse),
            change(score.rmse, naive.score.rmse),
            amount(score.mae),
            change(score.mae, naive.score.mae),
            finite(score.mape, percent),
            ratio(score.mase),
            finite(score.coverage, percent),
            match evaluation.p_value(result, evaluation.best()) {
                None => "best".into(),
                Some(p @ SIGNIFICANT..) => format!("tie ({})", p_value_text(p)),
                Some(p) => format!("worse ({})", p_value_text(p)),
            },
        ]
    };
    let header = [
        "model",
        "RMSE",
        "vs naive",
        "MAE",
        "vs naive",
        "MAPE",
        "MASE",
        "in 90% interval",
        "against the best",
    ];
    TextTable::new(header, evaluation.results.iter().map(row))
}

/// Each model's MAE in each fold.
pub(super) fn folds(evaluation: &Evaluation) -> TextTable {
    let rows = evaluation.folds.iter().enumerate().map(|(index, fold)| {
        let errors = evaluation
            .results
            .iter()
            .map(|result| amount(evaluation.score(&result.forecasts, fold.test.clone()).mae));
        [(index + 1).to_string()]
            .into_iter()
            .chain(errors)
            .collect()
    });
    TextTable::new(with_models("fold", evaluation, "MAE of "), rows)
}

/// Each model's MAE over `naive`'s, for each series.
pub(super) fn by_series(evaluations: &[Evaluation]) -> TextTable {
    let row = |evaluation: &Evaluation| {
        let cell = |result: &ModelResult| {
            let is_tie = evaluation.is_tie(result, evaluation.naive());
            ratio(result.score.mae / evaluation.naive().score.mae)
                + if is_tie { " (tie)" } else { "" }
        };
        [evaluation.series.name.clone()]
            .into_iter()
            .chain(evaluation.results.iter().map(cell))
            .collect()
    };
    TextTable::new(
        with_models("series", &evaluations[0], ""),
        evaluations.iter().map(row),
    )
}

fn with_models(first: &str, evaluation: &Evaluation, prefix: &str) -> Vec<String> {
    [first.to_owned()]
        .into_iter()
        .chain(
            evaluation
                .results
                .iter()
                .map(|result| format!("{prefix}{}", result.kind)),
        )
        .collect()
}

/// Each model over all series. One that some model forecast without any error has no ratio, and counts only for
/// coverage.
pub(super) fn overall(evaluations: &[Evaluation]) -> TextTable {
    let row = |(model, first): (usize, &ModelResult)| {
        let ratios = |error: fn(&Score) -> f64| {
            let usable = evaluations
                .iter()
                .filter(|each| each.best().score.mae > 0.0);
            usable.map(move |each| error(&each.results[model].score) / error(&each.naive().score))
        };
        let geometric_mean = |error| stats::mean(ratios(error).map(f64::ln)).exp();
        let coverages = evaluations
            .iter()
            .map(|each| each.results[model].score.coverage);
        vec![
            first.kind.to_string(),
            ratio(geometric_mean(|score| score.mae)),
            ratio(geometric_mean(|score| score.rmse)),
            ratio(ratios(|score| score.mae).fold(f64::NAN, f64::max)),
            percent(stats::mean(coverages)),
        ]
    };
    TextTable::new(
        ["model", "MAE", "RMSE", "worst MAE", "in 90% interval"],
        evaluations[0].results.iter().enumerate().map(row),
    )
}

pub(super) fn trials(trials: &[Trial]) -> TextTable {
    let row = |trial: &Trial| {
        vec![
            trial.hidden.to_string(),
            trial.search.into(),
            amount(trial.rmse),
            amount(trial.mae),
            finite(trial.mape, percent),
        ]
    };
    TextTable::new(
        ["hidden", "search", "RMSE", "MAE", "MAPE"],
        trials.iter().map(row),
    )
}
