//! A drive's answers to its latency targets.

use itertools::{Itertools, iproduct};
use ssdwall_dataset::{Finding, LatencyTarget, LatencyWall, Workload};

use crate::drive::TestedDrive;
use crate::latency_wall::LatencyEstimate;

impl TestedDrive {
    /// Its rows of `latency-walls.csv`: one for each target and each workload that it applies to.
    pub fn latency_walls(&self) -> Vec<LatencyWall> {
        iproduct!(&self.latency_targets, &self.curves)
            .filter_map(|(&target, curve)| self.latency_wall(curve.workload, target))
            .collect()
    }

    /// The answer to any `target`, if `workload` was run and has the requests that it limits.
    pub fn latency_wall(&self, workload: Workload, target: LatencyTarget) -> Option<LatencyWall> {
        let curve = self.curve(workload)?;
        target.directions(workload).first()?;
        let drive = self.name.clone();
        let mut stored = self.stored_latency_walls.iter();
        if let Some(row) = stored.find(|row| (row.workload, row.target) == (workload, target)) {
            return Some(LatencyWall {
                drive,
                ..row.clone()
            });
        }
        let size = workload.block_bytes as f64;
        let wall = curve.estimate.wall().filter(|_| size > 0.0);
        // An imported run that missed its rate has no label, but its latency can still break a target.
        let is_import = !self.dataset.manifest.is_swept();
        let short = (self.dataset.points.iter()).filter(|point| {
            is_import && point.workload == workload && point.findings == [Finding::RateNotReached]
        });
        let points = curve.points.iter().chain(short).cloned().collect_vec();
        let found = LatencyEstimate::new(&points, target, wall.map(|wall| wall.high / size));
        Some(LatencyWall {
            drive,
            workload,
            target,
            status: found.status,
            iops: found.iops,
            iops_low: found.iops_low,
            iops_high: found.iops_high,
            bytes_per_s: found.iops.map(|iops| iops * size),
        })
    }
}
