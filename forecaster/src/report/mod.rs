//! Results for people and for programs: the terminal's tables, the page and the CSV files.

mod charts;
mod files;
mod pages;
mod tables;

use std::path::Path;

use anyhow::{Context, Result};
use forecaster_models::{Kind, Trial};

use crate::evaluation::Evaluation;
use crate::series::Series;
pub(crate) use files::TABLES;
pub(crate) use pages::of_outlooks;
pub(crate) use tables::amount;

/// Writes the tables and the page to `dir`.
pub(crate) fn write_files(evaluations: &[Evaluation], dir: &Path) -> Result<()> {
    let (tables, page) = rayon::join(
        || files::write_all(evaluations, dir),
        || pages::of_evaluations(evaluations).write(dir),
    );
    tables?;
    eprintln!("Report: {}", page?.display());
    Ok(())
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
    eprintln!(
        "Report: {}",
        pages::of_trials(series, &finding, trials)
            .write(dir)?
            .display()
    );
    println!("{}{finding}", tables::trials(trials));
    Ok(())
}
