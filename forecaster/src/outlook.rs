//! The forecast past a series' end, and its chance of reaching a wall.

use anyhow::{Result, ensure};
use forecaster_models::{Crossing, Effort, Fitted, Forecast, Kind, MIN_TRAINING, Settings, stats};
use serde::Serialize;
use ssdwall_dataset::{Bound, SATURATED_SHARE};

use crate::peaks::Peaks;
use crate::series::Series;
use crate::share::{self, UsedShare};
use crate::time::{self, Grid};
use crate::wall::{SeriesWall, SweptDrive};

/// What is expected next.
#[derive(Clone, Debug)]
pub(crate) struct Outlook {
    /// The model behind it.
    pub kind: Kind,
    /// The times of the forecasts.
    pub grid: Grid,
    /// One for each step of the horizon.
    pub forecasts: Vec<Forecast>,
    /// The wall and the chances of reaching it.
    pub wall: Option<(SeriesWall, Crossing)>,
    /// Whether the last interval before the forecasts was at the wall.
    is_at_wall: bool,
    /// Whether each interval counted at its own mix, and not at the mean one that the wall is given for.
    has_own_mixes: bool,
    /// A lower bound that the load has passed, and that so says nothing of the wall.
    passed_bound: Option<SeriesWall>,
}

/// One step of an outlook, as `predict` prints it.
#[derive(Default, Serialize)]
pub(crate) struct OutlookRow {
    series: String,
    model: String,
    time: String,
    forecast: f64,
    lower: f64,
    upper: f64,
    wall: Option<f64>,
    /// Of having reached the wall by the end of this step.
    chance: Option<f64>,
}

impl Outlook {
    /// Forecasts the `horizon` points after `series`. From a day ahead on, the chance of reaching
    /// the wall comes from the daily peaks, as for `capacity`, and before that from the model's errors.
    pub(crate) fn new(
        kind: Kind,
        mut fitted: Fitted,
        series: &Series,
        horizon: usize,
        drive: Option<&SweptDrive>,
        settings: &Settings,
    ) -> Result<Self> {
        let peaks = Peaks::of(series);
        let longest = (peaks.longest_horizon() * peaks.days.points).max(series.values.len() / 2);
        ensure!(
            horizon <= longest || !fitted.relearns(),
            "its history is too short for that horizon; the longest possible is --horizon {}",
            time::flag(series.grid.interval.saturating_mul(longest as i64))
        );
        let forecasts = fitted.forecasts(&series.values, horizon, Effort::Full, || {
            peaks.growth(horizon)
        })?;
        let used = drive
            .map(|drive| UsedShare::of_sweep(series, drive))
            .transpose()?;
        let used = used.map(|used| used.series);
        let crossing = |wall: &SeriesWall| {
            let of_share = used
                .as_ref()
                .map(|used| crossing_of_share(series, used, horizon));
            if let Some(crossing) = of_share.transpose()?.flatten() {
                return Ok(crossing);
            }
            fitted.prepare_chances(&series.values, horizon, settings)?;
            Ok(fitted.crossing(&series.values, horizon, wall.threshold())?)
        };
        Ok(Self {
            is_at_wall: used.as_ref().and_then(|used| used.values.last()) >= Some(&SATURATED_SHARE),
            has_own_mixes: !series.readings.is_empty(),
            ..Self::with_wall(kind, forecasts, series, drive, crossing)?
        })
    }

    /// As [`Self::new`], within milliseconds, from a model whose errors have been measured.
    pub(crate) fn quick(
        kind: Kind,
        fitted: &Fitted,
        series: &Series,
        horizon: usize,
        drive: Option<&SweptDrive>,
    ) -> Result<Self> {
        let forecasts = fitted.forecasts(&series.values, horizon, Effort::Quick, || None)?;
        Self::with_wall(kind, forecasts, series, drive, |wall| {
            Ok(fitted.crossing(&series.values, horizon, wall.threshold())?)
        })
    }

