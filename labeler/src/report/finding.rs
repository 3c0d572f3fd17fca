//! The sentences that open a report and close the terminal's summary.

use itertools::{Itertools, MinMaxResult};
use ssdwall_dataset::Status;

use super::ranking;
use crate::curve::LoadCurve;
use crate::drive::TestedDrive;

/// What was found, in a sentence or two.
pub fn finding(drives: &[TestedDrive]) -> String {
    let sentences = match drives {
        [] => return "There are no samples.".to_owned(),
        [only] => [Some(walls(only)), util(only), missing_walls(drives)],
        _ => [Some(ranking::finding(drives)), None, missing_walls(drives)],
    };
    sentences.into_iter().flatten().join(" ")
}

fn walls(drive: &TestedDrive) -> String {
    let wall = |curve: &LoadCurve| {
        let (wall, load) = (curve.wall_in_words(), curve.estimate.knee.value);
        format!("{wall} ({}, from queue depth {load})", curve.workload)
    };
    let reached = drive.curves.iter().filter(|c| c.estimate.wall().is_some());
    match reached.minmax_by_key(|curve| curve.estimate.top.value) {
        MinMaxResult::NoElements => "No wall was found.".to_owned(),
        MinMaxResult::OneElement(only) => format!("The drive's wall is {}.", wall(only)),
        MinMaxResult::MinMax(lowest, highest) => {
            let (lowest, highest) = (wall(lowest), wall(highest));
            format!("The drive's walls run from {lowest} to {highest}.")
        }
    }
}

/// How far from full the drive was when `%util` first said that it was.
fn util(drive: &TestedDrive) -> Option<String> {
    let shares = drive.points().filter_map(|(point, curve)| {
        let looks_full = drive.kernel.get(&point.point)?.util_percent >= 99.0;
        let share = 100.0 * point.bytes_per_s / curve.estimate.wall()?.value;
        (looks_full && curve.label(point) == Some(false)).then_some(share)
    });
    let least = shares.reduce(f64::min)?;
    Some(format!(
        "%util reached 99 at as little as {least:.0}% of a wall."
    ))
}

fn missing_walls(drives: &[TestedDrive]) -> Option<String> {
    let curves = drives.iter().flat_map(|drive| &drive.curves).collect_vec();
    let reasons = curves.iter().flat_map(|curve| match curve.estimate.status {
        Status::Reached => None,
        _ if curve.levels.is_empty() => Some("had no usable point"),
        Status::NotReached if curve.levels.len() == 1 => Some("had only one queue depth"),
        Status::NotReached => Some("had not levelled off by the highest queue depth"),
        Status::HostLimited => Some("met a limit of the host first"),
        Status::Unstable => Some("varied too much to tell"),
    });
    let counts = reasons.sorted().dedup_with_count().collect_vec();
    let listed = counts.iter().map(|(n, reason)| format!("{n} {reason}"));
    Some(match (curves.len(), counts.first()?) {
        (1, (_, reason)) => format!("The curve {reason}."),
        (total, _) => format!("Of {total} curves, {}.", listed.format(", ")),
    })
}
