//! Which drives differ, by more than their intervals allow for.

use itertools::Itertools;
use serde::Serialize;
use ssdwall_dataset::Workload;

use crate::Drive;
use crate::drive::workload_order;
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
pub(crate) fn workloads(drives: &[Drive]) -> Vec<Workload> {
    let all = drives
        .iter()
        .flat_map(|drive| &drive.curves)
        .map(|curve| curve.workload);
    all.unique()
        .sorted_by_key(|&workload| workload_order(workload))
        .collect()
}

/// What the drives are compared with, in words.
pub(crate) fn reference_name(drives: &[Drive]) -> &str {
    if drives.len() <= FEW {
        &drives[0].name
    } else {
        "the median drive"
    }
}

/// The differences, by workload and then by drive.
pub(crate) fn differences(drives: &[Drive]) -> Vec<Difference> {
    let walls = drives
        .iter()
        .flat_map(|drive| drive.curves.iter().map(move |curve| (drive, curve)));
    let walls = walls.filter(|(_, curve)| curve.estimate.wall().is_some());
    let by_workload = walls.into_group_map_by(|(_, curve)| curve.workload);
    let mut differences = Vec::new();
    for (workload, walls) in by_workload
        .into_iter()
        .sorted_by_key(|(w, _)| workload_order(*w))
    {
        let reference = if drives.len() <= FEW {
            walls
                .first()
                .filter(|(drive, _)| drive.name == drives[0].name)
        } else {
            let wall = |index: &usize| walls[*index].1.estimate.top.value;
            let mut rising = (0..walls.len()).sorted_by(|a, b| wall(a).total_cmp(&wall(b)));
            rising.nth(walls.len() / 2).map(|index| &walls[index])
        };
        let Some((reference, reference_curve)) = reference else {
            continue;
        };
        let Estimate { top, knee, .. } = reference_curve.estimate;
        let others = walls
            .iter()
            .filter(|(drive, _)| drive.name != reference.name);
        differences.extend(others.map(|(drive, curve)| Difference {
            drive: drive.name.clone(),
            reference: reference.name.clone(),
            workload,
            wall_bytes_per_s: curve.estimate.top.value,
            reference_wall_bytes_per_s: top.value,
            wall_change_percent: 100.0 * (curve.estimate.top.value / top.value - 1.0),
            wall_differs: are_apart(curve.estimate.top, top),
            critical_load: curve.estimate.knee.value,
            reference_critical_load: knee.value,
            critical_load_differs: are_apart(curve.estimate.knee, knee),
        }));
    }
    differences
}

fn are_apart<T: PartialOrd>(a: Bounded<T>, b: Bounded<T>) -> bool {
    a.high < b.low || b.high < a.low
}

/// The differences that exceed the intervals, the largest first.
pub(crate) fn clear(differences: &[Difference]) -> Vec<&Difference> {
    let size = |d: &Difference| {
        (d.wall_bytes_per_s / d.reference_wall_bytes_per_s)
            .ln()
            .abs()
    };
    let clear = differences
        .iter()
        .filter(|d| d.wall_differs || d.critical_load_differs);
    clear
        .sorted_by(|a, b| size(b).total_cmp(&size(a)))
        .collect()
}
