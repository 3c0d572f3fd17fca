//! The sections on one drive.

use itertools::Itertools;
use ssdwall_dataset::{Health, Point, size_name};
use ssdwall_report::{Page, bandwidth, significant};

use super::charts::{self, Panel};
use super::datasheet::Datasheet;
use crate::drive::TestedDrive;
use crate::wander;

/// More points with findings than this are left to `points.csv`.
const MAX_LISTED: usize = 200;
/// Less wander than this widens no interval enough to mention.
const NOTABLE_WANDER: f64 = 0.02;

/// The datasheet, with what a reader must know before quoting it.
pub(super) fn add_datasheet(page: &mut Page, drive: &TestedDrive) {
    Datasheet::new(drive).add_to(page);
    let upper_bounds = drive.upper_bound_note();
    for gap in upper_bounds.iter().chain(&drive.dataset.manifest.gaps) {
        page.caution(gap);
    }
    let wander = wander::of(&drive.curves);
    if wander >= NOTABLE_WANDER {
        page.caution(format!(
            "Repeats of one load differed by about {:.0}%, so the drive's speed wanders. The walls' \
             intervals are widened for that.",
            100.0 * wander
        ));
    }
    let walls = drive.curves.iter().map(|curve| {
        let wall = curve.estimate.wall().map_or(f64::NAN, |wall| wall.value);
        (curve.workload, wall, charts::verdict(curve))
    });
    page.charts(charts::wall_map("Walls by size and mix", walls.collect()));
}

/// `heading` starts a section, at the level that suits the page.
pub(super) fn add(
    page: &mut Page,
    drive: &TestedDrive,
    heading: for<'a> fn(&'a mut Page, &'static str) -> &'a mut Page,
) {
    heading(page, "Drive and method").facts(facts(drive));
    if let Some(how_read) = &drive.how_read {
        page.text(how_read);
    }
    if !drive.dataset.manifest.notes.is_empty() {
        page.list(&drive.dataset.manifest.notes);
    }
    if !drive.holds.is_empty() {
        heading(page, "Does the speed last?").list(&drive.holds);
        page.charts(drive.holds.iter().map(charts::hold));
    }
    let panels = Panel::all(drive);
    heading(page, "Bandwidth against queue depth").text(
        "A ring marks the critical depth, and the shaded band the wall with its interval. Loose dots \
         are repeats and other splits of a depth into jobs.",
    );
    if !drive.dataset.samples.is_empty() {
        page.text("Dashed lines are %util, on the right axis. It nears 100% as soon as any request is always \
            outstanding, which can be long before the wall.");
    }
    page.charts(panels.iter().map(|panel| panel.bandwidth(drive)));
    let latencies = panels
        .iter()
        .filter_map(|panel| panel.latency(drive))
        .collect_vec();
    if !latencies.is_empty() {
        heading(page, "Latency against rate").text(
            "Solid lines are the 99th percentile, in a band that is its 95% interval, and dashed ones \
             the median. Requests arrived at random, as an application's do, unless a line is marked \
             closed loop: that is from fixed queue depths, where requests wait less.",
        );
        page.charts(latencies);
    }
    let targets = itertools::iproduct!(&drive.latency_targets, &panels);
    let targets = targets
        .filter_map(|(&target, panel)| panel.against(target, drive))
        .collect_vec();
    if !targets.is_empty() {
        heading(page, "Latency against its target").text(
            "A ring marks the highest rate up to which the target holds, and the bar through it that \
             rate's 95% interval.",
        );
        page.charts(targets);
    }
    add_findings(heading(page, "Excluded points"), drive);
}

