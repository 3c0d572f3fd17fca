//! Why a curve gave less than the plan wanted of it, in a sentence for the terminal and the report.

use itertools::Itertools;
use ssdwall_dataset::{Finding, Point, Status};
use ssdwall_report::bandwidth;

use crate::curve_sweep::CurveSweep;
use crate::testbed::Setup;

/// What `curve` lacks, if anything. `all_points` are the sweep's, with the excluded ones.
pub(crate) fn of(curve: &CurveSweep, all_points: &[Point], setup: &Setup) -> Option<String> {
    let is_its = |p: &&Point| p.workload == curve.workload && p.is_on_curve() && p.is_excluded();
    let excluded = all_points.iter().filter(is_its).collect_vec();
    let findings = excluded
        .iter()
        .flat_map(|point| &point.findings)
        .unique()
        .join("; ");
    let because = if findings.is_empty() {
        findings
    } else {
        format!(", as {findings}")
    };

    let estimate = curve.estimate();
    let was_measured = |load: &u32| curve.points.iter().any(|point| point.load == *load);
    let tried = excluded
        .iter()
        .map(|point| point.load)
        .filter(|_| estimate.wall().is_none());
    let wanted = curve.plan.loads.iter().copied().chain(tried);
    let missing = wanted
        .filter(|load| !was_measured(load))
        .sorted()
        .dedup()
        .join(", ");
    let lack = if curve.points.is_empty() {
        format!("no usable point{because}")
    } else if !missing.is_empty() {
        format!("no usable point at load {missing}{because}")
    } else if estimate.status == Status::HostLimited {
        let (top, cause) = (
            bandwidth(estimate.top.value),
            host_cause(&curve.points, setup)?,
        );
        format!("the host, and not the drive, held it to {top}: {cause}")
    } else {
        (!curve.is_checked)
            .then_some("not finished, nor checked for drift")?
            .into()
    };
    Some(format!("{}: {lack}.", curve.workload))
}

fn host_cause(points: &[Point], setup: &Setup) -> Option<String> {
    let held_back = points
        .iter()
        .filter(|point| point.has(Finding::HostLimited));
    let point = held_back.max_by_key(|point| (point.jobs, point.load))?;
    let quota = setup
        .throttles
        .cores
        .filter(|quota| *quota < f64::from(point.jobs + 1));
    Some(if point.has(Finding::Throttled) {
        "its cgroup limits the I/O (io.max, or blkio.throttle under cgroup v1)".into()
    } else if let Some(cores) = quota {
        format!("its cgroup has a CPU quota of {:.0}%", 100.0 * cores)
    } else if !point.has(Finding::QueueShort) {
        format!(
            "fio ran out of CPU with {} of {} cores",
            point.jobs, setup.cores
        )
    } else if !setup.layers.is_empty() {
        format!(
            "requests waited in {}, above the disks",
            setup.layers.join(" or ")
        )
    } else {
        "requests waited outside the kernel's queue, as they do when fio shares a core or interrupts fill it".into()
    })
}
