//! A drive's limits under each pattern that it was swept with, and how a sample stands against them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ssdwall_dataset::Pattern;
use ssdwall_kernel::Activity;
use ssdwall_limits::{Limits, Standing};

/// A curve that never reached its wall would have gone at least this far above its fastest run.
pub(crate) const BOUND_TO_WALL: f64 = 1.15;
/// The margin of a wall that came without an interval.
pub(crate) const USUAL_MARGIN: f64 = 0.02;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile(pub(crate) BTreeMap<Pattern, Limits>);

/// How well its limits explain a sample. Under steady load, either the bandwidth is at the wall or
/// the await is the unloaded one.
fn plausibility(standing: &Standing) -> f64 {
    let oddness = standing.used.max(standing.wait.recip()).ln().abs();
    ((oddness + USUAL_MARGIN) * (1.0 + standing.limit.distance.powi(2))).powi(-4)
}

impl Profile {
    /// A sample against the limits that explain it best, since the kernel does not show the pattern.
    /// Where two do about as well, the answer moves smoothly from one to the other.
    pub(crate) fn standing(&self, activity: &Activity) -> Option<Standing> {
        let patterns = self.0.values().filter(|_| activity.traffic.iops() > 0.0);
        let standings =
            patterns.map(|limits| Standing::new(limits.at(&activity.traffic), activity));
        standings.reduce(|a, b| {
            let weight = 1.0 / (1.0 + plausibility(&a) / plausibility(&b));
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
