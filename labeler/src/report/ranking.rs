//! Which drive is better, for which workloads, and by how much, in a sentence or two.

use std::collections::HashMap;

use itertools::Itertools;
use ssdwall_dataset::Workload;

use crate::average::{highest, median};
use crate::compare::{self, FEW};
use crate::curve::LoadCurve;
use crate::drive::TestedDrive;

/// More workloads than this are counted, and not named.
const MAX_NAMED: usize = 3;

/// The sentences on two or more `drives`.
pub(super) fn finding(drives: &[TestedDrive]) -> String {
    let ranked = by_speed(drives);
    let (best, last) = (ranked[0], ranked[ranked.len() - 1]);
    let mut sentences = match drives.len() {
        2 => vec![between(best, last)],
        ..=FEW => vec![
            between(best, ranked[1]),
            between(ranked[ranked.len() - 2], last),
        ],
        _ => vec![between(best, last), against_median(drives)],
    };
    if drives.len() > 2 && !leads(best, last).is_empty() {
        let (count, best, last) = (drives.len(), &best.name, &last.name);
        sentences.insert(
            0,
            format!("Of {count} drives, {best} is the fastest and {last} the slowest."),
        );
    }
    let lost = lost_walls(drives);
    match leads(best, last).is_empty() {
        true => lost.into_iter().chain(sentences).join(" "),
        false => sentences.into_iter().chain(lost).join(" "),
    }
}

/// The drives, the fastest first: by the geometric mean of each bandwidth over its workload's median.
fn by_speed(drives: &[TestedDrive]) -> Vec<&TestedDrive> {
    fn measured(drive: &TestedDrive) -> impl Iterator<Item = (Workload, f64)> {
        let tops = drive
            .curves
            .iter()
            .map(|c| (c.workload, c.estimate.top.value.ln()));
        tops.filter(|(_, top)| top.is_finite())
    }
    let tops = drives.iter().flat_map(measured).into_group_map();
    let usual =
        |tops: Vec<f64>| (median(tops.iter().copied()) - median(tops.iter().map(|t| -t))) / 2.0;
    let usual: HashMap<_, _> = tops.into_iter().map(|(w, tops)| (w, usual(tops))).collect();
    let speed = |drive| measured(drive).map(|(w, top)| top - usual[&w]).sum::<f64>();
    let speeds = drives.iter().map(|drive| (drive, speed(drive)));
    let sorted = speeds.sorted_by(|a, b| b.1.total_cmp(&a.1));
    sorted.map(|(drive, _)| drive).collect()
}

fn shared<'a>(
    a: &'a TestedDrive,
    b: &'a TestedDrive,
) -> impl Iterator<Item = (&'a LoadCurve, &'a LoadCurve)> {
    (a.curves.iter()).filter_map(|curve| Some((curve, b.curve(curve.workload)?)))
}

/// The workloads in which `drive` is faster than `other`, each with its gain.
fn leads(drive: &TestedDrive, other: &TestedDrive) -> Vec<(Workload, f64)> {
    let faster = shared(drive, other).filter(|(a, b)| compare::is_faster(a, b));
    faster
        .map(|(a, b)| (a.workload, compare::gain(a, b)))
        .collect()
}

fn between(one: &TestedDrive, other: &TestedDrive) -> String {
    let total = shared(one, other).count();
    let has_walls =
        |(a, b): (&LoadCurve, &LoadCurve)| a.estimate.wall().and(b.estimate.wall()).is_some();
    let (a, b) = (&one.name, &other.name);
    match [leads(one, other), leads(other, one)].map(|leads| lead_in_words(&leads, total)) {
        [Some(lead), None] => format!("{a} is better than {b}: it is faster for {lead}."),
        [None, Some(lead)] => format!("{b} is better than {a}: it is faster for {lead}."),
        [Some(first), Some(second)] => {
            format!("{a} is faster than {b} for {first}; {b} is faster for {second}.")
        }
        _ if shared(one, other).any(has_walls) => {
            format!("Where both have a wall, {a} and {b} differ by no more than the intervals.")
        }
        _ => format!("{a} and {b} have no wall of the same workload to compare."),
    }
}

fn lead_in_words(leads: &[(Workload, f64)], total: usize) -> Option<String> {
    let &(most, largest) = leads.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let smallest = -highest(leads.iter().map(|(_, gain)| -gain));
    let amount = |gain: f64| match gain {
        ..0.1 => format!("{:.1}%", 100.0 * gain),
        ..1.0 => format!("{:.0}%", 100.0 * gain),
        _ => format!("a factor of {:.1}", 1.0 + gain),
    };
    let workloads = in_words(&leads.iter().map(|lead| lead.0).collect_vec(), total);
    Some(match [smallest, largest].map(amount) {
        [least, greatest] if least == greatest => format!("{workloads}, by {least}"),
        [least, greatest] => format!("{workloads}, by {least} to {greatest} (most for {most})"),
    })
}

fn in_words(workloads: &[Workload], total: usize) -> String {
    let kinds = workloads.iter().map(Workload::kind).unique().collect_vec();
    match workloads.len() {
        count if count == total && total > 1 => format!("all {total} workloads"),
        ..=MAX_NAMED => workloads.iter().join(" and "),
        count if kinds.len() > MAX_NAMED => format!("{count} of {total} workloads"),
        count => format!("{count} of {total} workloads ({})", kinds.join(", ")),
    }
}

fn against_median(drives: &[TestedDrive]) -> String {
    let differences = compare::differences(drives);
    let apart = differences.iter().filter(|d| d.wall_differs).collect_vec();
    let apart_drives = apart.iter().unique_by(|d| &d.drive).count();
    match apart.len() {
        0 => "No wall differs from that of the median drive by more than the intervals.".to_owned(),
        count => format!(
            "Against the median drive, {count} of {} walls differ by more than the intervals, on \
             {apart_drives} of the drives.",
            differences.len()
        ),
    }
}

/// The drives that lack a wall that the reference has.
fn lost_walls(drives: &[TestedDrive]) -> Option<String> {
    let differences = compare::differences(drives);
    let lost = differences.iter().filter(|d| d.has_lost_wall());
    let names = lost.clone().map(|d| &d.drive).unique().collect_vec();
    let workloads = lost.map(|d| d.workload).unique().collect_vec();
    let who = match names[..] {
        [] => return None,
        [only] => format!("{only} has"),
        _ => format!("{} drives have", names.len()),
    };
    let workloads = in_words(&workloads, compare::workloads(drives).len());
    let reference = compare::reference_name(drives);
    Some(format!(
        "{who} no wall for {workloads}, where {reference} has one."
    ))
}
