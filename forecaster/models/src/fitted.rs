//! A model together with its track record.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::auto::Query;
use crate::compression::Compression;
use crate::forecast::{Crossing, Forecast};
use crate::interval::{PastErrors, REMEMBERED};
use crate::{Error, Growth, Kind, MIN_TRAINING, Model, Settings, stats};

/// A model with the record of its errors, from which come its intervals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitted {
    /// The model.
    pub model: Model,
    /// Its errors on the validation part, an older fit's before that, and any added since.
    #[serde(rename = "record")]
    pub errors: PastErrors,
}

/// How much time a forecast may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    /// Milliseconds, for a live device. `auto` leaves out its forest.
    Quick,
    /// Up to about a second.
    Full,
}

impl Fitted {
    /// Fits a model to `values`, whose validation part starts at `validation`, and measures its errors up to `horizon`
    /// ahead. `auto` has no validation part, and measures none until [`Self::prepare_chances`].
    pub fn new(
        kind: Kind,
        values: &[f64],
        validation: usize,
        horizon: usize,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let validation = if kind == Kind::Auto {
            values.len()
        } else {
            validation
        };
        let training = stats::observed(&values[..validation]).count();
        if training < MIN_TRAINING {
            return Err(Error::TrainingTooShort { training });
        }
        let errors = PastErrors::new(Compression::fit(values));
        if kind == Kind::Auto {
            let model = Model::fit(kind, values, validation, horizon, settings)?;
            return Ok(Self { model, errors });
        }
        if stats::observed(values.get(validation + horizon - 1..).unwrap_or(&[])).count() < 2 {
            return Err(Error::ValidationTooShort {
                validation: stats::observed(&values[validation..]).count(),
                horizon,
            });
        }
        let model = Model::fit(kind, values, validation, horizon, settings)?;
        let mut fitted = Self { model, errors };
        let earlier = earlier_start(values.len(), horizon);
        let older_model = (earlier + horizon.max(MIN_TRAINING) <= validation)
            .then(|| fit_before(kind, &values[..earlier], horizon, settings))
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

    /// Whether it is trained anew on new data, and so can forecast further than it was first asked to.
    pub fn relearns(&self) -> bool {
        self.model.as_auto().is_some()
    }

    /// Takes in the `values` from `unseen` on: `auto` learns from them, and the others measure their errors there.
    pub fn update(
        &mut self,
        values: &[f64],
        unseen: usize,
        horizon: usize,
        settings: &Settings,
    ) -> Result<(), Error> {
        let Some(auto) = self.model.as_auto() else {
            let origins = sample(values, unseen..values.len(), horizon);
            return self.errors.review(&self.model, values, &origins, horizon);
        };
        let is_known = unseen == values.len() && (horizon <= auto.reach || auto.repeats.is_some());
        // Too few values to learn from can still be forecast from.
        if !is_known && stats::observed(values).count() >= MIN_TRAINING {
            *self = Self::new(Kind::Auto, values, 0, horizon.max(auto.reach), settings)?;
        }
        Ok(())
    }

    /// Measures the errors that [`Self::crossing`] needs and `auto` lacks: those of a model that has not seen the
    /// latest values.
    pub fn prepare_chances(
        &mut self,
        values: &[f64],
        horizon: usize,
        settings: &Settings,
    ) -> Result<(), Error> {
        if !self.relearns() {
            return Ok(());
        }
        let start = values
            .len()
            .saturating_sub(REMEMBERED + horizon)
            .max(values.len() / 2);
        let older = fit_before(Kind::Auto, &values[..start], horizon, settings);
        let origins = sample(values, start.max(1)..values.len(), horizon);
        self.errors.review(
            older.as_ref().unwrap_or(&self.model),
            values,
            &origins,
            horizon,
        )
    }

    /// The `horizon` points after `values`. `growth` is asked for the daily peaks' futures, if those are needed.
    pub fn forecasts(
        &self,
        values: &[f64],
        horizon: usize,
        effort: Effort,
        growth: impl FnOnce() -> Option<Growth>,
    ) -> Result<Vec<Forecast>, Error> {
        let origin = values.len();
        let Some(auto) = self.model.as_auto() else {
            return Ok(self
                .errors
                .surround(&self.model.paths(values, &[origin], horizon)?[0]));
        };
        let far = auto
            .repeats
            .filter(|_| horizon > auto.reach)
            .and_then(|days| Some((days, growth()?)));
        let direct = if far.is_some() { auto.reach } else { horizon };
        let queries = (1..=direct)
            .map(|lead| Query { origin, lead })
            .collect_vec();
        let mut forecasts = match effort {
            Effort::Quick => auto.quick_forecasts(values, &queries),
            Effort::Full => auto.forecasts(values, origin, &queries),
        };
        if let Some((days, growth)) = far {
            for at in direct..horizon {
                forecasts.push(days.carry(&growth, forecasts[at % direct], at % direct, at));
            }
        }
        Ok(forecasts)
    }

    /// The chance that the load reaches `limit` in the `horizon` points after `values`, going by its errors.
    pub fn crossing(&self, values: &[f64], horizon: usize, limit: f64) -> Result<Crossing, Error> {
        let path = self
            .model
            .paths(values, &[values.len()], horizon)?
            .remove(0);
        Ok(self.errors.crossing(&path, limit))
    }
}

/// The most errors that one review adds to a record: a budget of time, but at least 100 paths.
fn most_misses(horizon: usize) -> usize {
    (100 * horizon).max(60_000)
}

/// Where a record should start. Forecasts less than a horizon apart share their errors, so a short
/// validation part tells little, and intervals from it alone are far too narrow.
fn earlier_start(points: usize, horizon: usize) -> usize {
    const HORIZONS: usize = 30;
    let wanted = (HORIZONS * horizon).min(REMEMBERED + horizon);
    points.saturating_sub(wanted).max(points / 3)
}

/// A model that knows only `past`, if that is enough for one.
fn fit_before(kind: Kind, past: &[f64], horizon: usize, settings: &Settings) -> Option<Model> {
    let validation = past.len() * 4 / 5;
    let count = |values| stats::observed(values).count();
    let is_enough = count(&past[..validation]) >= MIN_TRAINING && count(&past[validation..]) >= 2;
    is_enough.then(|| Model::fit(kind, past, validation, horizon, settings).ok())?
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
    origins.truncate(most_misses(horizon) / horizon);
    origins.sort_unstable();
    origins
}
