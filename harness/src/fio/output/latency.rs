//! One latency distribution from those of several jobs and directions.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::document::Direction;

/// Latency from submission to completion. A figure is absent if fio was told not to measure it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Latency {
    /// The mean.
    pub mean_ms: Option<f64>,
    /// The median.
    pub p50_ms: Option<f64>,
    /// The 99th percentile.
    pub p99_ms: Option<f64>,
    /// The 99.9th percentile.
    pub p999_ms: Option<f64>,
}

impl Latency {
    pub(super) fn of<'a>(directions: impl Iterator<Item = &'a Direction>) -> Result<Self> {
        let used = directions.filter(|direction| direction.ios() > 0);
        let parts: Vec<Part> = used.map(Part::new).try_collect()?;
        let mean_ms = weighted_mean(&parts, |part| part.mean_ms);
        Ok(Self {
            mean_ms: (mean_ms > 0.0).then_some(mean_ms),
            p50_ms: percentile(&parts, 50.0),
            p99_ms: percentile(&parts, 99.0),
            p999_ms: percentile(&parts, 99.9),
        })
    }
}

/// One direction of one job.
struct Part {
    ios: f64,
    mean_ms: f64,
    /// Pairs of percent and milliseconds.
    percentiles: Vec<(f64, f64)>,
}

impl Part {
    fn new(direction: &Direction) -> Result<Self> {
        let (total, completion, per_ms) = match direction {
            Direction {
                lat_ns: Some(total),
                clat_ns: Some(clat),
                ..
            } => (total, clat, 1e6),
            Direction {
                lat: Some(total),
                clat: Some(clat),
                ..
            } => (total, clat, 1e3),
            _ => bail!("missing field `lat_ns` or `clat_ns`"),
        };
        // With `sqthread_poll`, some versions count completion time from the start of the job.
        let completion_is_sound = total.mean == 0.0 || completion.mean <= total.mean * 1.5;
        let use_completion = total.percentile.is_empty() && completion_is_sound;
        let listed = if use_completion { completion } else { total };
        let percentiles = (listed.percentile.iter())
            .filter_map(|(percent, time)| Some((percent.parse().ok()?, time / per_ms)))
            .filter(|&(percent, ms)| percent > 0.0 && ms > 0.0);
        Ok(Self {
            ios: direction.ios() as f64,
            mean_ms: total.mean / per_ms,
            percentiles: percentiles.collect(),
        })
    }

    /// The percentage of its requests that are known to have taken at most `limit_ms`.
    fn percent_within(&self, limit_ms: f64) -> f64 {
        let within = self.percentiles.iter().filter(|(_, ms)| *ms <= limit_ms);
        within.map(|(percent, _)| *percent).fold(0.0, f64::max)
    }
}

fn weighted_mean(parts: &[Part], value: impl Fn(&Part) -> f64) -> f64 {
    let ios: f64 = parts.iter().map(|part| part.ios).sum();
    parts.iter().map(|part| value(part) * part.ios / ios).sum()
}

/// Percentiles cannot be averaged, but shares of requests can: this is the lowest listed time
/// that `percent` of all requests are known to meet. For one part it is fio's own figure.
fn percentile(parts: &[Part], percent: f64) -> Option<f64> {
    let listed = parts.iter().flat_map(|part| &part.percentiles);
    let times = listed.map(|(_, ms)| *ms).sorted_by(f64::total_cmp);
    let times = times.collect_vec();
    let too_low = |&ms: &f64| weighted_mean(parts, |p| p.percent_within(ms)) < percent - 1e-4;
    times.get(times.partition_point(too_low)).copied()
}
