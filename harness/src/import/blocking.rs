//! Finds the runs whose queue depth was not real.
//!
//! An asynchronous engine can block in the call that submits a request: on buffered files, on writes
//! that extend a file, and on some filesystems always. Each job then has one request at the drive,
//! whatever its `iodepth`, and the flat curve that results is not the drive's wall. But submission
//! also blocks when the kernel's queue is full, so one run alone does not tell.

use ssdwall_kernel::Interval;

use crate::audit::BUSY_CORE_PERCENT;
use crate::fio::output::Group;

/// A job that spends this share of its time in submission, and not on the CPU, waits there.
const BLOCKED_SHARE: f64 = 0.7;

/// What one run shows of the way that its requests were submitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Submission {
    /// Its jobs had several requests at the drive each.
    Queued,
    /// Its jobs spent their time waiting to submit.
    Blocked,
    /// It never tried to have several, or it did not time its submissions.
    Unknown,
}

impl Submission {
    pub(super) fn of(group: &Group, depth: u32, kernel: Option<&Interval>) -> Self {
        let jobs = f64::from(group.jobs);
        let requests_at_drive = kernel.map_or(0.0, |interval| {
            let seen = interval.statistics();
            // A request that was split stood in the queue several times.
            seen.queue_size * group.iops() / seen.iops
        });
        let share = (group.latency.submission_ms).map(|ms| ms / 1e3 * group.iops() / jobs);
        match share {
            _ if depth == 1 => Self::Unknown,
            _ if requests_at_drive > 1.5 * jobs => Self::Queued,
            // Past 1, requests were submitted in batches, and each was charged for the whole call.
            Some(BLOCKED_SHARE..1.1) if group.cpu_percent < BUSY_CORE_PERCENT => Self::Blocked,
            Some(..BLOCKED_SHARE) => Self::Queued,
            _ => Self::Unknown,
        }
    }
}
