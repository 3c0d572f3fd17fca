//! Results for people and for programs: the terminal's tables, the page and the CSV files.

mod charts;
mod files;
mod pages;
mod tables;

use std::path::Path;

use anyhow::{Context, Result};
use forecaster_models::{Kind, Trial};
use ssdwall_dataset::FORECASTS_FILE;
use ssdwall_report::Page;

use crate::evaluation::Evaluation;
use crate::outlook::Outlook;
use crate::series::Series;
pub(crate) use files::TABLES;
pub(crate) use tables::amount;

/// Where an evaluation's page goes when that of `tune` or `predict` takes its place.
const EVALUATION_REPORT_FILE: &str = "evaluation-report.html";

/// Writes the tables and the page to `dir`.
pub(crate) fn write_files(evaluations: &[Evaluation], dir: &Path) -> Result<()> {
    let (tables, page) = rayon::join(
        || files::write_all(evaluations, dir),
        || pages::of_evaluations(evaluations).write(dir),
    );
    tables?;
    eprintln!("Report: {}", page?.display());
    ssdwall_table::remove_stale(dir, &[EVALUATION_REPORT_FILE])
}

/// Writes `page`, and keeps that of any evaluation in `dir`.
fn write_beside_evaluation(page: &Page, dir: &Path) -> Result<()> {
    if dir.join(FORECASTS_FILE).exists() {
        ssdwall_report::set_aside(dir, EVALUATION_REPORT_FILE)?;
    }
    eprintln!("Report: {}", page.write(dir)?.display());
    Ok(())
}

/// Writes the page of what is to come.
pub(crate) fn write_outlooks(outlooks: &[(Series, Outlook)], dir: &Path) -> Result<()> {
    write_beside_evaluation(&pages::of_outlooks(outlooks), dir)
}

/// Writes the files, and prints the results.
pub(crate) fn publish(evaluations: &[Evaluation], dir: &Path) -> Result<()> {
    write_files(evaluations, dir)?;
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
    dir: &Path,
) -> Result<()> {
    let best = Trial::best(trials).context("no size was tried")?;
    let finding = format!(
        "--hidden {} gives {kind} the lowest mean absolute error on the validation part.",
        best.hidden
    );
    write_beside_evaluation(&pages::of_trials(series, &finding, trials), dir)?;
    println!("{}{finding}", tables::trials(trials));
    Ok(())
}
