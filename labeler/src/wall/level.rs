//! From runs to a curve: one bandwidth for each load.

use itertools::Itertools;
use ssdwall_dataset::{Finding, Point};

pub use ssdwall_dataset::SATURATED_SHARE;

use crate::average::{mean, scatter};

/// One closed-loop run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LoadRun {
    /// Requests outstanding: depth x jobs.
    pub load: u32,
    /// The jobs that shared the load. Runs with the same load and jobs are repeats.
    pub jobs: u32,
    /// Its bandwidth.
    pub bytes_per_s: f64,
    /// The standard error of that bandwidth, if it was measured.
    pub error: Option<f64>,
    /// Whether the host ran out of CPU.
    pub host_limited: bool,
}

impl From<&Point> for LoadRun {
    fn from(point: &Point) -> Self {
        Self {
            load: point.load,
            jobs: point.jobs,
            bytes_per_s: point.bytes_per_s,
            error: point.error_bytes_per_s,
            host_limited: point.has(Finding::HostLimited),
        }
    }
}

/// A curve's bandwidth at one load: the mean of the repeats of its best depth x jobs split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// Requests outstanding.
    pub load: u32,
    /// The jobs of the best split.
    pub jobs: u32,
    /// Its mean bandwidth.
    pub bytes_per_s: f64,
    /// Whether no split came near that bandwidth with CPU to spare.
    pub host_limited: bool,
    pub(super) repeats: usize,
    /// The repeats' sum of squares about their mean, in logarithms.
    pub(super) scatter: f64,
    /// The standard error that one repeat states for itself, as a share of the bandwidth.
    pub(super) stated_noise: Option<f64>,
}

/// The curve through `runs`, by rising load. Runs without load or bandwidth say nothing.
pub fn levels(runs: &[LoadRun]) -> Vec<Level> {
    let usable = |r: &&LoadRun| r.load > 0 && r.bytes_per_s > 0.0 && r.bytes_per_s < 1e300;
    let mut runs = runs.iter().filter(usable).copied().collect_vec();
    runs.sort_by_key(|r| (r.load, r.jobs, r.bytes_per_s.to_bits()));
    let splits = runs.chunk_by(|a, b| (a.load, a.jobs) == (b.load, b.jobs));
    let splits = splits.map(pooled).collect_vec();
    let loads = splits.chunk_by(|a, b| a.load == b.load);
    loads.filter_map(best).collect()
}

fn pooled(repeats: &[LoadRun]) -> Level {
    let each = |value: fn(&LoadRun) -> f64| repeats.iter().map(value).collect_vec();
    let stated = mean(&each(|r| r.error.unwrap_or(f64::NAN) / r.bytes_per_s));
    Level {
        load: repeats[0].load,
        jobs: repeats[0].jobs,
        bytes_per_s: mean(&each(|r| r.bytes_per_s)),
        host_limited: mean(&each(|r| f64::from(r.host_limited))) >= 0.5,
        repeats: repeats.len(),
        scatter: scatter(&each(|r| r.bytes_per_s.ln())),
        stated_noise: stated.is_finite().then_some(stated.abs().min(1.0)),
    }
}

/// The lowest load that `levels[index]` stands for: the one after the level before it.
pub(super) fn lowest_load_of(levels: &[Level], index: usize) -> u32 {
    levels[..index].last().map_or(1, |below| below.load + 1)
}

/// The host can only lower a result, so the best split speaks for the drive.
fn best(splits: &[Level]) -> Option<Level> {
    let best = (splits.iter()).max_by(|a, b| a.bytes_per_s.total_cmp(&b.bytes_per_s))?;
    // More jobs that had CPU to spare and gained nothing clear the host too.
    let is_near = |split: &&Level| {
        split.bytes_per_s >= SATURATED_SHARE * best.bytes_per_s || split.jobs > best.jobs
    };
    Some(Level {
        host_limited: splits.iter().filter(is_near).all(|s| s.host_limited),
        ..*best
    })
}
