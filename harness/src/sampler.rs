//! Samples the kernel's counters while fio runs, and decides when it has run enough.

use anyhow::Result;
use ssdwall_dataset::Stop;
use ssdwall_kernel::Interval;

use crate::testbed::{Sampled, Testbed};

/// A point may stop once the standard error of its bandwidth is this share of it.
const PRECISION: f64 = 0.015;

/// How long to sample.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplingRule {
    pub(crate) ramp_seconds: f64,
    /// The ramp also lasts until this many requests are done, for up to `max_seconds` more.
    pub(crate) ramp_requests: u64,
    pub(crate) sample_seconds: f64,
    pub(crate) min_seconds: f64,
    pub(crate) max_seconds: f64,
    /// Until it has this many requests, it may run on to twice `max_seconds`.
    pub(crate) least_requests: f64,
    /// It may end early once the bandwidth is plainly under this, where its exact value matters less.
    pub(crate) saturated_from: f64,
}

impl SamplingRule {
    fn longest_ramp_seconds(&self) -> f64 {
        self.ramp_seconds
            + if self.ramp_requests > 0 {
                self.max_seconds
            } else {
                0.0
            }
    }

    /// A time that no run outlasts.
    pub(crate) fn longest_seconds(&self) -> f64 {
        let times = if self.least_requests > 0.0 { 2.0 } else { 1.0 };
        self.longest_ramp_seconds() + times * self.max_seconds + 1.5 * self.sample_seconds
    }
}

/// What was seen of one run.
#[derive(Debug, Default)]
pub(crate) struct SampledRun {
    /// Each interval after the ramp, with its end in seconds from the start of the I/O.
    pub(crate) samples: Vec<(f64, Interval)>,
    /// Why sampling ended, unless fio or the device gave out first.
    pub(crate) stop: Option<Stop>,
}

impl SampledRun {
    pub(crate) fn sum(&self, of: impl Fn(&Interval) -> f64) -> f64 {
        self.samples.iter().map(|(_, interval)| of(interval)).sum()
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.sum(|interval| interval.seconds)
    }

    pub(crate) fn bytes_per_s(&self) -> f64 {
        self.sum(|interval| interval.bytes() as f64) / self.seconds()
    }

    /// The standard error of the bandwidth, from two samples on.
    pub(crate) fn error_bytes_per_s(&self) -> Option<f64> {
        let (mean, count) = (self.bytes_per_s(), self.samples.len() as f64);
        let squares = self.sum(|interval| (interval.statistics().bytes_per_s - mean).powi(2));
        (count > 1.0).then(|| (squares / (count - 1.0) / count).sqrt())
    }

    fn reason_to_stop(&self, rule: &SamplingRule) -> Option<Stop> {
        let has_run = |seconds| (self.samples.len() as f64 + 0.5) * rule.sample_seconds > seconds;
        let has_enough = self.sum(|interval| interval.requests() as f64) >= rule.least_requests;
        if has_run(rule.max_seconds * if has_enough { 1.0 } else { 2.0 }) {
            return Some(Stop::Time);
        }
        has_run(rule.min_seconds).then_some(())?;
        let (mean, error) = (self.bytes_per_s(), self.error_bytes_per_s()?);
        let room = (rule.saturated_from - mean).min(0.1 * mean);
        (error < PRECISION * mean || 2.5 * error < room).then_some(Stop::Tight)
    }
}

/// Samples the load that has just started, from the end of its ramp until `rule` is satisfied.
pub(crate) fn record(testbed: &mut dyn Testbed, rule: &SamplingRule) -> Result<SampledRun> {
    let mut run = SampledRun::default();
    let (mut elapsed, mut requests, mut is_ramp) = (0.0, 0, true);
    while run.stop.is_none() {
        let seconds = match (is_ramp, elapsed) {
            (true, 0.0) => rule.ramp_seconds,
            (true, _) => rule.sample_seconds / 2.0,
            (false, _) => rule.sample_seconds,
        };
        match testbed.sample(seconds)? {
            Sampled::Ended => break,
            Sampled::WriteLimit => run.stop = Some(Stop::WriteLimit),
            Sampled::Counted(interval) if is_ramp => {
                (elapsed, requests) = (elapsed + interval.seconds, requests + interval.requests());
                is_ramp = requests < rule.ramp_requests && elapsed < rule.longest_ramp_seconds();
            }
            Sampled::Counted(interval) => {
                elapsed += interval.seconds;
                run.samples.push((elapsed, interval));
                run.stop = run.reason_to_stop(rule);
            }
        }
    }
    Ok(run)
}
