//! What training samples show of a drive's queueing: its wall, its await when unloaded, and the queue at
//! which it reaches the wall, each at any request size and read share.

use std::collections::BTreeMap;

use itertools::Itertools;
use labeler::capacity::Capacity;
use labeler::wall::SATURATED_SHARE;
use serde::{Deserialize, Serialize};
use ssdwall_dataset::{Pattern, Workload};
use ssdwall_kernel::Statistics;

use crate::corpus::Sample;

/// A queue or an await below this is the kernel's rounding, or a device that does not count them.
const TINY: f64 = 1e-3;

/// A drive's limits under each pattern that it was measured with; never empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    first: Limits,
    second: Option<Limits>,
}

/// A time per request grows with size as a drive's cost per request does. So the two awaits are kept as
/// the bandwidth that one request at a time would give, and interpolated like the wall.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Limits {
    wall: Capacity,
    unloaded: Capacity,
    critical: Capacity,
}

/// A sample, measured against its drive's limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ratios {
    /// Bandwidth over the wall.
    pub(crate) bandwidth: f64,
    /// Await over the unloaded await.
    pub(crate) wait: f64,
    /// The queue over the one at which a steady load reaches the wall.
    pub(crate) queue: f64,
}

/// The means of one point's samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) drive: usize,
    pub(crate) point: usize,
    workload: Workload,
    is_open_loop: bool,
    saturated: bool,
    queue_size: f64,
    bytes_per_s: f64,
}

impl Run {
    /// The runs of `samples`, by drive and workload.
    pub(crate) fn all(samples: &[&Sample]) -> Vec<Self> {
        let mut totals = BTreeMap::new();
        for &&Sample {
            drive,
            point,
            workload,
            is_open_loop,
            saturated,
            statistics,
        } in samples
        {
            let run = Self {
                drive,
                point,
                workload,
                is_open_loop,
                saturated,
                queue_size: 0.0,
                bytes_per_s: 0.0,
            };
            let (run, count) = totals
                .entry((drive, workload, point, saturated))
                .or_insert((run, 0.0));
            *count += 1.0;
            run.queue_size += (statistics.queue_size - run.queue_size) / *count;
            run.bytes_per_s += (statistics.bytes_per_s - run.bytes_per_s) / *count;
        }
        totals.into_values().map(|(run, _)| run).collect()
    }
}

/// One workload's limits, as the three bandwidths of [`Limits`].
struct Curve {
    workload: Workload,
    wall: f64,
    unloaded: f64,
    critical: f64,
}

impl Profile {
    /// The profile that one drive's `runs`, in order of workload, give; `None` if none was saturated.
    pub(crate) fn fit(runs: &[Run]) -> Option<Self> {
        let curves = runs
            .chunk_by(|a, b| a.workload == b.workload)
            .filter_map(Curve::fit)
            .collect_vec();
        let limits = |pattern: Pattern| {
            let curves = curves
                .iter()
                .filter(|curve| curve.workload.pattern == pattern);
            let surface = |value: fn(&Curve) -> f64| {
                Capacity::new(curves.clone().map(|curve| (curve.workload, value(curve))))
            };
            Some(Limits {
                wall: surface(|c| c.wall)?,
                unloaded: surface(|c| c.unloaded)?,
                critical: surface(|c| c.critical)?,
            })
        };
        let mut found = [Pattern::Random, Pattern::Sequential]
            .into_iter()
            .filter_map(limits);
        Some(Self {
            first: found.next()?,
            second: found.next(),
        })
    }

    fn limits(&self) -> [&Limits; 2] {
        [&self.first, self.second.as_ref().unwrap_or(&self.first)]
    }

    /// The walls that the samples show, for a drive that came without measured ones.
    pub(crate) fn walls(&self) -> Vec<Capacity> {
        self.limits()
            .into_iter()
            .map(|limits| limits.wall.clone())
            .dedup()
            .collect()
    }

    /// A sample against the limits of each pattern, since which one is running cannot be seen.
    pub(crate) fn ratios(&self, statistics: &Statistics) -> [Ratios; 2] {
        let first = self.first.ratios(statistics);
        [
            first,
            self.second
                .as_ref()
                .map_or(first, |limits| limits.ratios(statistics)),
        ]
    }
}

impl Limits {
    fn ratios(&self, statistics: &Statistics) -> Ratios {
        let size = statistics.request_bytes.max(1.0);
        let at = |surface: &Capacity| surface.bytes_per_s(size, statistics.read_ratio);
        let wall = at(&self.wall);
        Ratios {
            bandwidth: statistics.bytes_per_s / wall,
            wait: statistics.await_ms.max(TINY) / 1e3 * at(&self.unloaded) / size,
            queue: statistics.queue_size.max(TINY) * at(&self.critical) / wall,
        }
    }
}

impl Curve {
    fn fit(runs: &[Run]) -> Option<Self> {
        let saturated = runs.iter().filter(|run| run.saturated);
        // The first saturated runs are still a little short of the wall, so the faster half speaks for it.
        let rates = saturated
            .clone()
            .map(|run| run.bytes_per_s)
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let faster = &rates[rates.len() / 2..];
        let wall = faster.iter().sum::<f64>() / faster.len() as f64;
        let per_request = |run: &Run| run.bytes_per_s / run.queue_size.max(TINY);
        let unloaded = runs.iter().map(per_request).fold(0.0, f64::max);

        let above = saturated.min_by(|a, b| a.queue_size.total_cmp(&b.queue_size))?;
        let lighter = runs
            .iter()
            .filter(|run| !run.saturated && !run.is_open_loop && run.queue_size < above.queue_size);
        let below = lighter.max_by(|a, b| a.bytes_per_s.total_cmp(&b.bytes_per_s));
        let queue = critical_queue(below, above, wall, unloaded);
        Some(Self {
            workload: above.workload,
            wall,
            unloaded,
            critical: wall / queue.max(TINY),
        })
    }
}

/// Where the curve reaches the saturated share, between the last run short of it and the first past it.
fn critical_queue(below: Option<&Run>, above: &Run, wall: f64, unloaded: f64) -> f64 {
    let (queue, share) = below.map_or((wall / unloaded / 2.0, 0.5), |run| {
        (run.queue_size, run.bytes_per_s / wall)
    });
    // The shortfall from the wall fades about exponentially with the queue.
    let fading = |share: f64| (1.0 - share).max(0.01).ln();
    let span = fading(share) - fading(above.bytes_per_s / wall);
    let part = if span > 0.0 {
        (fading(share) - fading(SATURATED_SHARE)) / span
    } else {
        0.5
    };
    queue.min(above.queue_size) + part.clamp(0.1, 0.9) * (above.queue_size - queue).max(0.0)
}
