//! Checks a run against the kernel's account of it.

use ssdwall_dataset::Finding;
use ssdwall_kernel::Interval;

use crate::fio::output::Group;
use crate::sampler::SampledRun;
use crate::step::{LoadMode, Step};

/// The kernel's bytes may differ from fio's by this share.
const BYTE_TOLERANCE: f64 = 0.05;
/// A filesystem's journal may add this much to the kernel's bytes.
const HOUSEKEEPING_BYTES: f64 = 256.0 * 1024.0;
/// The kernel never sees the whole load, since some requests are always with fio.
/// Just over a quarter, so that a synchronous engine shows from load 4.
const LEAST_QUEUE_SHARE: f64 = 0.26;
/// A core that is this busy holds requests back.
pub(crate) const BUSY_CORE_PERCENT: f64 = 90.0;

/// What space a run on this machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostLimits {
    pub(crate) cores: u32,
    /// The disks under the target. A mirror writes to each.
    pub(crate) disks: u32,
    /// The kernel counts no more requests than this at once.
    pub(crate) queue_slots: u32,
}

/// What is wrong with a run that fio reported as `run`, and the kernel counted as `total`.
pub(crate) fn findings(
    step: &Step,
    run: &Group,
    total: &Interval,
    sampled: &SampledRun,
    host: HostLimits,
) -> Vec<Finding> {
    let fio_bytes = (run.read_bytes + run.written_bytes) as f64;
    let kernel_bytes = total.bytes() as f64;
    if kernel_bytes < fio_bytes * (1.0 - BYTE_TOLERANCE) {
        return vec![Finding::BytesMissing];
    }
    let most_bytes = fio_bytes + run.written_bytes as f64 * f64::from(host.disks - 1);
    if kernel_bytes > most_bytes * (1.0 + BYTE_TOLERANCE) + HOUSEKEEPING_BYTES {
        return vec![Finding::OtherIo];
    }
    let (Some(_), Some((sampled_seconds, _))) = (sampled.stop, sampled.samples.last()) else {
        return vec![Finding::EndedEarly];
    };
    if run.runtime.as_secs_f64() < sampled_seconds - 0.03 {
        return vec![Finding::EndedEarly];
    }
    let cores_per_job = f64::from(host.cores) / f64::from(step.jobs);
    let is_host_limited = run.cpu_percent >= BUSY_CORE_PERCENT * cores_per_job.min(1.0);
    let finding = match step.mode {
        // fio spins while it waits for an arrival, so its CPU use tells nothing here.
        LoadMode::Open { is_below_wall, .. } => {
            (is_below_wall && missed_rate(step, run)).then_some(Finding::RateNotReached)
        }
        _ if is_host_limited => Some(Finding::HostLimited),
        _ => missed_load(step, sampled, host).then_some(Finding::LoadNotReached),
    };
    finding.into_iter().collect()
}

fn missed_rate(step: &Step, run: &Group) -> bool {
    let achieved = run.bytes_per_s() / step.offered_bytes_per_s().unwrap_or(f64::NAN);
    // Four standard deviations of a Poisson count.
    let tolerance = 0.05 + 4.0 / (run.ios as f64).sqrt();
    achieved < 1.0 - tolerance
}

fn missed_load(step: &Step, sampled: &SampledRun, host: HostLimits) -> bool {
    // Requests that were merged stood in the queue as one.
    let unmerged_queue = |(_, interval): &(f64, Interval)| {
        let seen = interval.statistics();
        let completed = seen.queue_size * (1.0 + seen.merges_per_s / seen.iops.max(1.0));
        // A request's time is counted only when it completes.
        completed.max(interval.in_flight as f64)
    };
    let queues = sampled.samples.iter().map(unmerged_queue);
    let queue = queues.sum::<f64>() / sampled.samples.len() as f64;
    // On the fastest drives, a lone request spends most of its time outside the kernel's count.
    step.load > 2 && queue < LEAST_QUEUE_SHARE * f64::from(step.load.min(host.queue_slots))
}
