//! Drives side by side.

use itertools::Itertools;
use ssdwall_report::{Page, bandwidth};

use super::charts;
use crate::Drive;
use crate::compare::{self, Difference, FEW};
use crate::curve::workload_name;

/// More differences than this are left to `comparison.csv`.
const MAX_LISTED: usize = 50;
/// More workloads than this get no chart of their own.
const MAX_CHARTS: usize = 100;
/// A wall this much higher or lower than the reference's has the darkest shade.
const DARKEST_PERCENT: f64 = 50.0;

pub(super) fn finding(drives: &[Drive]) -> String {
    let differences = compare::differences(drives);
    let reference = compare::reference_name(drives);
    let apart = compare::clear(&differences)
        .into_iter()
        .filter(|d| d.wall_differs)
        .collect_vec();
    match apart.first() {
        _ if differences.is_empty() => {
            "The drives have no wall of the same workload to compare.".to_owned()
        }
        None => format!("No wall differs from that of {reference} by more than the intervals."),
        Some(largest) => format!(
            "Against {reference}, the difference exceeds the intervals for {} of {} walls. The \
             largest is {} for {} on {}.",
            apart.len(),
            differences.len(),
            change(largest),
            workload_name(largest.workload),
            largest.drive,
        ),
    }
}

fn change(difference: &Difference) -> String {
    format!("{:+.1}%", difference.wall_change_percent)
}

pub(super) fn add(page: &mut Page, drives: &[Drive], differences: &[Difference]) {
    page.heading("Side by side");
    if drives.len() <= FEW {
        add_few(page, drives, differences);
    } else {
        add_batch(page, drives);
    }
    add_clear_differences(page, drives, differences);
    let workloads = compare::workloads(drives).into_iter().take(MAX_CHARTS);
    let overlays = workloads.filter_map(|workload| {
        let curves = drives
            .iter()
            .enumerate()
            .filter_map(|(at, d)| Some((at, d, d.curve(workload)?)));
        let curves = curves.collect_vec();
        let series = curves
            .iter()
            .flat_map(|(at, drive, c)| charts::curve_series(c, &drive.name, *at));
        let is_readable = curves.len() > 1 && drives.len() <= 2 * FEW;
        is_readable.then(|| {
            charts::load_chart(workload_name(workload), curves.iter().map(|(.., c)| *c))
                .with_all(series)
        })
    });
    let overlays = overlays.collect_vec();
    if !overlays.is_empty() {
        page.heading("Curves side by side").charts(overlays);
    }
}

/// A column for each drive, and a map of each one's changes.
fn add_few(page: &mut Page, drives: &[Drive], differences: &[Difference]) {
    let against_first = |drive: &Drive, workload| {
        differences
            .iter()
            .find(|d| d.workload == workload && d.drive == drive.name)
    };
    let marked =
        |d: &Difference| format!("{}{}", change(d), if d.wall_differs { " *" } else { "" });
    let workloads = compare::workloads(drives);
    let row = |&workload| {
        let cell = move |drive: &Drive| {
            let curve = drive.curve(workload)?;
            let load = curve
                .estimate
                .critical_load()
                .map(|load| format!(" from load {}", load.value));
            let change = against_first(drive, workload).map(|d| format!(" ({})", marked(d)));
            Some(
                [Some(charts::verdict(curve)), load, change]
                    .into_iter()
                    .flatten()
                    .join(""),
            )
        };
        let cells = drives
            .iter()
            .map(move |drive| cell(drive).unwrap_or("not run".to_owned()));
        [workload_name(workload)].into_iter().chain(cells)
    };
    let names = drives.iter().map(|drive| drive.name.as_str());
    page.text(format!(
        "Changes are against {}. Those with * exceed the intervals.",
        drives[0].name
    ));
    page.table(
        ["Workload"].into_iter().chain(names),
        workloads.iter().map(row),
    );
    page.charts(drives[1..].iter().filter_map(|drive| {
        let cell = |&workload| match against_first(drive, workload) {
            Some(d) => (workload, shade(d), marked(d)),
            None => (workload, f64::NAN, String::new()),
        };
        let title = format!("Walls of {} against {}", drive.name, drives[0].name);
        charts::heat_map(&title, workloads.iter().map(cell).collect())
    }));
}

/// Only a difference that exceeds the intervals gets a colour.
fn shade(difference: &Difference) -> f64 {
    let strength = (difference.wall_change_percent / DARKEST_PERCENT).clamp(-1.0, 1.0);
    if difference.wall_differs {
        0.15 * strength.signum() + 0.85 * strength
    } else {
        0.0
    }
}

/// The spread of each workload's walls, and a map of their medians.
fn add_batch(page: &mut Page, drives: &[Drive]) {
    let spreads = compare::workloads(drives)
        .into_iter()
        .filter_map(|workload| {
            let walls = drives
                .iter()
                .filter_map(|d| Some((d.curve(workload)?.estimate.wall()?.value, &d.name)));
            let walls = walls.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
            let ends = [walls.first()?, &walls[walls.len() / 2], walls.last()?];
            Some((workload, walls.len(), ends.map(|&end| end)))
        });
    let spreads = spreads.collect_vec();
    let rows = spreads.iter().map(|(workload, count, ends)| {
        let [lowest, median, highest] =
            ends.map(|(wall, name)| format!("{} ({name})", bandwidth(wall)));
        [
            workload_name(*workload),
            count.to_string(),
            lowest,
            median,
            highest,
        ]
    });
    page.table(
        [
            "Workload",
            "Drives with a wall",
            "Lowest",
            "Median",
            "Highest",
        ],
        rows,
    );
    let medians = spreads
        .iter()
        .map(|&(workload, _, [_, (median, _), _])| (workload, median));
    let highest = medians
        .clone()
        .map(|(_, median)| median)
        .fold(0.0, f64::max);
    let cells = medians.map(|(workload, median)| (workload, median / highest, bandwidth(median)));
    page.charts(charts::heat_map(
        "Median walls by size and mix",
        cells.collect(),
    ));
}

fn add_clear_differences(page: &mut Page, drives: &[Drive], differences: &[Difference]) {
    let clear = compare::clear(differences);
    page.heading("Differences that exceed the intervals");
    if clear.is_empty() {
        page.text("None.");
        return;
    }
    page.text(format!(
        "Here a drive's 95% interval does not overlap that of {}. An interval covers the noise \
         within one sweep, and not what changes from one day to the next. Every comparison is in {}.",
        compare::reference_name(drives),
        compare::FILE
    ));
    let rows = clear.iter().take(MAX_LISTED).map(|d| {
        let (wall, reference) = (
            bandwidth(d.wall_bytes_per_s),
            bandwidth(d.reference_wall_bytes_per_s),
        );
        let walls = d
            .wall_differs
            .then(|| format!("{wall} against {reference} ({})", change(d)));
        let loads = format!("{} against {}", d.critical_load, d.reference_critical_load);
        let [walls, loads] = [walls, d.critical_load_differs.then_some(loads)]
            .map(|text| text.unwrap_or("alike".to_owned()));
        [d.drive.clone(), workload_name(d.workload), walls, loads]
    });
    page.table(["Drive", "Workload", "Wall", "Critical load"], rows);
    if clear.len() > MAX_LISTED {
        page.text(format!(
            "These are the largest {MAX_LISTED} of {}.",
            clear.len()
        ));
    }
}
