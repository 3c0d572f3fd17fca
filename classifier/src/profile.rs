//! What training samples show of a drive's queueing: its wall, its await when unloaded, and the queue at
//! which it reaches the wall, each at any request size and read share.

mod curve;

use std::collections::BTreeMap;

use itertools::Itertools;
use labeler::capacity::Capacity;
use serde::{Deserialize, Serialize};
use ssdwall_dataset::Pattern;
use ssdwall_kernel::Statistics;

use curve::Curve;
pub(crate) use curve::Run;

/// A queue below this is the kernel's rounding, or a device that does not count it.
const TINY_QUEUE: f64 = 1e-3;

/// Each drive's profile, by the drive's position.
pub(crate) type Profiles = BTreeMap<usize, Profile>;

/// A drive's limits under each pattern that it was measured with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    first: Limits,
    second: Option<Limits>,
}

/// A time per request grows with size as a drive's cost per request does. So the two awaits are kept as
/// the bandwidth that one request at a time would give, and interpolated like the wall.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Limits {
    pattern: Pattern,
    /// The walls that were reached.
    reached: Capacity,
    /// Those, and lower bounds on the others.
    wall: Capacity,
    unloaded: Capacity,
    critical: Capacity,
}

/// A sample, measured against its drive's limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ratios {
    /// The pattern whose limits these are.
    pub(crate) pattern: Pattern,
    /// Whether the sample's workload is near one that was run.
    pub(crate) is_covered: bool,
    /// Bandwidth over the wall.
    pub(crate) bandwidth: f64,
    /// Await over the unloaded await.
    pub(crate) wait: f64,
    /// The queue over the one at which a steady load reaches the wall.
    pub(crate) queue: f64,
}

/// The profile of each drive that has a saturated run.
pub(crate) fn fit(runs: impl Iterator<Item = Run>) -> Profiles {
    let runs = runs
        .sorted_by_key(|run| (run.drive, run.workload))
        .collect_vec();
    let drives = runs.chunk_by(|a, b| a.drive == b.drive);
    drives
        .filter_map(|runs| Some((runs[0].drive, Profile::fit(runs)?)))
        .collect()
}

impl Profile {
    fn fit(runs: &[Run]) -> Option<Self> {
        let mut found = runs
            .chunk_by(|a, b| a.workload.pattern == b.workload.pattern)
            .filter_map(Limits::fit);
        Some(Self {
            first: found.next()?,
            second: found.next(),
        })
    }

    /// The walls that the samples show, for a drive that came without measured ones.
    pub(crate) fn reached_walls(&self, pattern: Pattern) -> Option<Capacity> {
        let mut all = [&self.first].into_iter().chain(&self.second);
        all.find(|limits| limits.pattern == pattern)
            .map(|limits| limits.reached.clone())
    }

    /// A sample against the limits that explain it best, since the kernel does not show the pattern.
    pub(crate) fn ratios(&self, statistics: &Statistics) -> Ratios {
        // Under steady load, either the bandwidth is at the wall or the await is the unloaded one.
        let oddness = |ratios: &Ratios| {
            (
                !ratios.is_covered,
                ratios.bandwidth.max(ratios.wait.recip()).ln().abs(),
            )
        };
        let first = self.first.ratios(statistics);
        let second = self.second.as_ref().map(|limits| limits.ratios(statistics));
        second
            .filter(|second| oddness(second) < oddness(&first))
            .unwrap_or(first)
    }
}

impl Limits {
    fn fit(runs: &[Run]) -> Option<Self> {
        let by_workload = || runs.chunk_by(|a, b| a.workload == b.workload);
        let mut curves = by_workload().filter_map(Curve::reached).collect_vec();
        let walls = Capacity::new(curves.iter().map(|curve| (curve.workload, curve.wall)))?;
        // A curve without a wall still shows that its neighbours' walls are too low for it, or too far.
        let adds_knowledge = |curve: &Curve| {
            let (size, reads) = (
                curve.workload.block_bytes as f64,
                f64::from(curve.workload.read_percent) / 100.0,
            );
            walls.gap(size, reads).is_some() || walls.bytes_per_s(size, reads) < curve.wall
        };
        curves.extend(
            by_workload()
                .filter_map(Curve::unreached)
                .filter(adds_knowledge),
        );
        let surface = |value: fn(&Curve) -> f64| {
            Capacity::new(curves.iter().map(|curve| (curve.workload, value(curve))))
        };
        Some(Self {
            pattern: runs[0].workload.pattern,
            reached: walls,
            wall: surface(|curve| curve.wall)?,
            unloaded: surface(|curve| curve.unloaded)?,
            critical: surface(|curve| curve.wall / curve.critical_queue.max(TINY_QUEUE))?,
        })
    }

    fn ratios(&self, statistics: &Statistics) -> Ratios {
        let (size, queue) = (
            statistics.request_bytes.max(1.0),
            statistics.queue_size.max(TINY_QUEUE),
        );
        let at = |surface: &Capacity| surface.bytes_per_s(size, statistics.read_ratio);
        let wall = at(&self.wall);
        Ratios {
            pattern: self.pattern,
            is_covered: self.wall.gap(size, statistics.read_ratio).is_none(),
            bandwidth: statistics.bytes_per_s / wall,
            // By Little's law, the await is the queue over the rate.
            wait: queue * at(&self.unloaded) / statistics.bytes_per_s.max(1.0),
            queue: queue * at(&self.critical) / wall,
        }
    }
}
