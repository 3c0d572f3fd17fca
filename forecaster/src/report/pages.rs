//! The HTML pages.

use forecaster_models::{DickeyFuller, Trial, stats};
use itertools::Itertools;
use ssdwall_report::{Page, percent};

use super::charts::{self, CLOSE_UP};
use super::tables::{self, amount};
use crate::evaluation::{Evaluation, ModelResult, p_value_text};
use crate::outlook::Outlook;
use crate::series::Series;
use crate::time;

/// More series than this would make the page slow to open.
const MAX_DRAWN: usize = 20;

pub(super) fn of_evaluations(evaluations: &[Evaluation]) -> Page {
    if let [evaluation] = evaluations {
        let mut page = Page::new(format!("Load forecast: {}", evaluation.series.name));
        add_evaluation(&mut page, evaluation);
        return page;
    }
    let mut page = Page::new(format!("Load forecasts: {} series", evaluations.len()));
    page.heading("All series").text(format!(
        "This is {}. Below 1 is better than repeating the last value.",
        tables::OVERALL
    ));
    tables::overall(evaluations).add_to(&mut page);
    let verdicts = evaluations.iter().filter_map(|each| {
        Some(format!(
            "{}: {}",
            each.series.name,
            each.outlook.as_ref()?.verdict()?
        ))
    });
    page.list(verdicts);
    page.heading("Each series").text(
        "The mean absolute error (MAE) over the last value's. In a tie, the difference from the last value could be \
         chance.",
    );
    tables::by_series(evaluations).add_to(&mut page);
    page.heading("Details");
    note_undrawn(&mut page, evaluations.len());
    for evaluation in evaluations.iter().take(MAX_DRAWN) {
        page.folded(&evaluation.series.name, |page| {
            add_evaluation(page, evaluation)
        });
    }
    page
}

pub(super) fn of_outlooks(outlooks: &[(Series, Outlook)]) -> Page {
    let mut page = Page::new("Load forecast");
    note_undrawn(&mut page, outlooks.len());
    for (series, outlook) in outlooks.iter().take(MAX_DRAWN) {
        add_outlook(page.heading(&series.name), series, outlook);
    }
    page
}

pub(super) fn of_trials(series: &Series, finding: &str, trials: &[Trial]) -> Page {
    let mut page = Page::new(format!("Hidden size: {}", series.name));
    page.finding(finding).list(&series.notes);
    page.text("Each size was trained once, so small differences between neighbours are luck. The test part was not \
        read.");
    page.charts([
        charts::trials(trials, "MAE", |trial| trial.mae),
        charts::trials(trials, "RMSE", |trial| trial.rmse),
    ]);
    tables::trials(trials).add_to(&mut page);
    page
}

fn note_undrawn(page: &mut Page, series: usize) {
    if series > MAX_DRAWN {
        page.text(format!(
            "The first {MAX_DRAWN} of {series} series are drawn. Choose others with --series."
        ));
    }
}

fn add_outlook(page: &mut Page, series: &Series, outlook: &Outlook) {
    if let Some(verdict) = outlook.verdict() {
        page.finding(verdict).text(
            "The wall counts as reached when the mean load of an interval is 95% of it or more. \
             Bursts within an interval can reach it sooner.",
        );
    }
    page.charts([charts::outlook(series, outlook)]);
}

fn add_evaluation(page: &mut Page, evaluation: &Evaluation) {
    page.finding(evaluation.verdict());
    if let Some(outlook) = &evaluation.outlook {
        add_outlook(page.heading("The wall"), &evaluation.series, outlook);
    }
    add_errors(page, evaluation);
    page.heading("Forecasts over the truth")
        .charts([charts::forecast(evaluation, evaluation.best(), usize::MAX).wide()]);
    // A short test part is all in view already.
    let is_new = |result: &&ModelResult| {
        evaluation.test().len() > 2 * CLOSE_UP || result.kind != evaluation.best().kind
    };
    let close_ups = evaluation.results.iter().filter(is_new);
    page.charts(close_ups.map(|result| charts::forecast(evaluation, result, CLOSE_UP)));
    add_series(page, evaluation);
    page.heading("The models").facts(
        evaluation
            .results
            .iter()
            .map(|result| (result.kind, &result.summary)),
    );
    page.charts(
        evaluation
            .results
            .iter()
            .filter(|result| !result.curve.is_empty())
            .map(charts::training),
    );
}

fn add_errors(page: &mut Page, evaluation: &Evaluation) {
    page.heading("Errors")
        .text(format!("The series has {}.", tables::split(evaluation)));
    tables::errors(evaluation).add_to(page);
    page.text(format!(
        "RMSE is the root mean squared error and MAE the mean absolute error, both in {}. MAPE is the mean error as a \
         share of the truth. MASE is the MAE over the mean step between values before the test part. naive repeats \
         the last value. A tie is a difference in absolute errors that the Diebold-Mariano test does not find \
         significant at 5%.",
        evaluation.series.unit().unwrap_or("the series' own unit".to_owned())
    ));
    if evaluation.folds.len() > 1 {
        page.subheading("Folds")
            .text("Each fold's models were fitted on all that came before it.");
        tables::folds(evaluation).add_to(page);
    }
}

fn add_series(page: &mut Page, evaluation: &Evaluation) {
    let (series, fold) = (&evaluation.series, &evaluation.folds[0]);
    let values = || stats::observed(&series.values);
    let in_unit = |value| {
        [Some(amount(value)), series.unit()]
            .into_iter()
            .flatten()
            .join(" ")
    };
    let cycle = |&period: &usize| {
        format!(
            "{period} points ({})",
            time::span(series.grid.interval.saturating_mul(period as i64))
        )
    };
    let cycles = evaluation.periods.iter().map(cycle).join(", ");
    page.heading("The series")
        .list(&series.notes)
        .charts([charts::split(evaluation)])
        .facts([
            (
                "Training, validation, test",
                format!(
                    "{}, {} and {} points",
                    fold.validation.start,
                    fold.validation.len(),
                    evaluation.test().len()
                ),
            ),
            ("Mean", in_unit(stats::mean(values()))),
            (
                "Standard deviation",
                in_unit(stats::deviation(&series.values)),
            ),
            (
                "Range",
                format!(
                    "{} to {}",
                    amount(values().fold(f64::MAX, f64::min)),
                    in_unit(values().fold(0.0, f64::max))
                ),
            ),
            (
                "Idle intervals",
                percent(stats::mean(values().map(|value| f64::from(value == 0.0)))),
            ),
            (
                "Cycles",
                if cycles.is_empty() {
                    "none found".into()
                } else {
                    cycles
                },
            ),
            (
                "Stationarity",
                stationarity(&series.values[..fold.validation.end]),
            ),
        ]);
    if let Some(requests) = &series.requests {
        page.charts(charts::requests(series, requests));
    }
    page.charts([charts::autocorrelation(evaluation)]);
}

fn stationarity(values: &[f64]) -> String {
    let Some(test) = DickeyFuller::of(values) else {
        return "not tested: the series is constant, or follows an exact rule".into();
    };
    let outcome = if test.is_stationary() {
        "stationary"
    } else {
        "not shown to be stationary"
    };
    let p_value = p_value_text(test.p_value);
    format!(
        "{outcome} before the test part (augmented Dickey-Fuller statistic {:.2}, lag order {}, {p_value})",
        test.statistic, test.lags
    )
}
