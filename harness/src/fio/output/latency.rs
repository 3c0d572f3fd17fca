//! One latency distribution from those of several jobs and directions, or from every request's time.

use anyhow::{Result, bail};
use itertools::Itertools;
use ssdwall_dataset::{Histogram, Point};
use ssdwall_table::rounded;

use super::document::{Direction, Entry};

/// Where the buckets of a histogram end when every request's time is known.
const BUCKET_PERCENTS: [f64; 27] = [
    1.0, 10.0, 25.0, 40.0, 50.0, 60.0, 70.0, 80.0, 85.0, 90.0, 93.0, 95.0, 96.5, 97.5, 98.0, 98.5,
    99.0, 99.3, 99.5, 99.7, 99.8, 99.9, 99.95, 99.98, 99.99, 99.999, 100.0,
];

/// Latency from submission to completion. A figure is absent if fio was told not to measure it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Latency {
    /// The mean.
    pub mean_ms: Option<f64>,
    /// The median.
    pub p50_ms: Option<f64>,
    /// The 99th percentile.
    pub p99_ms: Option<f64>,
    /// The 99.9th percentile.
    pub p999_ms: Option<f64>,
    /// The part of the mean that passed in the call that submits a request.
    pub submission_ms: Option<f64>,
    /// The means of reads and of writes.
    pub direction_means_ms: [Option<f64>; 2],
    /// The histograms of reads and of writes.
    pub histograms: [Option<Histogram>; 2],
}

impl Latency {
    pub(super) fn of(entries: &[&Entry]) -> Result<Self> {
        let parts = |direction: fn(&Entry) -> &Direction| -> Result<Vec<Part>> {
            let used = entries.iter().map(|entry| direction(entry));
            used.filter(|d| d.ios() > 0).map(Part::new).collect()
        };
        let by_direction = [parts(|entry| &entry.read)?, parts(|entry| &entry.write)?];
        let all = by_direction.concat();
        let mean = |parts: &[Part], ms: fn(&Part) -> f64| {
            Some(weighted_mean(parts, ms)).filter(|&mean| mean > 0.0)
        };
        let [p50_ms, p99_ms, p999_ms] = [50.0, 99.0, 99.9].map(percentile_of(&all));
        Ok(Self {
            mean_ms: mean(&all, |part| part.mean_ms),
            p50_ms,
            p99_ms,
            p999_ms,
            submission_ms: mean(&all, |part| part.submission_ms),
            direction_means_ms: (by_direction.each_ref()).map(|parts| mean(parts, |p| p.mean_ms)),
            histograms: by_direction.each_ref().map(|parts| histogram(parts)),
        })
    }

    /// That of reads and writes with these times.
    pub fn of_requests(reads_ms: Vec<f64>, writes_ms: Vec<f64>) -> Self {
        let mut by_direction = [reads_ms, writes_ms];
        for times in &mut by_direction {
            times.sort_unstable_by(f64::total_cmp);
        }
        let all = by_direction[0].iter().merge(&by_direction[1]);
        let all = all.copied().collect_vec();
        let mean = |times: &Vec<f64>| {
            (!times.is_empty()).then(|| times.iter().sum::<f64>() / times.len() as f64)
        };
        let percentile = |sorted: &[f64], percent: f64| {
            let rank = (sorted.len() as f64 * percent / 100.0).ceil() as usize;
            sorted.get(rank.checked_sub(1)?).copied()
        };
        let histogram = |sorted: &Vec<f64>| {
            let end = |&percent: &f64| Some((percent, percentile(sorted, percent)?));
            Histogram::from_percentiles(sorted.len() as u64, BUCKET_PERCENTS.iter().filter_map(end))
        };
        Self {
            mean_ms: mean(&all),
            p50_ms: percentile(&all, 50.0),
            p99_ms: percentile(&all, 99.0),
            p999_ms: percentile(&all, 99.9),
            submission_ms: None,
            direction_means_ms: by_direction.each_ref().map(mean),
            histograms: by_direction.each_ref().map(histogram),
        }
    }

    /// Fills in the latencies of `point`. What a search decides by is rounded as it will be stored.
    pub(crate) fn store_in(&self, point: &mut Point) {
        point.latency_mean_ms = self.mean_ms;
        point.latency_p50_ms = self.p50_ms;
        point.latency_p99_ms = self.p99_ms;
        point.latency_p999_ms = self.p999_ms;
        [point.read_mean_ms, point.write_mean_ms] =
            self.direction_means_ms.map(|mean| mean.map(rounded));
        [point.read_histogram, point.write_histogram] = self.histograms.clone();
    }
}

/// One direction of one job.
#[derive(Clone)]
struct Part {
    ios: f64,
    mean_ms: f64,
    submission_ms: f64,
    max_ms: f64,
    /// Pairs of percent and milliseconds.
    percentiles: Vec<(f64, f64)>,
}

impl Part {
    fn new(direction: &Direction) -> Result<Self> {
        let (total, completion, submission, per_ms) = match direction {
            Direction {
                lat_ns: Some(total),
                clat_ns: Some(clat),
                slat_ns,
                ..
            } => (total, clat, slat_ns, 1e6),
            Direction {
                lat: Some(total),
                clat: Some(clat),
                slat,
                ..
            } => (total, clat, slat, 1e3),
            _ => bail!("missing field `lat_ns` or `clat_ns`"),
        };
        // With `sqthread_poll`, some versions count completion time from the start of the job.
        let completion_is_sound = total.mean == 0.0 || completion.mean <= total.mean * 1.5;
        let use_completion = total.percentile.is_empty() && completion_is_sound;
        let listed = if use_completion { completion } else { total };
        let submission_ms = submission.as_ref().map_or(0.0, |times| times.mean / per_ms);
        // Completion times leave out the submission, of which only the mean is known.
        let before_ms = if use_completion { submission_ms } else { 0.0 };
        let percentiles = (listed.percentile.iter())
            .filter_map(|(percent, time)| Some((percent.parse().ok()?, time / per_ms)))
            .filter(|&(percent, ms)| percent > 0.0 && ms > 0.0)
            .map(|(percent, ms)| (percent, before_ms + ms));
        Ok(Self {
            ios: direction.ios() as f64,
            mean_ms: total.mean / per_ms,
            submission_ms,
            max_ms: before_ms + listed.max / per_ms,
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

/// Percentiles cannot be averaged, but shares of requests can: this gives the lowest listed time
/// that a percentage of all requests are known to meet. For one part it is fio's own figure.
fn percentile_of(parts: &[Part]) -> impl Fn(f64) -> Option<f64> {
    let listed = parts.iter().flat_map(|part| &part.percentiles);
    let times = listed.map(|(_, ms)| *ms).sorted_by(f64::total_cmp);
    let times = times.collect_vec();
    move |percent| {
        let too_low = |&ms: &f64| weighted_mean(parts, |p| p.percent_within(ms)) < percent - 1e-4;
        times.get(times.partition_point(too_low)).copied()
    }
}

/// Its buckets end at the percentiles that fio listed.
fn histogram(parts: &[Part]) -> Option<Histogram> {
    let listed = parts.first().filter(|part| !part.percentiles.is_empty())?;
    let percentile = percentile_of(parts);
    let ends = (listed.percentiles.iter())
        .filter_map(|&(percent, _)| Some((percent, percentile(percent)?)));
    let max_ms = parts.iter().map(|part| part.max_ms).fold(0.0, f64::max);
    let requests: f64 = parts.iter().map(|part| part.ios).sum();
    Histogram::from_percentiles(requests as u64, ends.chain([(100.0, max_ms)]))
}
