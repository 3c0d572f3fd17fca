//! The walls' part of a report.

mod charts;
mod comparison;
mod drive;

use itertools::Itertools;
use ssdwall_dataset::{Point, Status};
use ssdwall_report::{Page, bandwidth};

use crate::curve::workload_name;
use crate::wall::Method;
use crate::{Curve, Drive, compare};

/// Drives get sections of their own until this many curves are drawn: about 5 MB of page.
const MAX_DRAWN_CURVES: usize = 500;

pub(crate) const WALL_HEADINGS: [&str; 6] = [
    "Workload",
    "Status",
    "Wall",
    "Interval",
    "Critical load",
    "Interval",
];

/// A curve under [`WALL_HEADINGS`].
pub(crate) fn wall_row(curve: &Curve) -> [String; 6] {
    let (name, status) = (workload_name(curve.workload), curve.estimate.status);
    let (top, knee) = (curve.estimate.top, curve.estimate.knee);
    let [wall, interval, load, loads] = match status {
        Status::Reached => [
            bandwidth(top.value),
            [top.low, top.high]
                .map(|end| format!("{:+.1}%", 100.0 * (end / top.value - 1.0)))
                .join(" to "),
            knee.value.to_string(),
            [knee.low, knee.high].iter().dedup().join(" to "),
        ],
        Status::Unstable => Default::default(),
        _ => [
            format!("above {}", bandwidth(top.value)),
            String::new(),
            String::new(),
            String::new(),
        ],
    };
    [name, status.to_string(), wall, interval, load, loads]
}

/// What was found, in a sentence or two.
pub fn finding(drives: &[Drive]) -> String {
    let curves = drives.iter().flat_map(|drive| &drive.curves).collect_vec();
    let reached = curves
        .iter()
        .filter(|curve| curve.estimate.wall().is_some());
    let by_wall = |a: &&&Curve, b: &&&Curve| a.estimate.top.value.total_cmp(&b.estimate.top.value);
    let wall = |curve: &Curve| {
        let (top, load) = (
            bandwidth(curve.estimate.top.value),
            curve.estimate.knee.value,
        );
        format!(
            "{top} ({}, from load {load})",
            workload_name(curve.workload)
        )
    };
    let walls = match (drives, reached.minmax_by(by_wall)) {
        (_, itertools::MinMaxResult::NoElements) => "No wall was found.".to_owned(),
        ([_], itertools::MinMaxResult::OneElement(only)) => {
            format!("The drive is full at {}.", wall(only))
        }
        ([_], itertools::MinMaxResult::MinMax(lowest, highest)) => {
            format!(
                "The drive's walls run from {} to {}.",
                wall(lowest),
                wall(highest)
            )
        }
        _ => comparison::finding(drives),
    };
    let walls = match drives {
        [only] => walls + &util_finding(only).unwrap_or_default(),
        _ => walls,
    };
    let reasons = [
        (
            Status::NotReached,
            "had not levelled off by the highest load",
        ),
        (Status::HostLimited, "ran out of CPU first"),
        (Status::Unstable, "varied too much to tell"),
    ];
    let mut missing = reasons.into_iter().filter_map(|(status, reason)| {
        let count = curves
            .iter()
            .filter(|c| c.estimate.status == status)
            .count();
        (count > 0).then_some((count, reason))
    });
    match (curves.len(), missing.clone().next()) {
        (_, None) => walls,
        (1, Some((_, reason))) => format!("{walls} The curve {reason}."),
        (total, _) => {
            let counts = missing
                .by_ref()
                .map(|(count, reason)| format!("{count} {reason}"))
                .join(", ");
            format!("{walls} Of {total} curves, {counts}.")
        }
    }
}

/// How far from full the drive was when `%util` first said that it was.
fn util_finding(drive: &Drive) -> Option<String> {
    let utils = drive.utils();
    let looks_full = |point: &Point| utils.get(&point.point).is_some_and(|&util| util >= 99.0);
    let points = drive.used_points().filter(|(point, _)| looks_full(point));
    let unsaturated = points.filter(|(point, curve)| curve.label(point) == Some(false));
    let shares =
        unsaturated.filter_map(|(p, curve)| Some(p.bytes_per_s / curve.estimate.wall()?.value));
    let least = shares.reduce(f64::min)?;
    Some(format!(
        " %util reached 99 at as little as {:.0}% of a wall.",
        100.0 * least
    ))
}

/// Adds the comparison, and for each drive its method, walls, curves and excluded points.
pub fn add_sections(page: &mut Page, drives: &[Drive]) {
    match drives {
        [] => return,
        [only] => drive::add(page, only, Page::heading),
        _ => {
            comparison::add(page, drives, &compare::differences(drives));
            add_each(page, drives);
        }
    }
    page.heading("How walls are found").text(
        "Load is the number of requests outstanding: depth x jobs. Where a load was run in several \
         ways, the best speaks for the drive.",
    );
    page.text(match drives[0].method {
        Method::Sustained => {
            "A wall is the highest bandwidth that a curve sustains, and its critical load is the \
             lowest load that gives 95% of it. Intervals are 95% ones; that of the critical load \
             also covers the loads that were not measured. A sample is labelled saturated from the \
             top of that interval on, and unsaturated below it; inside it, it gets no label."
        }
        Method::Slope => {
            "By the slope rule of Kim, Park and Park, the critical load is the first after which \
             each doubling of load adds under 5%, on the plateau after any jump. The wall is that \
             plateau's mean, and its interval is the plateau's range. A sample is labelled \
             saturated from the critical load on."
        }
    });
}

fn add_each(page: &mut Page, drives: &[Drive]) {
    page.heading("Each drive");
    let mut drawn = 0;
    for (shown, drive) in drives.iter().enumerate() {
        if drawn >= MAX_DRAWN_CURVES {
            page.caution(format!(
                "The other {} drives are in walls.csv. For a drive's curves, run ssd-labeler on it alone.",
                drives.len() - shown
            ));
            break;
        }
        page.folded(&drive.name, |page| {
            drive::add(page, drive, Page::subheading)
        });
        drawn += drive.curves.len().max(5);
    }
}
