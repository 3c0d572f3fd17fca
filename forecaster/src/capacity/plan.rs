//! One disk's answer.

use std::cmp::Ordering;

use anyhow::Result;
use forecaster_models::{Growth, MIN_TRAINING, stats};
use itertools::Itertools;
use ssdwall_dataset::{Bound, SATURATED_SHARE};
use ssdwall_limits::Gap;

use super::headroom::Headroom;
use crate::options::MAX_HORIZON;
use crate::peaks::Peaks;
use crate::series::Series;
use crate::share::{self, UsedShare};
use crate::time::{self, DAY, Grid, MONTH};
use crate::wall::SweptDrive;

const DEFAULT_HORIZON: i64 = 90 * DAY;
/// Without enough days for their peaks, the errors that chances come from need this many horizons of history.
const HISTORY_PER_HORIZON: usize = 4;

/// What is asked of every disk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    /// In nanoseconds. Without one, 90 days or as far as the history allows.
    pub horizon: Option<i64>,
    /// What each load is multiplied by.
    pub scale: Option<f64>,
}

/// A disk's used share: so far, and to come.
#[derive(Clone, Debug)]
pub(crate) struct DiskPlan {
    pub name: String,
    /// The swept drive whose walls were used; `None` for limits from the disk's own history.
    pub(super) drive: Option<String>,
    pub(super) bound: Bound,
    /// Whether that is a lower bound which the load itself has set.
    is_own_peak: bool,
    pub gap: Option<Gap>,
    pub(super) peak: f64,
    pub(super) p95: f64,
    /// What its chart shows: daily peaks, or each interval of a short history.
    pub(super) history: (Grid, Vec<f64>),
    pub(super) future: Option<Future>,
    /// The longest horizon that its history allows, in nanoseconds.
    pub longest_horizon: i64,
    pub(super) headroom: Option<Headroom>,
    /// How long before the other disks' its readings ended, if that is days.
    pub silent_for: Option<i64>,
}

/// What follows [`DiskPlan::history`], in steps of the same length.
#[derive(Clone, Debug)]
pub(super) struct Future {
    pub horizon: i64,
    /// As a share of the present level.
    pub growth_per_month: Option<f64>,
    pub chance: f64,
    /// The steps by which the chance has risen to 5%, 50% and 95%.
    pub steps: [Option<usize>; 3],
    /// The 5th, 50th and 95th percentile of each day's peak.
    pub quantiles: Vec<[f64; 3]>,
}

impl DiskPlan {
    pub(crate) fn new(
        load: &Series,
        drive: Option<&SweptDrive>,
        question: Question,
    ) -> Result<Self> {
        // An idle disk has no mix to look a wall up at.
        let drive = drive.filter(|_| stats::observed(&load.values).any(|value| value > 0.0));
        let UsedShare {
            series: mut used,
            bound,
            gap,
        } = match drive {
            Some(drive) => UsedShare::of_sweep(load, drive)?,
            None => UsedShare::of_history(load),
        };
        // What a disk has delivered is a lower bound too, and may be the higher one.
        let beyond_bound = stats::observed(&used.values)
            .filter(|_| !bound.is_wall())
            .fold(1.0, f64::max);
        used.values
            .iter_mut()
            .for_each(|share| *share /= beyond_bound);
        let of_target = drive
            .and_then(SweptDrive::within_latency_target)
            .filter(|_| question.scale.is_some());
        let of_target = of_target
            .map(|drive| UsedShare::of_sweep(load, &drive))
            .transpose()?;
        let headroom = question
            .scale
            .map(|scale| Headroom::of(&used, of_target.as_ref().map(|used| &used.series), scale));
        used.values
            .iter_mut()
            .for_each(|share| *share *= question.scale.unwrap_or(1.0));

        let peaks = Peaks::of(&used);
        let (by_days, by_points) = longest_horizons(&used, &peaks);
        let limit = if bound.is_wall() {
            SATURATED_SHARE
        } else {
            1.0
        };
        let horizon = question.horizon.unwrap_or(DEFAULT_HORIZON.min(by_days));
        let is_near = horizon <= by_points && (horizon < peaks.grid.interval || by_days == 0);
        let future = match horizon {
            0 => None,
            _ if is_near => Some(Future::near(&used, horizon, limit)?),
            _ if horizon <= by_days => Future::far(&used, &peaks, horizon, limit),
            _ => None,
        };
        Ok(Self {
            name: used.name,
            drive: drive.map(|drive| drive.name.clone()),
            bound,
            is_own_peak: !bound.is_wall() && (drive.is_none() || beyond_bound > 1.0),
            gap,
            peak: stats::percentile(&used.values, 100),
            p95: stats::percentile(&used.values, 95),
            history: if is_near || by_days == 0 {
                (used.grid, used.values)
            } else {
                (peaks.grid, peaks.values)
            },
            future,
            longest_horizon: if by_days > 0 { by_days } else { by_points },
            headroom,
            silent_for: None,
        })
    }