    fn with_wall(
        kind: Kind,
        forecasts: Vec<Forecast>,
        series: &Series,
        drive: Option<&SweptDrive>,
        crossing: impl FnOnce(&SeriesWall) -> Result<Crossing>,
    ) -> Result<Self> {
        let origin = series.values.len();
        let mut limit = drive.map(|drive| drive.limit(series)).transpose()?;
        let passed_bound = limit.take_if(|limit| {
            limit.bound == Bound::Lower
                && series
                    .values
                    .iter()
                    .any(|&value| value >= limit.threshold())
        });
        let crossing = limit.as_ref().map(crossing);
        let is_at_wall = limit
            .as_ref()
            .is_some_and(|limit| series.values[origin - 1] >= limit.threshold());
        Ok(Self {
            kind,
            grid: Grid {
                start: series.grid.time(origin),
                ..series.grid
            },
            forecasts,
            wall: limit.zip(crossing.transpose()?),
            passed_bound,
            is_at_wall,
            has_own_mixes: false,
        })
    }

    /// Its table.
    pub(crate) fn rows(&self, series: &str) -> impl Iterator<Item = OutlookRow> {
        self.forecasts
            .iter()
            .enumerate()
            .map(move |(lead, forecast)| OutlookRow {
                series: series.to_owned(),
                model: self.kind.to_string(),
                time: self.grid.label(lead),
                forecast: forecast.value,
                lower: forecast.lower,
                upper: forecast.upper,
                wall: self.wall.as_ref().map(|(limit, _)| limit.wall),
                chance: self
                    .wall
                    .as_ref()
                    .map(|(_, crossing)| crossing.chance_by[lead]),
            })
    }

    /// The chance of reaching the wall, and when, in a sentence.
    pub(crate) fn verdict(&self) -> Option<String> {
        if let Some(bound) = &self.passed_bound {
            return Some(format!(
                "The sweep found no wall at this mix, and the load has already run at {}; sweep this mix again to \
                 learn how much room is left.",
                bound.description
            ));
        }
        let (limit, crossing) = self.wall.as_ref()?;
        let after = |lead: usize| time::span(self.grid.interval.saturating_mul(lead as i64 + 1));
        let (wall, horizon) = (&limit.description, after(self.forecasts.len() - 1));
        let mut verdict = String::new();
        if self.is_at_wall {
            verdict += "The load is at the wall now. From here on: ";
        }
        match [0.1, 0.5, 0.9].map(|share| crossing.lead(share)) {
            [Some(early), Some(likely), Some(late)] => {
                let grid = Grid {
                    as_dates: time::is_date(self.grid.start),
                    ..self.grid
                };
                verdict += &format!(
                    "{:.0}% chance, over {} scenarios, of reaching {wall} within {horizon}; if so, typically after {} \
                     (at time {})",
                    (100.0 * crossing.chance()).max(1.0),
                    crossing.scenarios,
                    after(likely),
                    grid.label(likely)
                );
                if early < late {
                    verdict += &format!(
                        ", and in 8 cases of 10 after {} to {}",
                        after(early),
                        after(late)
                    );
                }
                verdict += ".";
            }
            _ => {
                verdict += &format!(
                    "None of {} scenarios reaches {wall} within {horizon}.",
                    crossing.scenarios
                )
            }
        }
        if self.has_own_mixes {
            verdict += " That is the wall at the mean mix; each interval counts at its own.";
        }
        verdict += match limit.bound {
            Bound::Lower => {
                " The sweep found no wall at this mix, so the drive has at least that much room."
            }
            Bound::Exact => "",
            Bound::Upper => {
                " The wall that lasts may be lower than the sweep's, and so be reached sooner."
            }
        };
        if let Some(gap) = limit.gap {
            verdict += &format!(" That wall is a guess: {gap}.");
        }
        Some(verdict)
    }
}

/// The chances that `capacity` gives from the `used` share of `load`. `None` where the load's own model
/// tells as much: under a day ahead, at one mix.
fn crossing_of_share(load: &Series, used: &Series, horizon: usize) -> Result<Option<Crossing>> {
    let peaks = Peaks::of(used);
    if horizon >= peaks.days.points
        && let Some(growth) = peaks.growth(horizon)
    {
        return Ok(Some(peaks.days.crossing(
            &growth,
            &used.values,
            SATURATED_SHARE,
            horizon,
        )));
    }
    let can_learn = stats::observed(&used.values).count() >= 2 * MIN_TRAINING;
    (can_learn && !load.readings.is_empty())
        .then(|| share::near_crossing(used, horizon, SATURATED_SHARE))
        .transpose()
}
