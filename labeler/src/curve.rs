//! One workload's points on one drive: which of them count, and how each is labelled.

use ssdwall_dataset::{Finding, Point, Status, Workload};

use crate::wall::{self, Estimate, Level, Method, Reading, SATURATED_SHARE};

/// A workload's bandwidth against load, and what that shows.
#[derive(Clone, Debug)]
pub struct Curve {
    /// What was run.
    pub workload: Workload,
    /// The bandwidth at each load.
    pub levels: Vec<Level>,
    /// The wall and the critical load, if there are any.
    pub estimate: Estimate,
    last_pass: u32,
}

impl Curve {
    /// Reads the curve among `points`, which all ran `workload`.
    pub fn new(workload: Workload, points: &[&Point], method: Method) -> Self {
        let closed_loop = || points.iter().copied().filter(|p| !p.is_open_loop());
        let last_pass = closed_loop().map(|point| point.pass).max().unwrap_or(0);
        let current = || closed_loop().filter(|point| point.pass == last_pass);
        let readings: Vec<_> = current()
            .filter(|p| !p.is_excluded())
            .map(Reading::from)
            .collect();
        let levels = wall::levels(&readings);
        let mut estimate = wall::find(&readings, method);
        if levels.is_empty() || current().any(|point| point.has(Finding::Drift)) {
            estimate.status = Status::Unstable;
        }
        Self {
            workload,
            levels,
            estimate,
            last_pass,
        }
    }

    /// Whether the drive drifted during this point's pass, so that the curve was measured again.
    pub fn supersedes(&self, point: &Point) -> bool {
        !point.is_open_loop() && point.pass < self.last_pass
    }

    /// Whether one of its workload's points says something of the drive.
    pub fn uses(&self, point: &Point) -> bool {
        !point.is_excluded() && !self.supersedes(point)
    }

    /// Whether the drive was saturated during `point`, if that can be known.
    pub fn label(&self, point: &Point) -> Option<bool> {
        let Estimate { status, top, knee } = self.estimate;
        let (is_under, is_over) = match point.offered_bytes_per_s {
            Some(offered) => (
                offered < SATURATED_SHARE * top.low,
                offered >= SATURATED_SHARE * top.high,
            ),
            None => (point.load < knee.low, point.load >= knee.high),
        };
        // A host that ran out of CPU never put its whole load on the drive.
        let held_back =
            point.has(Finding::HostLimited) && point.bytes_per_s < SATURATED_SHARE * top.low;
        match status {
            Status::Unstable => None,
            _ if is_under => Some(false),
            Status::Reached if is_over && !held_back => Some(true),
            _ => None,
        }
    }
}

/// A workload's name. A table of curves need not give a block size.
pub(crate) fn workload_name(workload: Workload) -> String {
    match workload.block_bytes {
        0 => workload.kind(),
        _ => workload.to_string(),
    }
}
