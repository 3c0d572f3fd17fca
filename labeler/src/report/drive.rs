//! The sections on one drive.

use itertools::Itertools;
use ssdwall_dataset::{Health, Point, size_name};
use ssdwall_report::{Page, bandwidth, significant};

use super::{MAX_DRAWN_CURVES, WALL_HEADINGS, charts, wall_row};
use crate::curve::workload_name;
use crate::{Curve, Drive};

/// More points with findings than this are left to `points.csv`.
const MAX_LISTED: usize = 200;
/// More excluded points than this are folded away.
const MAX_UNFOLDED: usize = 8;
const NOTABLE_WANDER: f64 = 0.02;

/// `heading` starts a section, at the level that suits the page.
pub(super) fn add(
    page: &mut Page,
    drive: &Drive,
    heading: for<'a> fn(&'a mut Page, &'static str) -> &'a mut Page,
) {
    heading(page, "Drive and method").facts(facts(drive));
    if !drive.dataset.manifest.notes.is_empty() {
        page.list(&drive.dataset.manifest.notes);
    }
    for gap in &drive.dataset.manifest.gaps {
        page.caution(gap);
    }
    if drive.wander >= NOTABLE_WANDER {
        page.caution(format!("Repeats of one load differed by about {:.0}%, so the drive's speed wanders. The walls' intervals are widened for that.", 100.0 * drive.wander));
    }
    heading(page, "Walls").table(WALL_HEADINGS, drive.curves.iter().map(wall_row));
    page.charts(charts::wall_map(drive));

    let views = charts::View::all(drive, MAX_DRAWN_CURVES);
    heading(page, "Bandwidth against load").text(
        "A ring marks the critical load, and the shaded band the wall with its interval. Loose dots \
         are repeats and other splits of a load into jobs.",
    );
    if !drive.dataset.samples.is_empty() {
        page.text("Dashed lines are %util, on the right axis. It nears 100% as soon as any request is always outstanding, which can be long before the wall.");
    }
    page.charts(views.iter().map(charts::View::bandwidth));
    let latencies = views.iter().filter_map(charts::View::latency).collect_vec();
    if !latencies.is_empty() {
        heading(page, "Latency against bandwidth").text(
            "Past the wall, more load buys only latency. Solid lines are the mean, dashed ones the \
             99th percentile. Loose dots are the mean latency of open-loop points.",
        );
        page.charts(latencies);
    }
    add_findings(heading(page, "Excluded points"), drive);
}

fn facts(drive: &Drive) -> impl Iterator<Item = (&'static str, String)> {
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
    let hottest = points
        .iter()
        .filter_map(|point| point.temperature_c)
        .reduce(f64::max);
    let seconds: f64 = points.iter().map(|point| point.seconds).sum();
    let written = drive.dataset.written_bytes();
    let open_loop = points.iter().filter(|point| point.is_open_loop()).count();
    let labels = drive.labeled().counts_by(|sample| sample.saturated);
    let [saturated, unsaturated, unknown] =
        [Some(true), Some(false), None].map(|label| labels.get(&label).copied().unwrap_or(0));
    let samples =
        format!("{saturated} saturated, {unsaturated} unsaturated, {unknown} without a label");
    let queue = manifest
        .queue
        .iter()
        .map(|(name, value)| format!("{name} {value}"))
        .join(", ");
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
        ("Points", Some(points.len().to_string())),
        (
            "Open-loop points",
            (open_loop > 0).then(|| open_loop.to_string()),
        ),
        (
            "Time under load",
            (seconds > 0.0).then(|| {
                format!(
                    "{:.0} min {:.0} s",
                    (seconds / 60.0).floor(),
                    (seconds % 60.0).floor()
                )
            }),
        ),
        (
            "Written by the points",
            (written > 0).then(|| size_name(written)),
        ),
        ("Samples", (!labels.is_empty()).then_some(samples)),
        ("Temperature", change(|health| health.temperature_c, " °C")),
        (
            "Hottest",
            hottest.map(|degrees| format!("{} °C", significant(degrees))),
        ),
        ("Endurance used", change(|health| health.wear_percent, "%")),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name, value.filter(|text| !text.is_empty())?)))
}

fn add_findings(page: &mut Page, drive: &Drive) {
    let (used, excluded): (Vec<_>, Vec<_>) = drive.points().partition(|(p, curve)| curve.uses(p));
    let flagged = used
        .into_iter()
        .filter(|(point, _)| !point.findings.is_empty())
        .collect_vec();
    let table = |page: &mut Page, points: &[(&Point, &Curve)]| {
        let headings = ["Point", "Workload", "Load", "Jobs", "Bandwidth", "Finding"];
        page.table(headings, points.iter().take(MAX_LISTED).map(finding_row));
        if points.len() > MAX_LISTED {
            page.text(format!(
                "The other {} are in points.csv.",
                points.len() - MAX_LISTED
            ));
        }
    };
    if excluded.is_empty() {
        page.text("None.");
    } else {
        let total = drive.dataset.points.len();
        page.text(format!(
            "No wall or label rests on these: {} of {total}.",
            excluded.len()
        ));
        let (earlier, faulty): (Vec<_>, Vec<_>) = excluded
            .into_iter()
            .partition(|(point, _)| !point.is_excluded());
        let mut again = earlier
            .iter()
            .map(|(point, _)| workload_name(point.workload))
            .unique();
        if !earlier.is_empty() {
            page.text(format!("Measured again after the drive's speed changed: {}. The earlier passes hold {} of these points.", again.join(", "), earlier.len()));
        }
        match faulty.len() {
            0 => {}
            1..=MAX_UNFOLDED => table(page, &faulty),
            count => {
                page.folded(format!("The {count} points that failed a check"), |page| {
                    table(page, &faulty)
                });
            }
        }
    }
    if !flagged.is_empty() {
        let summary = format!(
            "Points that were used, but have a finding: {}",
            flagged.len()
        );
        page.folded(summary, |page| table(page, &flagged));
    }
}

fn finding_row(&(point, _): &(&Point, &Curve)) -> [String; 6] {
    let offered = point
        .offered_bytes_per_s
        .map(|rate| format!("{} offered", bandwidth(rate)));
    [
        point.point.to_string(),
        workload_name(point.workload),
        offered.unwrap_or(point.load.to_string()),
        point.jobs.to_string(),
        bandwidth(point.bytes_per_s),
        point.findings.iter().join("; "),
    ]
}
