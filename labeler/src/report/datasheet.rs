//! The figures that go into a purchase request: one row for each workload.

use itertools::Itertools;
use ssdwall_dataset::{Arrivals, Bound, LatencyStatus, LatencyWall, Wall, size_name};
use ssdwall_report::{Page, TextTable, bandwidth, count, significant};

use crate::drive::TestedDrive;

/// A heading, and the cell under it.
type Column = (&'static str, fn(&Wall) -> Option<String>);

const COLUMNS: [Column; 10] = [
    ("Workload", |wall| Some(wall.workload.to_string())),
    ("IOPS", iops),
    ("Bandwidth", |wall| rate(wall, bandwidth)),
    ("Interval", interval),
    ("Burst", burst),
    ("Queue depth", queue_depth),
    ("Unloaded", |w| {
        latency(w.unloaded_mean_ms, w.unloaded_p99_ms)
    }),
    ("At 50%", |w| latency(w.at_50_mean_ms, w.at_50_p99_ms)),
    ("At 90%", |w| latency(w.at_90_mean_ms, w.at_90_p99_ms)),
    ("No wall", |wall| {
        wall.wall_bytes_per_s
            .is_none()
            .then(|| wall.status.to_string())
    }),
];

/// A drive's datasheet.
pub(crate) struct Datasheet {
    /// The columns that have anything in them.
    pub table: TextTable,
    /// What the columns of latency hold, if there are any.
    pub latency_note: Option<String>,
}

impl Datasheet {
    pub(crate) fn new(drive: &TestedDrive) -> Self {
        let walls = drive.walls().collect_vec();
        let fixed = COLUMNS
            .map(|(heading, cell)| (heading.to_owned(), walls.iter().map(cell).collect_vec()));
        let inside = drive.latency_targets.iter().map(|&target| {
            let cell = |wall: &Wall| {
                let inside = drive.latency_wall(wall.workload, target)?;
                let is_flattered = wall.upper_bound && inside.iops.is_some();
                Some(Bound::of(true, is_flattered).qualify(latency_wall_cell(&inside)))
            };
            (
                format!("IOPS in {target}"),
                walls.iter().map(cell).collect(),
            )
        });
        let mut columns = fixed.to_vec();
        if has_both_arrivals(&walls) {
            let loaded = columns
                .iter_mut()
                .filter(|(heading, _)| heading.starts_with("At "));
            let cells = loaded.flat_map(|(_, cells)| cells.iter_mut().zip(&walls));
            let closed_loop = cells.filter(|(_, wall)| wall.arrivals == Some(Arrivals::ClosedLoop));
            closed_loop
                .flat_map(|(cell, _)| cell)
                .for_each(|cell| cell.push('*'));
        }
        columns.splice(1..1, inside);
        columns.retain(|(_, cells)| cells.iter().any(Option::is_some));
        let cells = |row: usize| columns.iter().map(move |(_, cells)| cells[row].clone());
        let rows = (0..walls.len()).map(|row| cells(row).map(Option::unwrap_or_default).collect());
        Self {
            table: TextTable::new(columns.iter().map(|(heading, _)| heading), rows),
            latency_note: latency_note(&walls),
        }
    }

    pub(super) fn add_to(&self, page: &mut Page) {
        self.table.add_to(page);
        page.text(format!(
            "IOPS and bandwidth are what the drive sustains, with their 95% interval. The queue depth is \
             the lowest that gives 95% of them, counted over all jobs, with its interval in brackets. {}",
            self.latency_note.as_deref().unwrap_or_default()
        ));
    }
}

/// The wall as `show` writes it, or its lower bound.
fn rate(wall: &Wall, show: impl Fn(f64) -> String) -> Option<String> {
    Some(wall.bound().qualify(show(wall.bytes_per_s()?)))
}

fn burst(wall: &Wall) -> Option<String> {
    let rate = bandwidth(wall.burst_bytes_per_s?);
    Some(match wall.burst_bytes {
        Some(bytes) => format!("{rate} for {}", size_name(bytes as u64)),
        None => rate,
    })
}

fn iops(wall: &Wall) -> Option<String> {
    let size = wall.workload.block_bytes as f64;
    rate(wall, |bytes_per_s| count(bytes_per_s / size)).filter(|_| size > 0.0)
}

/// The IOPS inside a target with their interval, or why there are none.
pub(crate) fn latency_wall_cell(wall: &LatencyWall) -> String {
    match (wall.iops.map(count), wall.iops_low.zip(wall.iops_high)) {
        (Some(iops), _) if wall.status == LatencyStatus::AlwaysMet => {
            format!("{iops} (always met)")
        }
        (Some(iops), Some((low, high))) => format!("{iops} ({} to {})", count(low), count(high)),
        (iops, _) => iops.unwrap_or(wall.status.to_string().replace('_', " ")),
    }
}

fn interval(wall: &Wall) -> Option<String> {
    let change = |end: Option<f64>| Some(100.0 * (end? / wall.wall_bytes_per_s? - 1.0));
    let (low, high) = (
        change(wall.wall_low_bytes_per_s)?,
        change(wall.wall_high_bytes_per_s)?,
    );
    Some(format!("{low:+.1}% to {high:+.1}%"))
}

fn queue_depth(wall: &Wall) -> Option<String> {
    let depth = wall.critical_load?;
    Some(match wall.critical_load_low.zip(wall.critical_load_high) {
        Some((low, high)) if low < high => format!("{depth} ({low} to {high})"),
        _ => depth.to_string(),
    })
}

fn latency(mean_ms: Option<f64>, p99_ms: Option<f64>) -> Option<String> {
    let known = [Some(mean_ms?), p99_ms].into_iter().flatten();
    Some(format!("{} ms", known.map(significant).join(" / ")))
}

fn latency_note(walls: &[Wall]) -> Option<String> {
    let has = |value: fn(&Wall) -> Option<f64>| walls.iter().any(|wall| value(wall).is_some());
    let kind = match has(|wall| wall.unloaded_p99_ms.or(wall.at_90_p99_ms)) {
        true => "the mean / p99",
        false => "the mean",
    };
    if !has(|wall| wall.at_50_mean_ms.or(wall.at_90_mean_ms)) {
        return has(|wall| wall.unloaded_mean_ms)
            .then(|| format!("Latency is {kind} at queue depth 1."));
    }
    let arrivals = match walls.iter().find_map(|wall| wall.arrivals) {
        _ if has_both_arrivals(walls) => {
            "under random arrivals. Those marked * are at a fixed queue depth, and so lower"
        }
        Some(Arrivals::ClosedLoop) => "at a fixed queue depth. Random arrivals wait longer",
        _ => "under random arrivals",
    };
    Some(format!(
        "Latency is {kind}: at queue depth 1, and at 50% and 90% of the wall {arrivals}."
    ))
}

fn has_both_arrivals(walls: &[Wall]) -> bool {
    !walls.iter().filter_map(|wall| wall.arrivals).all_equal()
}
