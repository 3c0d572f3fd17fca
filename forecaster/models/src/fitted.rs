//! A model together with its track record.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::interval::{REMEMBERED, Record};
use crate::{Error, Kind, MIN_TRAINING, Model, Settings, stats};

/// A model with the record of its errors, from which come its intervals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitted {
    /// The model.
    pub model: Model,
    /// Its errors on the validation part, and any added since.
    pub record: Record,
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
            record: Record::new(Compression::fit(values)),
        };
        fitted.review(values, validation..values.len(), horizon)?;
        // Only now may the model learn from the validation part, or its record would flatter it.
        fitted.model.finish(values, settings);
        Ok(fitted)
    }

    /// Adds the errors of forecasts from `origins`, or from a sample of them, to the record.
    pub fn review(
        &mut self,
        values: &[f64],
        origins: Range<usize>,
        horizon: usize,
    ) -> Result<(), Error> {
        const STEPS: usize = 60_000;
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
        let origins = origins
            .into_iter()
            .take((STEPS / horizon).max(100))
            .sorted()
            .collect_vec();
        for (path, &origin) in self
            .model
            .paths(values, &origins, horizon)?
            .iter()
            .zip(&origins)
        {
            self.record.add(path, &values[origin..]);
        }
        Ok(())
    }
}
