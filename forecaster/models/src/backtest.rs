//! Rolling-origin evaluation: fit on the past, then forecast, take in the truth and move on.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use crate::auto::{Auto, Query};
use crate::forecast::Forecast;
use crate::interval::{self, Miss};
use crate::{Error, Fitted, Growth, Kind, Model, Settings};

/// One split of a series. The training part is all before `validation`.
#[derive(Clone, Debug)]
pub struct Fold {
    /// For early stopping, blending and the first intervals.
    pub validation: Range<usize>,
    /// Forecast and scored.
    pub test: Range<usize>,
}

impl Fold {
    /// Divides the last `test` of `points` into `count` consecutive folds. `validation` gives the
    /// size of a validation part from the length of the series up to the fold's end.
    ///
    /// The validation part ends at the origin of the first forecast, `horizon` before its target.
    pub fn split(
        points: usize,
        test: usize,
        count: usize,
        horizon: usize,
        validation: impl Fn(usize) -> usize,
    ) -> Result<Vec<Self>, Error> {
        if test < count {
            return Err(Error::TestTooShort { test, folds: count });
        }
        let fold = |index: usize| {
            let edge = |index| points.saturating_sub(test) + test * index / count;
            let test = edge(index)..edge(index + 1);
            let end = (test.start + 1).saturating_sub(horizon);
            Self {
                validation: end.saturating_sub(validation(test.end))..end,
                test,
            }
        };
        Ok((0..count).map(fold).collect())
    }
}

/// One model's forecasts over all folds.
pub struct Backtest {
    /// One for each point from the first fold's test part to the last one's end.
    pub forecasts: Vec<Forecast>,
    /// The model of the last fold.
    pub model: Model,
}

/// Forecasts each test point from `horizon` steps before it.
pub fn backtest(
    kind: Kind,
    values: &[f64],
    folds: &[Fold],
    horizon: usize,
    settings: &Settings,
) -> Result<Backtest, Error> {
    /// Bounds the memory of the paths held at once.
    const STEPS_AT_ONCE: usize = 1 << 22;
    let mut forecasts = Vec::new();
    let mut last = None;
    for fold in folds {
        let Fitted { model, errors } = Fitted::new(
            kind,
            &values[..fold.validation.end],
            fold.validation.start,
            horizon,
            settings,
        )?;
        let origins: Vec<usize> = fold
            .test
            .clone()
            .map(|target| target + 1 - horizon)
            .collect();
        if let Some(auto) = model.as_auto() {
            forecasts.extend(directly(auto, values, &origins, horizon, settings.seed));
            last = Some(model);
            continue;
        }
        let mut points = Vec::new();
        for origins in origins.chunks(STEPS_AT_ONCE / horizon) {
            points.extend(
                model
                    .paths(values, origins, horizon)?
                    .iter()
                    .map(|path| path[horizon - 1]),
            );
        }
        let (compression, mut misses) = (errors.compression(), errors.misses(horizon - 1));
        for (index, &value) in points.iter().enumerate() {
            // A forecast's error is known only `horizon` origins later.
            if let Some(known) = index.checked_sub(horizon) {
                misses.extend(Miss::new(
                    compression,
                    points[known],
                    values[fold.test.start + known],
                ));
            }
            forecasts.push(interval::surround(compression, &misses, horizon - 1, value));
        }
        last = Some(model);
    }
    let model = last.ok_or(Error::TestTooShort { test: 0, folds: 0 })?;
    Ok(Backtest { forecasts, model })
}

/// The forecasts of `auto` from consecutive `origins`. It has learned from the values before the first.
fn directly(
    auto: &Auto,
    values: &[f64],
    origins: &[usize],
    horizon: usize,
    seed: u64,
) -> Vec<Forecast> {
    let lead = (horizon - 1) % auto.reach + 1;
    let queries = origins
        .iter()
        .map(|&origin| Query { origin, lead })
        .collect_vec();
    let near = auto.forecasts(&values[..origins[origins.len() - 1]], origins[0], &queries);
    let Some(days) = auto.repeats else {
        return near;
    };
    // The growth is fitted once a day.
    let carry = |(origins, near): (&[usize], &[Forecast])| {
        let growth = Growth::of(
            &days.peaks(&values[..origins[0]]),
            days.has_weeks,
            horizon / days.points + 2,
            seed,
        );
        let carried = |(at, &near): (usize, &Forecast)| {
            growth.as_ref().map_or(near, |growth| {
                days.carry(growth, near, at + lead - 1, at + horizon - 1)
            })
        };
        near.iter().enumerate().map(carried).collect_vec()
    };
    origins
        .par_chunks(days.points)
        .zip(near.par_chunks(days.points))
        .flat_map_iter(carry)
        .collect()
}
