//! A series' daily peaks, and how far ahead they can be forecast.

use forecaster_models::{Days, Growth, MAX_DAYS, MIN_DAYS, stats};

use crate::series::Series;
use crate::time::Grid;

/// A forecast goes at most this many times as far ahead as its history goes back.
const HORIZON_PER_HISTORY: usize = 3;

/// Each day's highest value. Where an interval is a day or more, each value.
#[derive(Clone, Debug)]
pub(crate) struct Peaks {
    pub days: Days,
    /// The last ends with the series.
    pub values: Vec<f64>,
    /// When each day starts.
    pub grid: Grid,
}

impl Peaks {
    pub(crate) fn of(series: &Series) -> Self {
        let days = Days::of(&series.grid.calendar()).expect("a calendar has a day and a week");
        let (end, day) = (
            series.grid.time(series.values.len()),
            series.grid.interval.saturating_mul(days.points as i64),
        );
        let mut latest_first = days.peaks(&series.values);
        latest_first.reverse();
        for &(time, peak) in &series.earlier_peaks {
            let age = ((end - 1 - time) / day) as usize;
            if age < MAX_DAYS {
                latest_first.resize(latest_first.len().max(age + 1), f64::NAN);
                latest_first[age] = latest_first[age].max(peak);
            }
        }
        let start = series
            .grid
            .time_at(series.values.len() as i64 - (days.points * latest_first.len()) as i64);
        Self {
            days,
            values: latest_first.into_iter().rev().collect(),
            grid: Grid {
                start,
                interval: day,
                ..series.grid
            },
        }
    }

    /// The peaks that a series loses when all before its point `start` is cut off.
    pub(crate) fn before(series: &Series, start: usize) -> Vec<(i64, f64)> {
        let peaks = Self::of(series);
        let timed = peaks
            .values
            .iter()
            .enumerate()
            .map(|(day, &peak)| (peaks.grid.time(day) + peaks.grid.interval / 2, peak));
        let lost = |&(time, peak): &(i64, f64)| {
            start > 0 && time - peaks.grid.interval / 2 < series.grid.time(start) && !peak.is_nan()
        };
        timed
            .skip(peaks.values.len().saturating_sub(MAX_DAYS))
            .filter(lost)
            .collect()
    }

    /// The longest horizon, in days; 0 if there are too few.
    pub(crate) fn longest_horizon(&self) -> usize {
        match stats::observed(&self.values).count() {
            ..MIN_DAYS => 0,
            days => HORIZON_PER_HISTORY * days,
        }
    }

    /// Their futures, for at least `horizon` of the series' points.
    pub(crate) fn growth(&self, horizon: usize) -> Option<Growth> {
        // One seed, so that every command gives the same answer.
        Growth::of(
            &self.values,
            self.days.has_weeks,
            horizon.div_ceil(self.days.points),
            0,
        )
    }
}
