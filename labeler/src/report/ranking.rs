//! Which drive is better, for which workloads, and by how much, in a sentence or two.

use std::collections::HashMap;

use itertools::Itertools;
use ssdwall_dataset::{LatencyStatus, LatencyTarget, Workload};

use crate::average::mean;
use crate::compare::{self, FEW};
use crate::curve::LoadCurve;
use crate::drive::TestedDrive;
use crate::wall::Bounded;

/// More workloads than this are counted, and not named.
const MAX_NAMED: usize = 3;

/// The sentences on two or more `drives`. Those on a latency target come first.
pub(super) fn finding(drives: &[TestedDrive]) -> String {
    let inside = compare::targets(drives).into_iter().filter_map(|target| {
        let ranked = by_speed(drives, Some(target));
        let rival = match drives.len() {
            ..=FEW => ranked[1],
            _ => slowest_rival(&ranked, Some(target)),
        };
        let sentence = between(ranked[0], rival, Some(target))?;
        Some(format!("Inside {target}, {sentence}"))
    });
    let inside = inside.collect_vec();
    let walls = at_the_walls(drives);
    match inside.is_empty() {
        true => walls,
        false => format!("{} With no target: {walls}", inside.join(" ")),
    }
}

fn at_the_walls(drives: &[TestedDrive]) -> String {
    let ranked = by_speed(drives, None);
    let (best, last) = (ranked[0], slowest_rival(&ranked, None));
    let between = |one: &TestedDrive, other: &TestedDrive| {
        let nothing = || {
            format!(
                "{} and {} have no wall of the same workload to compare.",
                one.name, other.name
            )
        };
        between(one, other, None).unwrap_or_else(nothing)
    };
    let mut sentences = match drives.len() {
        2 => vec![between(best, last)],
        ..=FEW => ranked
            .windows(2)
            .map(|pair| between(pair[0], pair[1]))
            .collect(),
        _ => vec![between(best, last), against_median(drives)],
    };
    let has_lead = !leads(best, last, None).is_empty();
    if drives.len() > 2 && has_lead {
        let slowest = match last.name == ranked[ranked.len() - 1].name {
            true => format!(" and {} the slowest", last.name),
            false => String::new(),
        };
        let (count, best) = (drives.len(), &best.name);
        sentences.insert(
            0,
            format!("Of {count} drives, {best} is the fastest{slowest}."),
        );
    }
    let lost = lost_walls(drives);
    match has_lead {
        false => lost.into_iter().chain(sentences).join(" "),
        true => sentences.into_iter().chain(lost).join(" "),
    }
}

/// The last of the `ranked` drives that can be compared with the first. A batch may hold several plans.
fn slowest_rival<'a>(ranked: &[&'a TestedDrive], target: Option<LatencyTarget>) -> &'a TestedDrive {
    let is_rival = |other: &&&TestedDrive| between(ranked[0], other, target).is_some();
    ranked[1..].iter().rfind(is_rival).unwrap_or(&ranked[1])
}

/// What `drive` gives of `workload`: inside `target`, or at best.
fn rate(
    drive: &TestedDrive,
    workload: Workload,
    target: Option<LatencyTarget>,
) -> Option<Bounded<f64>> {
    match target {
        Some(target) => compare::inside_target(&drive.latency_wall(workload, target)?),
        None => Some(drive.curve(workload)?.estimate.top).filter(|top| top.value > 0.0),
    }
}

/// The drives, the fastest first: by the geometric mean of each of their rates over its workload's mean.
fn by_speed(drives: &[TestedDrive], target: Option<LatencyTarget>) -> Vec<&TestedDrive> {
    let ln_rates = |drive: &TestedDrive| {
        let workloads = drive.curves.iter().map(|curve| curve.workload);
        workloads
            .filter_map(|w| Some((w, rate(drive, w, target)?.value.ln())))
            .collect_vec()
    };
    let ln_rates = drives.iter().map(ln_rates).collect_vec();
    let all = ln_rates.iter().flatten().copied().into_group_map();
    let usual: HashMap<_, _> = all.iter().map(|(w, rates)| (w, mean(rates))).collect();
    let speed = |rates: &Vec<(Workload, f64)>| {
        rates.iter().map(|(w, rate)| rate - usual[w]).sum::<f64>() / rates.len().max(1) as f64
    };
    let speeds = drives.iter().zip(ln_rates.iter().map(speed));
    speeds
        .sorted_by(|a, b| b.1.total_cmp(&a.1))
        .map(|(drive, _)| drive)
        .collect()
}

/// The workloads in which `drive` is faster than `other`, each with its gain.
fn leads(
    drive: &TestedDrive,
    other: &TestedDrive,
    target: Option<LatencyTarget>,
) -> Vec<(Workload, f64)> {
    let lead = |curve: &LoadCurve| {
        let workload = curve.workload;
        let (own, others) = (
            rate(drive, workload, target)?,
            rate(other, workload, target)?,
        );
        let is_faster = match target {
            Some(_) => own.low > others.high,
            None => compare::is_faster(curve, other.curve(workload)?),
        };
        // On a log scale, the gap between the intervals is over half the distance between the values.
        let is_far = (own.low / others.high).powi(2) > own.value / others.value;
        is_faster.then(|| (workload, own.value / others.value - 1.0, is_far))
    };
    let leads = drive.curves.iter().filter_map(lead).collect_vec();
    // Among many workloads, 95% intervals part for a few by chance, but never far.
    let may_be_chance = 20 * leads.len() <= drive.curves.len();
    let sure = leads
        .into_iter()
        .filter(|&(.., is_far)| is_far || !may_be_chance);
    sure.map(|(workload, gain, _)| (workload, gain)).collect()
}

/// `None` if the two have no wall, or no latency wall, of the same workload.
fn between(
    one: &TestedDrive,
    other: &TestedDrive,
    target: Option<LatencyTarget>,
) -> Option<String> {
    let is_shared = |w: &Workload| rate(one, *w, target).and(rate(other, *w, target)).is_some();
    let shared = one
        .curves
        .iter()
        .map(|curve| curve.workload)
        .filter(is_shared)
        .collect_vec();
    let wall = |drive: &TestedDrive, workload| drive.curve(workload)?.estimate.wall();
    let has_walls = |&w: &Workload| target.is_some() || wall(one, w).and(wall(other, w)).is_some();
    let is_never_met = |&w: &Workload| {
        let status = |drive: &TestedDrive| Some(drive.latency_wall(w, target?)?.status);
        [one, other].map(status) == [Some(LatencyStatus::NeverMet); 2]
    };
    let (a, b) = (&one.name, &other.name);
    let leads = [leads(one, other, target), leads(other, one, target)];
    Some(
        match leads.map(|leads| lead_in_words(&leads, shared.len())) {
            [Some(lead), None] => format!("{a} is better than {b}: it is faster for {lead}."),
            [None, Some(lead)] => format!("{b} is better than {a}: it is faster for {lead}."),
            [Some(first), Some(second)] => {
                format!("{a} is faster than {b} for {first}; {b} is faster for {second}.")
            }
            _ if !shared.is_empty() && shared.iter().all(is_never_met) => {
                format!("neither {a} nor {b} meets the target at any rate.")
            }
            _ if shared.iter().any(has_walls) => {
                format!(
                    "{a} and {b} differ in speed by no more than noise, where both have a figure."
                )
            }
            _ => return None,
        },
    )
}

fn lead_in_words(leads: &[(Workload, f64)], total: usize) -> Option<String> {
    let &(most, largest) = leads.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let smallest = leads.iter().map(|&(_, gain)| gain).fold(largest, f64::min);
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
