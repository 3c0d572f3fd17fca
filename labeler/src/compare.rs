//! Which drives differ, by more than their intervals allow for.

use itertools::Itertools;
use serde::Serialize;
use ssdwall_dataset::Workload;

use crate::drive::TestedDrive;
use crate::wall::{Bounded, Estimate};

/// The table of [`Difference`]s.
pub(crate) const FILE: &str = "comparison.csv";
/// Up to this many drives are compared with the first. More are a batch, and are compared with
/// the median one.
pub(crate) const FEW: usize = 4;

/// One drive against the reference, for a workload where both have a wall.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Difference {
    pub drive: String,
    pub reference: String,
    #[serde(flatten)]
    pub workload: Workload,
    pub wall_bytes_per_s: f64,
    pub reference_wall_bytes_per_s: f64,
    pub wall_change_percent: f64,
    /// Whether the two intervals do not overlap.
    pub wall_differs: bool,
    pub critical_load: u32,
    pub reference_critical_load: u32,
    pub critical_load_differs: bool,
}

/// Every workload of any of `drives`.
pub(crate) fn workloads(drives: &[TestedDrive]) -> Vec<Workload> {
    let curves = drives.iter().flat_map(|drive| &drive.curves);
    let all = curves.map(|curve| curve.workload);
    all.unique().sorted_by_key(Workload::listed).collect()
}

/// The drives that have a wall for `workload`, from the lowest wall to the highest.
pub(crate) fn ranked(drives: &[TestedDrive], workload: Workload) -> Vec<(&str, Estimate)> {
    let estimates = drives
        .iter()
        .filter_map(|drive| Some((&*drive.name, drive.curve(workload)?.estimate)));
    let walls = estimates.filter(|(_, estimate)| estimate.wall().is_some());
    walls
        .sorted_by(|a, b| a.1.top.value.total_cmp(&b.1.top.value))
        .collect()
}

/// What the drives are compared with, in words.
pub(crate) fn reference_name(drives: &[TestedDrive]) -> &str {
    if drives.len() <= FEW {
        &drives[0].name
    } else {
        "the median drive"
    }
}

/// The differences, by workload and then from the slowest drive to the fastest.
pub(crate) fn differences(drives: &[TestedDrive]) -> Vec<Difference> {
    let mut differences = Vec::new();
    for workload in workloads(drives) {
        let walls = ranked(drives, workload);
        let reference = match drives.len() {
            ..=FEW => walls.iter().find(|(name, _)| *name == drives[0].name),
            _ => walls.get(walls.len() / 2),
        };
        let Some(&(reference, Estimate { top, knee, .. })) = reference else {
            continue;
        };
        let others = walls.iter().filter(|(name, _)| *name != reference);
        differences.extend(others.map(|&(name, estimate)| Difference {
            drive: name.to_owned(),
            reference: reference.to_owned(),
            workload,
            wall_bytes_per_s: estimate.top.value,
            reference_wall_bytes_per_s: top.value,
            wall_change_percent: 100.0 * (estimate.top.value / top.value - 1.0),
            wall_differs: are_apart(estimate.top, top),
            critical_load: estimate.knee.value,
            reference_critical_load: knee.value,
            critical_load_differs: are_apart(estimate.knee, knee),
        }));
    }
    differences
}

fn are_apart<T: PartialOrd>(a: Bounded<T>, b: Bounded<T>) -> bool {
    a.high < b.low || b.high < a.low
}

/// The differences that exceed the intervals, the largest first.
pub(crate) fn clear(differences: &[Difference]) -> Vec<&Difference> {
    let size = |d: &Difference| (d.wall_change_percent / 100.0).ln_1p().abs();
    let is_clear = |d: &&Difference| d.wall_differs || d.critical_load_differs;
    let clear = differences.iter().filter(is_clear);
    clear
        .sorted_by(|a, b| size(b).total_cmp(&size(a)))
        .collect()
}
