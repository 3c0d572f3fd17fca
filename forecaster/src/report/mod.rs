//! Results for people and for programs: the terminal's tables, the page and the CSV files.

mod charts;
mod files;
mod pages;
mod tables;

use anyhow::{Context, Result};
use forecaster_models::{Kind, Trial};
use ssdwall_output::{Folder, REPORT_FILE};
use ssdwall_report::Page;

use crate::evaluation::Evaluation;
use crate::outlook::Outlook;
use crate::series::Series;
use files::{FOLDS_FILE, FORECASTS_FILE, METRICS_FILE, OUTLOOK_FILE};
pub(crate) use tables::amount;

/// Where an evaluation's page goes when that of `tune` or `predict` takes its place.
const EVALUATION_REPORT_FILE: &str = "evaluation-report.html";
/// What a command that writes only a page may replace.
pub(crate) const PAGE_FILES: [&str; 2] = [REPORT_FILE, EVALUATION_REPORT_FILE];
/// What an evaluation may replace.
pub(crate) const EVALUATION_FILES: [&str; 6] = [
    METRICS_FILE,
    FOLDS_FILE,
    FORECASTS_FILE,
    OUTLOOK_FILE,
    REPORT_FILE,
    EVALUATION_REPORT_FILE,
];

/// Writes the tables and the page to `out`.
pub(crate) fn write_files(evaluations: &[Evaluation], out: &Folder) -> Result<()> {
    let (tables, page) = rayon::join(
        || files::write_all(evaluations, out),
        || pages::of_evaluations(evaluations).write(out),
    );
    tables?;
    eprintln!("Report: {}", page?.display());
    out.remove(&[EVALUATION_REPORT_FILE])
}

/// Writes `page`, and keeps that of any evaluation in `out`.
pub(crate) fn write_beside_evaluation(page: &Page, out: &Folder) -> Result<()> {
    if out.path(FORECASTS_FILE).exists() {
        out.set_page_aside(EVALUATION_REPORT_FILE)?;
    }
    eprintln!("Report: {}", page.write(out)?.display());
    Ok(())
}

/// Writes the page of what is to come.
pub(crate) fn write_outlooks(outlooks: &[(Series, Outlook)], out: &Folder) -> Result<()> {
    write_beside_evaluation(&pages::of_outlooks(outlooks), out)
}

/// Writes the files, and prints the results.
pub(crate) fn publish(evaluations: &[Evaluation], out: &Folder) -> Result<()> {
    write_files(evaluations, out)?;
    for evaluation in evaluations {
        println!(
            "{}: {}\n{}{}",
            evaluation.series.name,
            tables::split(evaluation),
            tables::errors(evaluation),
            evaluation.verdict()
        );
        if let Some(verdict) = evaluation
            .outlook
            .as_ref()
            .and_then(|outlook| outlook.verdict())
        {
            println!("{verdict}");
        }
        if evaluations.len() > 1 {
            println!();
        }
    }
    if evaluations.len() > 1 {
        print!(
            "All {} series: {}\n{}",
            evaluations.len(),
            tables::OVERALL,
            tables::overall(evaluations)
        );
    }
    Ok(())
}

/// Writes the page of a search for the hidden size, and prints the results.
pub(crate) fn publish_trials(
    series: &Series,
    kind: Kind,
    trials: &[Trial],
    out: &Folder,
) -> Result<()> {
    let best = Trial::best(trials).context("no size was tried")?;
    let finding = format!(
        "--hidden {} gives {kind} the lowest mean absolute error on the validation part.",
        best.hidden
    );
    write_beside_evaluation(&pages::of_trials(series, &finding, trials), out)?;
    println!("{}{finding}", tables::trials(trials));
    Ok(())
}
