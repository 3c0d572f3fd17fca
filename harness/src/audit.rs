//! Checks a run against the kernel's account of it.

use ssdwall_dataset::{Finding, rate_tolerance};
use ssdwall_kernel::Interval;

use crate::fio::output::Group;
use crate::sampler::SampledRun;
use crate::step::{LoadMode, Step};
use crate::testbed::Setup;

/// The kernel's bytes may differ from fio's by this share.
const BYTE_TOLERANCE: f64 = 0.05;
/// A filesystem's journal may add this much to the kernel's bytes.
const HOUSEKEEPING_BYTES: f64 = 256.0 * 1024.0;
/// The kernel never sees the whole load, since some requests are always with fio.
const LEAST_QUEUE_SHARE: f64 = 0.6;
/// On the fastest drives, one or two requests spend most of their time outside the kernel's count.
const LEAST_QUEUE_SHARE_OF_TWO: f64 = 0.25;
/// A core that is this busy holds requests back.
pub(crate) const BUSY_CORE_PERCENT: f64 = 90.0;
/// A load that gets this share of a cgroup's limit is held by it.
const THROTTLED_SHARE: f64 = 0.9;

/// One run, as fio and the kernel saw it.
pub(crate) struct Audit<'a> {
    pub(crate) step: &'a Step,
    pub(crate) setup: &'a Setup,
    pub(crate) fio: &'a Group,
    /// What the kernel counted from before fio started until it ended.
    pub(crate) total: &'a Interval,
    pub(crate) sampled: &'a SampledRun,
    /// The most that the drive has given to any workload.
    pub(crate) best_bytes_per_s: f64,
}

