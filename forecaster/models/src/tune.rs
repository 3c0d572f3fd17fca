//! The paper's search for the hidden size: coarse, then fine round the best.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::{Error, Fitted, Forecast, Kind, Score, Settings};

/// One network's errors on the validation part.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// Its hidden size.
    pub hidden: usize,
    /// Whether it belongs to the fine search.
    pub fine: bool,
    /// Its errors one step ahead.
    pub score: Score,
}

impl Trial {
    /// The trial with the lowest mean absolute error.
    pub fn best(trials: &[Self]) -> Option<&Self> {
        trials
            .iter()
            .min_by(|a, b| a.score.mae.total_cmp(&b.score.mae))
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
    let origins = (validation..values.len()).collect_vec();
    let mut run = |hidden, fine| {
        let fitted = Fitted::new(
            kind,
            values,
            validation,
            1,
            &Settings {
                hidden,
                ..settings.clone()
            },
        )?;
        let paths = fitted.model.paths(values, &origins, 1)?;
        let forecasts = paths
            .iter()
            .map(|path| Forecast {
                value: path[0],
                lower: path[0],
                upper: path[0],
            })
            .collect_vec();
        let trial = Trial {
            hidden,
            fine,
            score: Score::of(&values[..validation], &values[validation..], &forecasts),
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
        .map(|&hidden| run(hidden, false))
        .try_collect()?;

    let best = Trial::best(&trials).map_or(smallest, |trial| trial.hidden);
    let low = coarse.iter().rfind(|&&size| size < best).unwrap_or(&best);
    let high = coarse.iter().find(|&&size| size > best).unwrap_or(&best);
    for hidden in (1..FINE_STEPS)
        .map(|step| low + (high - low) * step / FINE_STEPS)
        .dedup()
    {
        if !coarse.contains(&hidden) {
            trials.push(run(hidden, true)?);
        }
    }
    trials.sort_by_key(|trial| trial.hidden);
    Ok(trials)
}
