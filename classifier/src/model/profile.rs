//! A drive's limits under each pattern that it was swept with, and how a sample stands against them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ssdwall_dataset::Pattern;
use ssdwall_kernel::Activity;
use ssdwall_limits::{Limit, Limits};

/// A queue below this is the kernel's rounding, or a device that does not count it.
pub(crate) const TINY_QUEUE: f64 = 1e-3;
/// A curve that never reached its wall would have gone at least this far above its fastest run.
pub(crate) const BOUND_TO_WALL: f64 = 1.15;
/// The margin of a wall that came without an interval.
pub(crate) const USUAL_MARGIN: f64 = 0.02;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile(pub(crate) BTreeMap<Pattern, Limits>);

/// A sample, measured against its drive's limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    /// Its share of the wall, or of the lower bound.
    pub(crate) used: f64,
    /// Its await over the unloaded await.
    pub(crate) wait: f64,
    /// Its queue over the critical one.
    pub(crate) queue: f64,
    pub(crate) limit: Limit,
}

impl Standing {
    /// A sample that holds requests, against the `limit` at its mix. If that tells no latency, the
    /// await and the queue count as none.
    pub(crate) fn new(limit: Limit, activity: &Activity) -> Self {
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

    /// Whether the await is far beyond what the bandwidth can explain. At a used share `u`, random
    /// arrivals lengthen it by at most `1 / (1 - u)`; this allows twice that, up to 90% of the wall.
    pub(crate) fn is_too_slow(&self) -> bool {
        self.wait > 2.0 / (1.0 - self.used.min(0.9))
    }

    /// Whether the drive has no more to give, whatever its bandwidth.
    pub(crate) fn is_overwhelmed(&self) -> bool {
        self.queue > 1.0 && self.is_too_slow()
    }

    /// How well its limits explain the sample. Under steady load, either the bandwidth is at the wall or
    /// the await is the unloaded one.
    fn plausibility(&self) -> f64 {
        let oddness = self.used.max(self.wait.recip()).ln().abs();
        ((oddness + USUAL_MARGIN) * (1.0 + self.limit.distance.powi(2))).powi(-4)
    }
}

impl Profile {
    /// A sample against the limits that explain it best, since the kernel does not show the pattern.
    /// Where two do about as well, the answer moves smoothly from one to the other.
    pub(crate) fn standing(&self, activity: &Activity) -> Option<Standing> {
        let patterns = self.0.values().filter(|_| activity.traffic.iops() > 0.0);
        let standings =
            patterns.map(|limits| Standing::new(limits.at(&activity.traffic), activity));
        standings.reduce(|a, b| {
            let weight = 1.0 / (1.0 + a.plausibility() / b.plausibility());
            let between = |a: f64, b: f64| a + weight * (b - a);
            Standing {
                used: between(a.used, b.used),
                wait: between(a.wait, b.wait),
                queue: between(a.queue, b.queue),
                limit: if weight < 0.5 { a.limit } else { b.limit },
            }
        })
    }
}
