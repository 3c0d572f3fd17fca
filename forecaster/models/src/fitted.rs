//! A model together with its track record.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::interval::{PastErrors, REMEMBERED};
use crate::{Error, Kind, MIN_TRAINING, Model, Settings, stats};

/// A model with the record of its errors, from which come its intervals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitted {
    /// The model.
    pub model: Model,
    /// Its errors on the validation part, an older fit's before that, and any added since.
    #[serde(rename = "record")]
    pub errors: PastErrors,
}

impl Fitted {
    /// Fits a model to `values`, whose validation part starts at `validation`, and measures its errors up to `horizon` ahead.
    pub fn new(
        kind: Kind,
        values: &[f64],
        validation: usize,
        horizon: usize,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let training = stats::observed(&values[..validation]).count();
        if training < MIN_TRAINING {
            return Err(Error::TrainingTooShort { training });
        }
        if stats::observed(values.get(validation + horizon - 1..).unwrap_or(&[])).count() < 2 {
            return Err(Error::ValidationTooShort {
                validation: stats::observed(&values[validation..]).count(),
                horizon,
            });
        }
        let model = Model::fit(kind, values, validation, settings)?;
        let mut fitted = Self {
            model,
            errors: PastErrors::new(Compression::fit(values)),
        };
        let earlier = earlier_start(values.len(), horizon);
        let older_model = (earlier + horizon.max(MIN_TRAINING) <= validation)
            .then(|| fit_before(kind, &values[..earlier], settings))
            .flatten();
        let start = if older_model.is_some() {
            earlier
        } else {
            validation
        };
        let origins = sample(values, start..values.len(), horizon);
        let (before, within) = origins.split_at(origins.partition_point(|&at| at < validation));
        if let Some(model) = older_model {
            fitted.errors.review(&model, values, before, horizon)?;
        }
        fitted
            .errors
            .review(&fitted.model, values, within, horizon)?;
        // Only now may the model learn from the validation part, or its record would flatter it.
        fitted.model.finish(values, settings);
        Ok(fitted)
    }

    /// The most errors that one review adds to a record: a budget of time, but at least 100 paths.
    pub fn most_misses(horizon: usize) -> usize {
        (100 * horizon).max(60_000)
    }

    /// Adds the errors of forecasts from `origins`, or from a sample of them, to the record.
    pub fn review(
        &mut self,
        values: &[f64],
        origins: Range<usize>,
        horizon: usize,
    ) -> Result<(), Error> {
        let origins = sample(values, origins, horizon);
        self.errors.review(&self.model, values, &origins, horizon)
    }
}

/// Where a record should start. Forecasts less than a horizon apart share their errors, so a short
/// validation part tells little, and intervals from it alone are far too narrow.
fn earlier_start(points: usize, horizon: usize) -> usize {
    const HORIZONS: usize = 30;
    let wanted = (HORIZONS * horizon).min(REMEMBERED + horizon);
    points.saturating_sub(wanted).max(points / 3)
}

/// A model that knows only `past`, if that is enough for one.
fn fit_before(kind: Kind, past: &[f64], settings: &Settings) -> Option<Model> {
    let validation = past.len() * 4 / 5;
    let count = |values| stats::observed(values).count();
    let is_enough = count(&past[..validation]) >= MIN_TRAINING && count(&past[validation..]) >= 2;
    is_enough.then(|| Model::fit(kind, past, validation, settings).ok())?
}

/// The latest of `origins`, or as many of them as are worth the time, in rising order.
fn sample(values: &[f64], origins: Range<usize>, horizon: usize) -> Vec<usize> {
    let recent = origins
        .rev()
        .filter(|&origin| !values[origin].is_nan())
        .take(REMEMBERED + horizon - 1);
    // Those with a whole path behind them tell the most.
    let (mut origins, partial): (Vec<usize>, Vec<usize>) =
        recent.partition(|origin| origin + horizon <= values.len());
    if origins.is_empty() {
        origins = partial;
    }
    // At random, since an even stride could fall in step with a cycle.
    fastrand::Rng::with_seed(0).shuffle(&mut origins);
    origins.truncate(Fitted::most_misses(horizon) / horizon);
    origins.sort_unstable();
    origins
}
