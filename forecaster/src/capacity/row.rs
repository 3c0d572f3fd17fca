//! A disk's row of `capacity.csv`.

use jiff::Timestamp;
use serde::Serialize;
use ssdwall_dataset::Bound;

use super::plan::DiskPlan;
use crate::time::{self, DAY};

pub(crate) const CAPACITY_FILE: &str = "capacity.csv";

/// A row of `capacity.csv`. Shares are fractions.
#[derive(Default, Serialize)]
pub(crate) struct CapacityRow {
    series: String,
    limit: Bound,
    drive: Option<String>,
    guess: Option<String>,
    peak: f64,
    p95: f64,
    growth_per_month: Option<f64>,
    horizon_days: Option<f64>,
    chance: Option<f64>,
    days_to_wall: Option<f64>,
    date: Option<String>,
    earliest: Option<String>,
    latest: Option<String>,
    peak_10ms: Option<f64>,
    peak_100ms: Option<f64>,
    peak_1s: Option<f64>,
    peak_10s: Option<f64>,
    peak_1min: Option<f64>,
    peak_1h: Option<f64>,
    seconds_over_wall: Option<f64>,
    largest_factor: Option<f64>,
    factor_within_latency: Option<f64>,
}

impl From<&DiskPlan> for CapacityRow {
    fn from(plan: &DiskPlan) -> Self {
        let (future, headroom) = (plan.future.as_ref(), plan.headroom.as_ref());
        let [earliest, date, latest] = dates(plan);
        let [peak_10ms, peak_100ms, peak_1s, peak_10s, peak_1min, peak_1h] =
            headroom.map_or([None; 6], |headroom| headroom.peaks);
        let step_days = plan.history.0.interval as f64 / DAY as f64;
        Self {
            series: plan.name.clone(),
            limit: plan.bound,
            drive: plan.drive.clone(),
            guess: plan.gap.map(|gap| gap.to_string()),
            peak: plan.peak,
            p95: plan.p95,
            growth_per_month: future.and_then(|future| future.growth_per_month),
            horizon_days: future.map(|future| future.horizon as f64 / DAY as f64),
            chance: plan.chance(),
            days_to_wall: future.and_then(|future| Some((future.steps[1]? + 1) as f64 * step_days)),
            date,
            earliest,
            latest,
            peak_10ms,
            peak_100ms,
            peak_1s,
            peak_10s,
            peak_1min,
            peak_1h,
            seconds_over_wall: headroom.map(|headroom| headroom.seconds_over_wall),
            largest_factor: headroom
                .map(|headroom| headroom.largest_factor)
                .filter(|factor| factor.is_finite()),
            factor_within_latency: headroom.and_then(|headroom| headroom.factor_within_latency),
        }
    }
}

/// The earliest, the likeliest and the latest date. A history without dates gets the time since its end.
pub(super) fn dates(plan: &DiskPlan) -> [Option<String>; 3] {
    let (grid, values) = &plan.history;
    let format = if grid.interval >= DAY {
        "%Y-%m-%d"
    } else {
        "%Y-%m-%dT%H:%M:%SZ"
    };
    let date = |at: i64| match Timestamp::from_nanosecond(at.into()) {
        Ok(date) if time::is_date(grid.start) => date.strftime(format).to_string(),
        _ => time::span(at - grid.time(values.len()) + grid.interval),
    };
    plan.times().map(|at| at.map(date))
}
