//! A series seen day by day.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::forecast::{Crossing, Forecast, QUANTILES};
use crate::{Growth, stats};

/// How a series divides into days. They are counted back from its end, so that the last is whole.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Days {
    /// Points in a day; 1 if the interval is a day or more.
    pub points: usize,
    /// Whether seven of them make a week.
    pub has_weeks: bool,
}

impl Days {
    /// From the points in a day and in a week, as in [`crate::Settings::calendar`].
    pub fn of(calendar: &[usize]) -> Option<Self> {
        let (&day, &week) = calendar.first().zip(calendar.get(1))?;
        Some(Self {
            points: day.max(1),
            has_weeks: week.abs_diff(7 * day) <= day / 10 && day > 0,
        })
    }

    /// Each day's highest value. A day with no more than half the usual readings may have missed its peak,
    /// and is a gap.
    pub fn peaks(self, values: &[f64]) -> Vec<f64> {
        let counts = values
            .rchunks_exact(self.points)
            .map(|day| stats::observed(day).count());
        let counts = counts.filter(|&count| count > 0).sorted().collect_vec();
        let usual = counts.get(counts.len() / 2).copied().unwrap_or(self.points);
        let peak = |day: &[f64]| match 2 * stats::observed(day).count() > usual {
            true => stats::observed(day).fold(0.0, f64::max),
            false => f64::NAN,
        };
        values
            .rchunks(self.points)
            .rev()
            .map(peak)
            .skip_while(|peak| peak.is_nan())
            .collect()
    }

    /// The chance of having reached `limit` at each of `horizon` points. Within a day, it comes at the hours
    /// at which the latest days of `values` first came near their peaks.
    pub fn crossing(self, growth: &Growth, values: &[f64], limit: f64, horizon: usize) -> Crossing {
        const LATEST_DAYS: usize = 14;
        const NEAR_PEAK: f64 = 0.95;
        let onset = |day: &[f64]| {
            let high = limit.min(NEAR_PEAK * stats::observed(day).fold(0.0, f64::max));
            day.iter().position(|&value| value >= high)
        };
        let onsets: Vec<usize> = values
            .rchunks_exact(self.points)
            .take(LATEST_DAYS)
            .filter_map(onset)
            .collect();
        let by_day = growth.chance_by(limit);
        let chance = |lead: usize| {
            let (day, point) = (lead / self.points, lead % self.points);
            let before = day.checked_sub(1).map_or(0.0, |day| by_day[day]);
            let to_come = onsets.iter().filter(|&&onset| onset > point).count() as f64
                / onsets.len().max(1) as f64;
            by_day[day] - to_come * (by_day[day] - before)
        };
        Crossing {
            chance_by: (0..horizon).map(chance).collect(),
            scenarios: growth.futures.len(),
        }
    }

    /// Moves the forecast of the point `from` to the later point `to`, in step with their days' peaks.
    /// Both count from the end of the history behind `growth`.
    pub(crate) fn carry(
        self,
        growth: &Growth,
        forecast: Forecast,
        from: usize,
        to: usize,
    ) -> Forecast {
        let [then, later] = [from, to].map(|point| growth.quantiles[point / self.points]);
        let [lower, value, upper] = match self.points {
            1 => later,
            _ => {
                let ends = [forecast.lower, forecast.value, forecast.upper];
                std::array::from_fn::<_, { QUANTILES.len() }, _>(|at| {
                    if then[at] > 0.0 {
                        ends[at] * later[at] / then[at]
                    } else {
                        ends[at]
                    }
                })
            }
        };
        Forecast {
            value,
            lower: lower.min(value),
            upper: upper.max(value),
        }
    }
}
