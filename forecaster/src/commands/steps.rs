//! Steps that several commands take.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use forecaster_models::Error;
use itertools::Itertools;
use ssdwall_output::{Folder, Results};

use crate::input::InputOptions;
use crate::series::Series;
use crate::{example, progress};

/// Where results go unless `--out` says otherwise.
pub(super) const DEFAULT_OUT: &str = "forecast";

/// The series in `paths`, or the synthetic example if there are no paths.
pub(super) fn read_or_example(
    paths: &[PathBuf],
    input: &InputOptions,
    seed: u64,
) -> Result<Vec<Series>> {
    if !paths.is_empty() {
        return progress::during(|| "reading".into(), || input.read_all(paths));
    }
    eprintln!("no input was given, so this is a synthetic example trace");
    Ok(vec![example::series(seed, input.interval, &input.trace)?])
}

/// Claims `files` in `out`, before any work.
pub(super) fn claim(out: &Path, files: &[&str], inputs: &[PathBuf]) -> Result<Folder> {
    Folder::claim(out, Results::Forecast, files, inputs)
}

pub(super) fn only(all: Vec<Series>) -> Result<Series> {
    all.into_iter().exactly_one().map_err(|all| {
        let names = all.map(|series| series.name).join(", ");
        anyhow!("this command takes one series; choose it with --series or --value-column, from: {names:.300}")
    })
}

/// Keeps what worked, so that one short series does not cost the results of the others.
/// Also returns the failure to end with, once those results are written.
pub(super) fn keep_successes<T>(outcomes: Vec<Result<T>>) -> Result<(Vec<T>, Result<()>)> {
    let (kept, mut errors): (Vec<T>, Vec<_>) = outcomes
        .into_iter()
        .map(|outcome| outcome.map_err(with_remedy))
        .partition_result();
    if kept.is_empty() && errors.len() == 1 {
        return Err(errors.remove(0));
    }
    errors
        .iter()
        .for_each(|error| eprintln!("error: {error:#}"));
    let failure = anyhow!(
        "{} of {} series were left out",
        errors.len(),
        errors.len() + kept.len()
    );
    match (kept.is_empty(), errors.is_empty()) {
        (true, _) => Err(failure),
        (false, true) => Ok((kept, Ok(()))),
        (false, false) => Ok((kept, Err(failure))),
    }
}

/// Adds the flags that mend a model's error.
pub(super) fn with_remedy(error: anyhow::Error) -> anyhow::Error {
    let remedy = match error.downcast_ref() {
        Some(Error::TrainingTooShort { .. }) => {
            "give a longer series, or a smaller --interval, --validation, --test or --horizon"
        }
        Some(Error::ValidationTooShort { .. }) => "raise --validation or lower --horizon",
        Some(Error::TestTooShort { .. }) => "give a longer series, or raise --test",
        Some(Error::WindowTooLong { .. }) => "lower --window",
        Some(Error::IdleWindow { .. }) => "use --scaling robust, or a longer --interval",
        None => return error,
    };
    anyhow!("{error:#}; {remedy}")
}
