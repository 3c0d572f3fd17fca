//! Drives side by side.

use std::collections::HashMap;

use itertools::{Itertools, chain};
use ssdwall_dataset::Workload;
use ssdwall_report::Page;

use super::charts;
use crate::average::mean;
use crate::compare::{self, Difference, FEW};
use crate::curve::LoadCurve;
use crate::drive::TestedDrive;

/// More differences than this are left to `comparison.csv`.
const MAX_LISTED: usize = 50;
/// More workloads than this get no chart of their own.
const MAX_CHARTS: usize = 100;
/// A wall this much higher or lower than the reference's has the darkest shade.
const DARKEST_PERCENT: f64 = 50.0;

/// The change of the wall, with a star if it exceeds the intervals.
fn change(difference: &Difference) -> Option<String> {
    let star = if difference.wall_differs { " *" } else { "" };
    Some(format!("{:+.1}%{star}", difference.wall_change_percent?))
}

pub(super) fn add(page: &mut Page, drives: &[TestedDrive]) {
    let differences = &compare::differences(drives);
    if drives.len() <= FEW {
        add_few(page.heading("Side by side"), drives, differences);
        add_clear_differences(page, drives, differences);
    } else {
        add_ranking(page.heading("Ranking"), drives);
        add_batch(page.heading("Side by side"), drives);
        add_clear_differences(page, drives, differences);
    }
    let workloads = compare::workloads(drives).into_iter().take(MAX_CHARTS);
    let overlays = workloads.filter_map(|workload| {
        let curves = drives.iter().map(|drive| drive.curve(workload));
        let series = curves
            .clone()
            .enumerate()
            .filter_map(|(at, curve)| Some(charts::curve_series(curve?, &drives[at].name, at)));
        let is_readable = drives.len() <= 2 * FEW && curves.clone().flatten().count() > 1;
        let chart = is_readable.then(|| charts::load_chart(workload.to_string(), curves.flatten()));
        Some(chart?.with_all(series.flatten()))
    });
    let overlays = overlays.collect_vec();
    if !overlays.is_empty() {
        page.heading("Curves side by side").charts(overlays);
    }
}

/// A column for each drive, and a map of each one's changes.
fn add_few(page: &mut Page, drives: &[TestedDrive], differences: &[Difference]) {
    let keyed = differences.iter().map(|d| ((&d.drive, d.workload), d));
    let keyed: HashMap<_, _> = keyed.collect();
    let against_first =
        |drive: &TestedDrive, workload| keyed.get(&(&drive.name, workload)).copied();
    let workloads = compare::workloads(drives);
    let row = |&workload: &Workload| {
        let cell = move |drive: &TestedDrive| {
            let Some(curve) = drive.curve(workload) else {
                return "not run".to_owned();
            };
            let mut text = charts::verdict(curve);
            let load = curve.estimate.critical_load();
            text.extend(load.map(|load| format!(" from depth {}", load.value)));
            text.extend(
                against_first(drive, workload)
                    .and_then(change)
                    .map(|change| format!(" ({change})")),
            );
            text
        };
        chain([workload.to_string()], drives.iter().map(cell))
    };
    let (first, names) = (&drives[0].name, drives.iter().map(|d| d.name.as_str()));
    page.text(format!(
        "Changes are against {first}. Those with * exceed the intervals."
    ));
    page.table(chain(["Workload"], names), workloads.iter().map(row));
    page.charts(drives[1..].iter().filter_map(|drive| {
        let cell = |&workload| match against_first(drive, workload) {
            Some(d) => (
                workload,
                shade(d),
                change(d).unwrap_or("no wall".to_owned()),
            ),
            None => (workload, f64::NAN, String::new()),
        };
        let title = format!("Walls of {} against {first}", drive.name);
        charts::heat_map(&title, workloads.iter().map(cell).collect())
    }));
}

/// Only a difference that exceeds the intervals gets a colour.
fn shade(difference: &Difference) -> f64 {
    let Some(percent) = difference.wall_change_percent else {
        return f64::NAN;
    };
    let strength = (percent / DARKEST_PERCENT).clamp(-1.0, 1.0);
    if difference.wall_differs {
        0.15 * strength.signum() + 0.85 * strength
    } else {
        0.0
    }
}

