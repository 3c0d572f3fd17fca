//! Samples the kernel's counters while fio runs, and decides when it has run enough.

use std::time::{Duration, Instant};

use anyhow::Result;
use ssdwall_dataset::Stop;
use ssdwall_kernel::{Interval, Snapshot};

use crate::fio::process::FioProcess;
use crate::interrupt::pause;
use crate::safety::Target;

/// A point may stop once the standard error of its bandwidth is this share of it.
const PRECISION: f64 = 0.015;
const TICK: Duration = Duration::from_millis(4);
/// fio takes this long to start only if it is stuck.
const START_LIMIT: Duration = Duration::from_secs(60);

/// How long to sample.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplingRule {
    pub(crate) ramp_seconds: f64,
    pub(crate) sample_seconds: f64,
    pub(crate) min_seconds: f64,
    pub(crate) max_seconds: f64,
    /// It may end early once the bandwidth is plainly under this, where its exact value matters less.
    pub(crate) saturated_from: f64,
    /// It ends before this much is written.
    pub(crate) write_allowance: u64,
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
    pub(crate) fn bytes_per_s(&self) -> f64 {
        let sum = |of: fn(&Interval) -> f64| self.samples.iter().map(|s| of(&s.1)).sum::<f64>();
        sum(|interval| interval.bytes() as f64) / sum(|interval| interval.seconds)
    }

    /// The standard error of the bandwidth, from two samples on.
    pub(crate) fn error_bytes_per_s(&self) -> Option<f64> {
        let (mean, count) = (self.bytes_per_s(), self.samples.len() as f64);
        let rates = self.samples.iter().map(|s| s.1.statistics().bytes_per_s);
        let squares: f64 = rates.map(|rate| (rate - mean).powi(2)).sum();
        (count > 1.0).then(|| (squares / (count - 1.0) / count).sqrt())
    }

    fn reason_to_stop(&self, rule: &SamplingRule) -> Option<Stop> {
        let has_run = |seconds| (self.samples.len() as f64 + 0.5) * rule.sample_seconds > seconds;
        let mean = self.bytes_per_s();
        let room = (rule.saturated_from - mean).min(0.1 * mean);
        let is_tight = |error| error < PRECISION * mean || 2.5 * error < room;
        if has_run(rule.max_seconds) {
            Some(Stop::Time)
        } else {
            (has_run(rule.min_seconds) && self.error_bytes_per_s().is_some_and(is_tight))
                .then_some(Stop::Tight)
        }
    }
}

/// Samples `target`'s device from the end of `fio`'s ramp until `rule` is satisfied. `before` is from
/// before fio started.
pub(crate) fn record(
    target: &Target,
    fio: &mut FioProcess,
    before: &Snapshot,
    rule: &SamplingRule,
) -> Result<SampledRun> {
    let mut sampled = SampledRun::default();
    let Some(start) = await_io(target, fio)? else {
        return Ok(sampled);
    };
    let mut due = start + Duration::from_secs_f64(rule.ramp_seconds);
    let mut previous: Option<Snapshot> = None;
    while sampled.stop.is_none() {
        pause(TICK.min(due.saturating_duration_since(Instant::now())))?;
        let now = target.device.snapshot()?;
        let (Some(total), false) = (now.since(before), fio.has_ended()?) else {
            break;
        };
        let elapsed = now.taken.duration_since(start).as_secs_f64();
        if is_near_allowance(&total, elapsed, rule.write_allowance) {
            sampled.stop = Some(Stop::WriteLimit);
        } else if now.taken >= due {
            if let Some(interval) = previous.and_then(|previous| now.since(&previous)) {
                sampled.samples.push((elapsed, interval));
                sampled.stop = sampled.reason_to_stop(rule);
            }
            due = now.taken + Duration::from_secs_f64(rule.sample_seconds);
            previous = Some(now);
        }
    }
    Ok(sampled)
}

/// Leaves room for what fio writes before it hears that it is to stop.
fn is_near_allowance(total: &Interval, elapsed: f64, allowance: u64) -> bool {
    const REACTION_SECONDS: f64 = 0.05;
    total.written_bytes() as f64 * (1.0 + REACTION_SECONDS / elapsed) > allowance as f64
}

/// When fio's I/O began. Its start-up takes a varying time, so two signs tell: fio has the target
/// open, and the device is busy.
fn await_io(target: &Target, fio: &mut FioProcess) -> Result<Option<Instant>> {
    let mut previous = target.device.snapshot()?;
    let deadline = previous.taken + START_LIMIT;
    while !fio.has_ended()? && previous.taken < deadline {
        pause(TICK)?;
        let now = target.device.snapshot()?;
        let tick = now.since(&previous).unwrap_or_default();
        if tick.requests() + tick.in_flight > 0 && fio.has_opened(target) {
            return Ok(Some(now.taken));
        }
        previous = now;
    }
    Ok(None)
}