    /// Puts `plans` in order of urgency, and marks those whose readings have stopped.
    pub(crate) fn rank(plans: &mut [Self]) {
        let latest = plans.iter().filter_map(Self::end).max();
        for plan in plans.iter_mut() {
            let gap = latest
                .zip(plan.end())
                .map(|(latest, end)| (latest - end) / DAY * DAY);
            plan.silent_for = gap.filter(|&gap| gap > plan.history.0.interval.max(DAY));
        }
        plans.sort_by(Self::urgency);
    }

    /// When the wall is reached at the earliest, most likely, and at the latest, where that is within the horizon.
    pub(super) fn times(&self) -> [Option<i64>; 3] {
        let (grid, values) = &self.history;
        let steps = self
            .future
            .as_ref()
            .map_or([None; 3], |future| future.steps);
        steps.map(|step| Some(grid.time(values.len() + step?)))
    }

    /// The chance of reaching the wall. A bound that is only the disk's own peak gives none, since even a
    /// flat load breaks its record now and then.
    pub(super) fn chance(&self) -> Option<f64> {
        let future = self.future.as_ref().filter(|_| !self.is_own_peak)?;
        Some(future.chance)
    }

    /// When its history ends, if that has dates.
    fn end(&self) -> Option<i64> {
        let (grid, values) = &self.history;
        time::is_date(grid.start).then(|| grid.time(values.len()))
    }

    /// Whether it has a chance and, if that is even or better, a date.
    pub(crate) fn is_forecast(&self) -> bool {
        self.future.is_some()
    }

    /// Whether it is at its wall now: on its last day, or at any time in a history too short to forecast.
    pub(super) fn has_reached_wall(&self) -> bool {
        let latest = self.history.1.last().filter(|_| self.is_forecast());
        self.bound.is_wall() && *latest.unwrap_or(&self.peak) >= SATURATED_SHARE
    }

    /// The one that runs out soonest first, and then the fullest. A lower bound shows neither, so those come last.
    fn urgency(&self, other: &Self) -> Ordering {
        let key = |plan: &Self| {
            let date = plan.times()[1].unwrap_or(i64::MAX);
            (!plan.bound.is_wall(), !plan.has_reached_wall(), date)
        };
        key(self)
            .cmp(&key(other))
            .then(other.peak.total_cmp(&self.peak))
    }
}

impl Future {
    fn new(horizon: i64, chance: f64, chance_by: &[f64]) -> Self {
        Self {
            horizon,
            growth_per_month: None,
            chance,
            steps: [0.05, 0.5, 0.95]
                .map(|share| chance_by.iter().position(|&chance| chance >= share)),
            quantiles: Vec::new(),
        }
    }

    fn far(used: &Series, peaks: &Peaks, horizon: i64, limit: f64) -> Option<Self> {
        let points = steps(horizon, &used.grid);
        let growth: Growth = peaks.growth(points)?;
        let by_day = growth.chance_by(limit);
        // Only a horizon that ends within a day needs the hours of the peaks.
        let chance = match points % peaks.days.points {
            0 => *by_day.last()?,
            _ => peaks
                .days
                .crossing(&growth, &used.values, limit, points)
                .chance(),
        };
        let by_day = by_day.iter().map(|by_day| by_day.min(chance)).collect_vec();
        Some(Self {
            growth_per_month: Some(growth.daily_rate * MONTH as f64 / peaks.grid.interval as f64),
            quantiles: growth.quantiles,
            ..Self::new(horizon, chance, &by_day)
        })
    }

    fn near(used: &Series, horizon: i64, limit: f64) -> Result<Self> {
        let crossing = share::near_crossing(used, steps(horizon, &used.grid), limit)?;
        Ok(Self::new(horizon, crossing.chance(), &crossing.chance_by))
    }
}

/// How far ahead the daily `peaks` can be forecast, and how far the load itself, in nanoseconds.
fn longest_horizons(used: &Series, peaks: &Peaks) -> (i64, i64) {
    let points = match stats::observed(&used.values).count() {
        known if known < 2 * MIN_TRAINING => 0,
        known => (known / HISTORY_PER_HORIZON).min(MAX_HORIZON),
    };
    let days = peaks.longest_horizon();
    (
        peaks.grid.interval.saturating_mul(days as i64),
        used.grid.interval * points as i64,
    )
}

fn steps(horizon: i64, grid: &Grid) -> usize {
    horizon
        .unsigned_abs()
        .div_ceil(grid.interval.unsigned_abs()) as usize
}