impl Audit<'_> {
    /// What is wrong with the run.
    pub(crate) fn findings(&self) -> Vec<Finding> {
        if (self.total.bytes() as f64) < self.fio_bytes() * (1.0 - BYTE_TOLERANCE) {
            return vec![Finding::BytesMissing];
        }
        let best = self.best_bytes_per_s.max(self.top_bytes_per_s());
        if self.other_bytes_per_s().max(self.other_share() * best) > BYTE_TOLERANCE * best {
            return vec![Finding::OtherIo];
        }
        let last_sample = self.sampled.stop.and(self.sampled.samples.last());
        if last_sample.is_none_or(|(end, _)| self.fio.runtime.as_secs_f64() < end - 0.03) {
            return vec![Finding::EndedEarly];
        }
        match self.step.mode {
            // fio spins while it waits for an arrival, so its CPU use tells nothing here.
            LoadMode::Open { critical_load, .. } => {
                self.missed_rate(critical_load).into_iter().collect()
            }
            _ if self.is_throttled() => vec![Finding::HostLimited, Finding::Throttled],
            _ if self.is_out_of_cpu() => vec![Finding::HostLimited],
            _ if self.is_queue_short() => vec![Finding::HostLimited, Finding::QueueShort],
            _ => Vec::new(),
        }
    }

    /// The bandwidth that fio would have had to itself after its ramp, and the standard error. The
    /// kernel's samples tell how fio's bytes were spread.
    pub(crate) fn bandwidth(&self) -> (f64, Option<f64>) {
        let mut ours = self.fio_bytes() / self.total.bytes() as f64;
        let (after_ramp, whole) = (ours * self.sampled.bytes_per_s(), self.fio.bytes_per_s());
        let is_open_loop = self.step.offered_bytes_per_s().is_some();
        // A long stall fell wholly outside the samples, or took all of them.
        if (whole < 0.8 * after_ramp || after_ramp == 0.0) && !is_open_loop {
            return (whole, Some((whole - after_ramp).abs()));
        }
        if !is_open_loop {
            ours *= 1.0 + self.other_share();
        }
        let error = self.sampled.error_bytes_per_s();
        (
            ours * self.sampled.bytes_per_s(),
            error.map(|error| ours * error),
        )
    }

    /// What the kernel counted beyond all that fio's requests can explain.
    pub(crate) fn other_bytes_per_s(&self) -> f64 {
        let copies = self.fio.written_bytes as f64 * f64::from(self.setup.disks - 1);
        let explained = self.fio_bytes() + copies + HOUSEKEEPING_BYTES;
        (self.total.bytes() as f64 - explained).max(0.0) / self.total.seconds
    }

    /// The share of the curve's top that other I/O took. It is at least what that I/O would be in
    /// requests of this size, or in bytes if that is less.
    fn other_share(&self) -> f64 {
        let merges = self.total.read_merges + self.total.write_merges;
        let requests = (self.total.requests() + merges).saturating_sub(self.fio.ios);
        let by_requests = (requests * self.step.workload.block_bytes) as f64 / self.total.seconds;
        by_requests.min(self.other_bytes_per_s()) / self.top_bytes_per_s()
    }

    fn top_bytes_per_s(&self) -> f64 {
        self.step.top_bytes_per_s.max(self.fio.bytes_per_s())
    }

    fn fio_bytes(&self) -> f64 {
        (self.fio.read_bytes + self.fio.written_bytes) as f64
    }

    fn missed_rate(&self, critical_load: u32) -> Option<Finding> {
        let offered = self.step.offered_bytes_per_s()?;
        let arrivals = offered * self.sampled.seconds() / self.step.workload.block_bytes as f64;
        let tolerance = rate_tolerance(arrivals);
        let most_seen = LEAST_QUEUE_SHARE * f64::from(self.setup.queue_slots);
        let full_queue = f64::from(critical_load).min(most_seen).max(2.0);
        match self.bandwidth().0 / offered - 1.0 {
            excess if excess > tolerance => Some(Finding::RateExceeded),
            excess if excess > -tolerance => None,
            _ if self.queue() >= full_queue && !self.is_throttled() => Some(Finding::FellBehind),
            _ => Some(Finding::RateNotReached),
        }
    }

    fn is_throttled(&self) -> bool {
        let throttles = self.setup.throttles;
        let bytes = [self.fio.read_bytes, self.fio.written_bytes];
        (0..2).any(|direction| {
            let by_iops =
                throttles.iops[direction].map(|iops| iops * self.step.workload.block_bytes as f64);
            let rate = bytes[direction] as f64 / self.fio.runtime.as_secs_f64();
            let mut limits = by_iops.into_iter().chain(throttles.bytes_per_s[direction]);
            limits.any(|limit| rate >= THROTTLED_SHARE * limit)
        })
    }

    fn is_out_of_cpu(&self) -> bool {
        let cores =
            f64::from(self.setup.cores).min(self.setup.throttles.cores.unwrap_or(f64::INFINITY));
        self.fio.cpu_percent >= BUSY_CORE_PERCENT * (cores / f64::from(self.step.jobs)).min(1.0)
    }

    /// A job's CPU time can hide a full core: interrupts, a quota and a shared core all lower it.
    /// But whatever holds requests back in the host keeps them out of the kernel's queue.
    fn is_queue_short(&self) -> bool {
        let share = match self.step.load {
            ..=2 => LEAST_QUEUE_SHARE_OF_TWO,
            _ => LEAST_QUEUE_SHARE,
        };
        self.queue() < share * f64::from(self.step.load.min(self.setup.queue_slots))
    }

    /// The mean number of fio's requests that the kernel had outstanding.
    fn queue(&self) -> f64 {
        let unmerged_queue = |interval: &Interval| {
            let seen = interval.statistics();
            // Requests that were merged stood in the queue as one.
            let completed = seen.queue_size * (1.0 + seen.merges_per_s / seen.iops.max(1.0));
            // A request's time is counted only when it completes.
            completed.max(interval.in_flight as f64)
        };
        self.sampled.sum(unmerged_queue) / self.sampled.samples.len() as f64
    }
}
