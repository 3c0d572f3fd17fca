//! How a reading stands against its drive's limits.

use ssdwall_kernel::Activity;

use crate::limits::Limit;

/// A queue below this is the kernel's rounding, or a device that does not count it.
pub const TINY_QUEUE: f64 = 1e-3;
/// A drive that is full above this share of its wall has not slowed: walls are not known better.
pub const FULL_SPEED: f64 = 0.9;
/// No burst or error of interpolation takes a drive this far past its wall.
pub const IMPOSSIBLE_SHARE: f64 = 1.6;
/// An await this many times what random arrivals explain is that of a slower drive.
pub const SLOW_WAIT: f64 = 2.0;
/// A drive that was busy for less than this share of a sample was not full throughout.
pub const LEAST_BUSY: f64 = 0.5;
/// Under a light load, drives of one kind have the same await within this factor.
const SAME_AWAIT: f64 = 2.5;

/// A sample, measured against its drive's limits.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// Its share of the wall, or of the lower bound.
    pub used: f64,
    /// Its await over the unloaded await.
    pub wait: f64,
    /// Its queue over the critical one.
    pub queue: f64,
    /// The limits at its mix.
    pub limit: Limit,
}

impl Standing {
    /// A sample that holds requests, against the `limit` at its mix. If that tells no latency, the
    /// await and the queue count as none.
    pub fn new(limit: Limit, activity: &Activity) -> Self {
        let (queue, iops) = (activity.queue().max(TINY_QUEUE), activity.traffic.iops());
        Self {
            used: limit.used_by(&activity.traffic),
            // By Little's law, the await is the queue over the rate.
            wait: limit
                .queueing
                .map_or(0.0, |queueing| 1e3 * queue / iops / queueing.unloaded_ms),
            queue: limit
                .queueing
                .map_or(0.0, |queueing| queue / queueing.critical_queue),
            limit,
        }
    }

    /// Whether the queue is short enough for the await to tell one kind of drive from another.
    pub fn is_light(&self) -> bool {
        self.queue < 0.7
    }

    /// Whether the await is about that of the limits' own drive under a light load.
    pub fn has_unloaded_await(&self) -> bool {
        self.wait.max(self.wait.recip()) < SAME_AWAIT
    }

    /// Whether the await is far beyond what the bandwidth can explain. At a used share `u`, random
    /// arrivals lengthen it by at most `1 / (1 - u)`; this allows [`SLOW_WAIT`] times that, up to [`FULL_SPEED`].
    pub fn is_too_slow(&self) -> bool {
        self.wait > SLOW_WAIT / (1.0 - self.used.min(FULL_SPEED))
    }

    /// Whether the drive may have run at its wall for part of the sample, and been idle for the rest.
    /// That gives the same means as a slow drive.
    pub fn had_a_rest(&self, activity: &Activity) -> bool {
        activity.busy() < LEAST_BUSY || self.used >= FULL_SPEED * activity.busy()
    }

    /// Whether the drive had no more to give, though it ran below its wall.
    pub fn is_slowed(&self, activity: &Activity) -> bool {
        self.queue > 1.0 && self.is_too_slow() && !self.had_a_rest(activity)
    }
}