/// Each workload in which several drives have a wall, with their curves from the lowest wall to the highest.
fn shared(
    drives: &[TestedDrive],
) -> impl Iterator<Item = (Workload, Vec<(&TestedDrive, &LoadCurve)>)> {
    let ranked = |workload| (workload, compare::ranked(drives, workload));
    compare::workloads(drives)
        .into_iter()
        .map(ranked)
        .filter(|(_, curves)| curves.len() > 1)
}

/// A row for each drive, the fastest first.
fn add_ranking(page: &mut Page, drives: &[TestedDrive]) {
    let against_median = shared(drives).flat_map(|(workload, curves)| {
        let median = curves[curves.len() / 2].1;
        curves
            .into_iter()
            .map(move |(drive, curve)| (&drive.name, (compare::gain(curve, median), workload)))
    });
    let gains = against_median.into_group_map();
    let rows = drives.iter().filter_map(|drive| {
        let gains = gains.get(&drive.name)?;
        let typical = mean(&gains.iter().map(|(gain, _)| gain.ln_1p()).collect_vec()).exp_m1();
        let (least, workload) = gains.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let cells = [
            drive.name.clone(),
            gains.len().to_string(),
            format!("{:+.1}%", 100.0 * typical),
            format!("{:+.1}% ({workload})", 100.0 * least),
        ];
        Some((typical, cells))
    });
    page.text(
        "Each drive's walls against the median ones, for the workloads that several drives ran.",
    );
    page.table(
        ["Drive", "Workloads", "On average", "At its worst"],
        rows.sorted_by(|a, b| b.0.total_cmp(&a.0))
            .map(|(_, cells)| cells),
    );
}

/// The spread of each workload's walls, and a map of their medians.
fn add_batch(page: &mut Page, drives: &[TestedDrive]) {
    let (mut rows, mut medians) = (Vec::new(), Vec::new());
    for (workload, curves) in shared(drives) {
        let ends = [0, curves.len() / 2, curves.len() - 1].map(|at| curves[at]);
        let named =
            ends.map(|(drive, curve)| format!("{} ({})", curve.wall_in_words(), drive.name));
        rows.push(chain(
            [workload.to_string(), curves.len().to_string()],
            named,
        ));
        let [_, (_, median), _] = ends;
        medians.push((workload, median.estimate.top.value, median.wall_in_words()));
    }
    let header = ["Workload", "Drives", "Lowest wall", "Median", "Highest"];
    page.table(header, rows);
    page.charts(charts::wall_map("Median walls by size and mix", medians));
}

fn add_clear_differences(page: &mut Page, drives: &[TestedDrive], differences: &[Difference]) {
    let clear = compare::clear(differences);
    page.heading("Differences that exceed the intervals");
    if clear.is_empty() {
        page.text("None.");
        return;
    }
    page.text(format!(
        "Here a drive's 95% interval does not overlap that of {}, or it lacks a wall that the other has. An interval \
         covers the noise within one sweep, and not what changes from one day to the next. A * marks a wall that \
         differs. Every comparison is in {}.",
        compare::reference_name(drives),
        compare::FILE
    ));
    let rows = clear.iter().take(MAX_LISTED).map(|d| {
        let figure = |name: &str| {
            let drive = drives.iter().find(|drive| drive.name == name);
            let curve = drive.and_then(|drive| drive.curve(d.workload));
            curve.map_or("not run".to_owned(), charts::verdict)
        };
        let mut walls = format!("{} against {}", figure(&d.drive), figure(&d.reference));
        walls.extend(change(d).map(|change| format!(" ({change})")));
        let loads = d.critical_load.zip(d.reference_critical_load);
        let loads = loads.filter(|_| d.critical_load_differs);
        let loads = loads.map(|(load, reference)| format!("{load} against {reference}"));
        [
            d.drive.clone(),
            d.workload.to_string(),
            walls,
            loads.unwrap_or_default(),
        ]
    });
    page.table(["Drive", "Workload", "Wall", "Critical depth"], rows);
    if clear.len() > MAX_LISTED {
        page.text(format!(
            "These are the largest {MAX_LISTED} of {}.",
            clear.len()
        ));
    }
}
