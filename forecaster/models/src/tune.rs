//! The paper's search for the hidden size: coarse, then fine round the best.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::{Error, Fold, Kind, Score, Settings, backtest};

/// One network's errors on the validation part.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Trial {
    /// Its hidden size.
    pub hidden: usize,
    /// The search that it belongs to: `coarse` or `fine`.
    pub search: &'static str,
    /// As [`Score::rmse`], one step ahead.
    pub rmse: f64,
    /// As [`Score::mae`].
    pub mae: f64,
    /// As [`Score::mape`].
    pub mape: f64,
}

impl Trial {
    /// The trial with the lowest mean absolute error.
    pub fn best(trials: &[Self]) -> Option<&Self> {
        trials.iter().min_by(|a, b| a.mae.total_cmp(&b.mae))
    }
}

/// Tries sizes that double across `sizes`, then evenly spaced ones between the best one's neighbours.
/// `values` ends with the validation part, which starts at `validation`.
pub fn tune(
    kind: Kind,
    values: &[f64],
    validation: usize,
    sizes: RangeInclusive<usize>,
    settings: &Settings,
    mut on_trial: impl FnMut(&Trial),
) -> Result<Vec<Trial>, Error> {
    const FINE_STEPS: usize = 7;
    let folds = [Fold {
        validation: validation..values.len(),
        test: validation..values.len(),
    }];
    let mut settings = settings.clone();
    let mut run = |hidden, search| {
        settings.hidden = hidden;
        let forecasts = backtest(kind, values, &folds, 1, &settings)?.forecasts;
        let score = Score::of(&values[..validation], &values[validation..], &forecasts);
        let trial = Trial {
            hidden,
            search,
            rmse: score.rmse,
            mae: score.mae,
            mape: score.mape,
        };
        on_trial(&trial);
        Ok::<_, Error>(trial)
    };
    let (&smallest, &largest) = (sizes.start(), sizes.end());
    let doubling = std::iter::successors(Some(smallest), |size| Some(size * 2))
        .take_while(|&size| size < largest);
    let coarse = doubling.chain([largest]).collect_vec();
    let mut trials: Vec<Trial> = coarse
        .iter()
        .map(|&hidden| run(hidden, "coarse"))
        .try_collect()?;

    let best = Trial::best(&trials).map_or(smallest, |trial| trial.hidden);
    let low = coarse.iter().rfind(|&&size| size < best).unwrap_or(&best);
    let high = coarse.iter().find(|&&size| size > best).unwrap_or(&best);
    for hidden in (1..FINE_STEPS)
        .map(|step| low + (high - low) * step / FINE_STEPS)
        .dedup()
    {
        if !coarse.contains(&hidden) {
            trials.push(run(hidden, "fine")?);
        }
    }
    trials.sort_by_key(|trial| trial.hidden);
    Ok(trials)
}