fn facts(drive: &TestedDrive) -> impl Iterator<Item = (&'static str, String)> {
    let (manifest, points) = (&drive.dataset.manifest, &drive.dataset.points);
    let identity = &manifest.drive;
    let change = |read: fn(&Health) -> Option<f64>, unit: &str| {
        let ends = [
            (&manifest.health_before, "before"),
            (&manifest.health_after, "after"),
        ];
        let known =
            ends.map(|(health, when)| Some(format!("{}{unit} {when}", significant(read(health)?))));
        Some(known.into_iter().flatten().join(", "))
    };
    let hottest = points.iter().flat_map(|p| p.temperature_c).reduce(f64::max);
    let hottest = hottest.map(|degrees| format!("{} °C", significant(degrees)));
    let seconds = points.iter().map(|point| point.seconds).sum::<f64>() as u64;
    let time = format!("{} min {} s", seconds / 60, seconds % 60);
    let written = Some(drive.dataset.written_bytes()).filter(|&bytes| bytes > 0);
    let counted = match points.iter().filter(|point| point.is_open_loop()).count() {
        0 => points.len().to_string(),
        open_loop => format!("{}, of which {open_loop} in open loop", points.len()),
    };
    let labels = drive.labeled().counts_by(|sample| sample.saturated);
    let [saturated, unsaturated, unknown] =
        [Some(true), Some(false), None].map(|label| labels.get(&label).copied().unwrap_or(0));
    let samples =
        format!("{saturated} saturated, {unsaturated} unsaturated, {unknown} without a label");
    let setting = |(name, value)| format!("{name} {value}");
    let queue = manifest.queue.iter().map(setting).join(", ");
    [
        ("Drive", Some(drive.name.clone())),
        ("Model", identity.model.clone()),
        ("Serial number", identity.serial.clone()),
        ("Firmware", identity.firmware.clone()),
        ("Device", identity.device.clone()),
        ("Capacity", identity.capacity_bytes.map(size_name)),
        ("Host", manifest.host.clone()),
        ("Kernel", manifest.kernel_version.clone()),
        ("fio", manifest.fio_version.clone()),
        ("Queue settings", Some(queue)),
        ("Started", manifest.started.clone()),
        ("Points", Some(counted)),
        ("Time under load", (seconds > 0).then_some(time)),
        ("Written by the points", written.map(size_name)),
        ("Samples", (!labels.is_empty()).then_some(samples)),
        ("Temperature", change(|health| health.temperature_c, " °C")),
        ("Hottest", hottest),
        ("Endurance used", change(|health| health.wear_percent, "%")),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name, value.filter(|text| !text.is_empty())?)))
}

fn add_findings(page: &mut Page, drive: &TestedDrive) {
    // Bursts, holds and drains belong to no curve.
    let is_for_curve = |point: &&Point| point.role.is_none() || point.is_excluded();
    let all = drive
        .dataset
        .points
        .iter()
        .filter(is_for_curve)
        .collect_vec();
    let used = drive.points().map(|(point, _)| point);
    let used = used.sorted_by_key(|point| point.point).collect_vec();
    let is_unused = |p: &&Point| used.binary_search_by_key(&p.point, |p| p.point).is_err();
    let unused = all.iter().copied().filter(is_unused);
    let (faulty, earlier): (Vec<_>, Vec<_>) = unused.partition(|point| point.is_excluded());
    page.text(match all.len() - used.len() {
        0 => "None.".to_owned(),
        count => format!("No wall or label rests on these: {count} of {}.", all.len()),
    });
    if !earlier.is_empty() {
        page.text(format!(
            "Measured again after the drive's speed changed: {}. The earlier passes hold {} of \
             these points.",
            earlier.iter().map(|p| p.workload).unique().join(", "),
            earlier.len()
        ));
    }
    let flagged = used.into_iter().filter(|point| !point.findings.is_empty());
    add_points(page, "Points that failed a check", &faulty);
    add_points(
        page,
        "Points that were used, but have a finding",
        &flagged.collect_vec(),
    );
}

fn add_points(page: &mut Page, title: &str, points: &[&Point]) {
    let row = |point: &&Point| {
        let offered = (point.offered_bytes_per_s).map(|rate| bandwidth(rate) + " offered");
        [
            point.point.to_string(),
            point.workload.to_string(),
            offered.unwrap_or(point.load.to_string()),
            point.jobs.to_string(),
            bandwidth(point.bytes_per_s),
            point.findings.iter().join("; "),
        ]
    };
    let table = |page: &mut Page| {
        let header = [
            "Point",
            "Workload",
            "Queue depth",
            "Jobs",
            "Bandwidth",
            "Finding",
        ];
        page.table(header, points.iter().take(MAX_LISTED).map(row));
        if let Some(others @ 1..) = points.len().checked_sub(MAX_LISTED) {
            page.text(format!("The other {others} are in points.csv."));
        }
    };
    if !points.is_empty() {
        page.folded(format!("{title}: {}", points.len()), table);
    }
}
