//! A drive's latency walls, as shares of its bandwidth walls.

use std::collections::BTreeMap;

use labeler::TestedDrive;
use ssdwall_dataset::{LatencyStatus, LatencyTarget, Wall};
use ssdwall_limits::Allowance;

/// The allowance under each target that `drive` has answers for, by the target's name.
pub(super) fn of(drive: &TestedDrive) -> BTreeMap<String, Allowance> {
    let share = |wall: &Wall, target: LatencyTarget| {
        // A target on reads does not limit a workload of writes.
        let Some(answer) = drive.latency_wall(wall.workload, target) else {
            return Some(1.0);
        };
        match answer.status {
            LatencyStatus::AlwaysMet => Some(1.0),
            LatencyStatus::NeverMet => Some(0.0),
            _ => Some((answer.bytes_per_s? / wall.wall_bytes_per_s?).min(1.0)),
        }
    };
    let allowance = |&target: &LatencyTarget| {
        let walls = drive.walls().filter(|wall| wall.workload.block_bytes > 0);
        let shares = walls.map(|wall| (ssdwall_limits::kernel_mix(&wall), share(&wall, target)));
        (target.to_string(), Allowance(shares.collect()))
    };
    drive.latency_targets.iter().map(allowance).collect()
}
