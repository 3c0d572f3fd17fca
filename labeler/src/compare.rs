//! Which drives differ, by more than their intervals allow for.

use itertools::Itertools;
use serde::Serialize;
use ssdwall_dataset::{LatencyStatus, LatencyTarget, LatencyWall, Status, Workload};

use crate::curve::LoadCurve;
use crate::drive::TestedDrive;
use crate::wall::Bounded;

/// The table of [`Difference`]s.
pub(crate) const FILE: &str = "comparison.csv";
/// Up to this many drives are compared with the first. More are a batch, and are compared with
/// the median one.
pub(crate) const FEW: usize = 4;

/// One drive against the reference, for a workload that either of them ran.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Difference {
    pub drive: String,
    pub reference: String,
    #[serde(flatten)]
    pub workload: Workload,
    pub wall_bytes_per_s: Option<f64>,
    pub reference_wall_bytes_per_s: Option<f64>,
    /// Where one of the two has no wall, its best bandwidth stands in, if that differs.
    pub wall_change_percent: Option<f64>,
    /// Whether one [`is_faster`] than the other.
    pub wall_differs: bool,
    pub critical_load: Option<u32>,
    pub reference_critical_load: Option<u32>,
    pub critical_load_differs: bool,
    /// `None` if the workload was not run.
    pub status: Option<Status>,
    pub reference_status: Option<Status>,
}

impl Difference {
    fn new(drive: &TestedDrive, reference: &TestedDrive, workload: Workload) -> Option<Self> {
        let curves = [drive, reference].map(|drive| drive.curve(workload));
        let both = curves[0].zip(curves[1]);
        let estimates = curves.map(|curve| Some(curve?.estimate));
        let walls = estimates.map(|estimate| Some(estimate?.wall()?.value));
        let loads = estimates.map(|estimate| estimate?.critical_load());
        let wall_differs = both.is_some_and(|(a, b)| is_faster(a, b) || is_faster(b, a));
        let is_telling = wall_differs || walls.iter().all(Option::is_some);
        let are_apart = loads[0]
            .zip(loads[1])
            .map(|(a, b)| a.high < b.low || b.high < a.low);
        curves[0].or(curves[1]).map(|_| Self {
            drive: drive.name.clone(),
            reference: reference.name.clone(),
            workload,
            wall_bytes_per_s: walls[0],
            reference_wall_bytes_per_s: walls[1],
            wall_change_percent: both.filter(|_| is_telling).map(|(a, b)| 100.0 * gain(a, b)),
            wall_differs,
            critical_load: loads[0].map(|load| load.value),
            reference_critical_load: loads[1].map(|load| load.value),
            critical_load_differs: are_apart == Some(true),
            status: estimates[0].map(|estimate| estimate.status),
            reference_status: estimates[1].map(|estimate| estimate.status),
        })
    }

    /// Whether the reference has a wall that this drive lacks.
    pub(crate) fn has_lost_wall(&self) -> bool {
        self.reference_wall_bytes_per_s.is_some() && self.wall_bytes_per_s.is_none()
    }
}

/// Whether the best bandwidths of two curves can be set against each other: `curve` has a wall, or
/// was driven as deep as `other` needed. A host that ran out of CPU says nothing of its drive.
pub(crate) fn had_its_chance(curve: &LoadCurve, other: &LoadCurve) -> bool {
    let deepest = curve.levels.last().map_or(0, |level| level.load);
    match curve.estimate.status {
        Status::Reached => true,
        Status::HostLimited => false,
        _ => deepest > 0 && deepest >= other.estimate.knee.value,
    }
}

/// Whether `curve` surely gave more than `other` can.
pub(crate) fn is_faster(curve: &LoadCurve, other: &LoadCurve) -> bool {
    had_its_chance(other, curve) && curve.estimate.top.low > other.estimate.top.high
}

/// How much more `curve` gave than `other`, as a share.
pub(crate) fn gain(curve: &LoadCurve, other: &LoadCurve) -> f64 {
    curve.estimate.top.value / other.estimate.top.value - 1.0
}

/// The IOPS that a drive gives inside a latency target, if that is known. Where the target was never
/// met, they are somewhere below the lowest rate that was run.
pub(crate) fn inside_target(wall: &LatencyWall) -> Option<Bounded<f64>> {
    let high = wall.iops_high.unwrap_or(f64::INFINITY);
    match wall.status {
        LatencyStatus::NeverMet => Some(Bounded {
            value: wall.iops_high?,
            low: 0.0,
            high,
        }),
        _ => Some(Bounded::around(wall.iops?, wall.iops_low, Some(high))),
    }
}

/// The latency targets of any of `drives`.
pub(crate) fn targets<'a>(drives: impl IntoIterator<Item = &'a TestedDrive>) -> Vec<LatencyTarget> {
    let targets = drives
        .into_iter()
        .flat_map(|drive| drive.latency_targets.iter().copied());
    targets.unique_by(LatencyTarget::to_string).collect()
}

/// Every workload of any of `drives`.
pub(crate) fn workloads(drives: &[TestedDrive]) -> Vec<Workload> {
    let curves = drives.iter().flat_map(|drive| &drive.curves);
    let all = curves.map(|curve| curve.workload);
    all.unique().sorted_by_key(Workload::listed).collect()
}

/// The drives that have a wall for `workload`, from the lowest wall to the highest.
pub(crate) fn ranked(
    drives: &[TestedDrive],
    workload: Workload,
) -> Vec<(&TestedDrive, &LoadCurve)> {
    let curves = drives
        .iter()
        .filter_map(|drive| Some((drive, drive.curve(workload)?)));
    let reached = curves.filter(|(_, curve)| curve.estimate.wall().is_some());
    reached
        .sorted_by(|a, b| a.1.estimate.top.value.total_cmp(&b.1.estimate.top.value))
        .collect()
}

/// What the drives are compared with, in words.
pub(crate) fn reference_name(drives: &[TestedDrive]) -> &str {
    match drives.len() {
        ..=FEW => &drives[0].name,
        _ => "the median drive",
    }
}

/// The differences, by workload and then by drive.
pub(crate) fn differences(drives: &[TestedDrive]) -> Vec<Difference> {
    let mut differences = Vec::new();
    for workload in workloads(drives) {
        let walls = ranked(drives, workload);
        let median = walls.get(walls.len() / 2).filter(|_| drives.len() > FEW);
        let reference = median.map_or(&drives[0], |&(drive, _)| drive);
        // A batch may hold drives that ran other plans, and their rows would be most of the table.
        let is_listed =
            |drive: &TestedDrive| drives.len() <= FEW || drive.curve(workload).is_some();
        let others = drives
            .iter()
            .filter(|d| d.name != reference.name && is_listed(d));
        differences.extend(others.flat_map(|drive| Difference::new(drive, reference, workload)));
    }
    differences
}

/// The walls that were lost, and then the differences that exceed the intervals, the largest first.
pub(crate) fn clear(differences: &[Difference]) -> Vec<&Difference> {
    let size = |d: &Difference| {
        let change = d.wall_change_percent.map(|percent| percent / 100.0);
        change.map_or(f64::INFINITY, |change| change.ln_1p().abs())
    };
    let is_clear = |d: &&Difference| d.wall_differs || d.critical_load_differs || d.has_lost_wall();
    let clear = differences.iter().filter(is_clear);
    clear
        .sorted_by(|a, b| size(b).total_cmp(&size(a)))
        .collect()
}
