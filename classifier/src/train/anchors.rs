//! A drive's limits, from the means of its points. Cross-validation fits them again in each fold.

use std::collections::BTreeMap;

use itertools::Itertools;
use ssdwall_dataset::{Bound, SATURATED_SHARE, Wall, Workload};
use ssdwall_kernel::Traffic;
use ssdwall_limits::{Anchor, Limits, Queueing, TINY_QUEUE};

use super::sample::Sample;
use crate::model::profile::{BOUND_TO_WALL, Profile, USUAL_MARGIN};

/// The means of one point's samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(super) drive: usize,
    pub(super) point: usize,
    workload: Workload,
    is_open_loop: bool,
    saturated: Option<bool>,
    queue_size: f64,
    traffic: Traffic,
}

impl Run {
    /// The runs of `samples`.
    pub(super) fn all<'a, Label: Copy + Into<Option<bool>> + 'a>(
        samples: impl IntoIterator<Item = &'a Sample<Label>>,
    ) -> Vec<Self> {
        let mut totals = BTreeMap::new();
        for sample in samples {
            let run = Self {
                drive: sample.drive,
                point: sample.point,
                workload: sample.workload,
                is_open_loop: sample.is_open_loop,
                saturated: sample.saturated.into(),
                queue_size: 0.0,
                traffic: Traffic::default(),
            };
            let (sum, count) = totals
                .entry((run.point, run.saturated))
                .or_insert((run, 0.0));
            *count += 1.0;
            sum.queue_size += sample.statistics.queue_size;
            sum.traffic = sum.traffic + sample.statistics.activity().traffic;
        }
        let mean = |(sum, count): (Self, f64)| Self {
            queue_size: (sum.queue_size / count).max(TINY_QUEUE),
            traffic: sum.traffic * count.recip(),
            ..sum
        };
        totals.into_values().map(mean).collect()
    }

    fn bytes_per_s(&self) -> f64 {
        self.traffic.bytes_per_s()
    }
}

/// The profile of each drive that has a saturated run, by the drive's position. Where `labelled` has
/// the labeler's wall of a drive's workload, that counts. A fold must do without them.
pub(super) fn profiles(
    runs: impl Iterator<Item = Run>,
    labelled: &BTreeMap<(usize, Workload), Wall>,
) -> BTreeMap<usize, Profile> {
    let limits = |runs: &[Run]| {
        let curves = runs.chunk_by(|a, b| a.workload == b.workload);
        let anchors = curves.filter_map(|runs| {
            let wall = labelled.get(&(runs[0].drive, runs[0].workload));
            let has_label = runs.iter().any(|run| run.saturated.is_some());
            // Without either, these are the leftovers of a curve that is held out.
            (has_label || wall.is_some()).then_some(())?;
            let anchor = reached(runs).or_else(|| unreached(runs))?;
            Some(
                wall.and_then(|wall| as_labelled(anchor, wall))
                    .unwrap_or(anchor),
            )
        });
        Some((runs[0].workload.pattern, Limits::new(anchors)?))
    };
    let profile = |runs: &[Run]| {
        let patterns = runs.chunk_by(|a, b| a.workload.pattern == b.workload.pattern);
        (
            runs[0].drive,
            Profile(patterns.filter_map(limits).collect()),
        )
    };
    let runs = runs
        .sorted_by_key(|run| (run.drive, run.workload))
        .collect_vec();
    let drives = runs.chunk_by(|a, b| a.drive == b.drive);
    let has_wall = |runs: &&[Run]| runs.iter().any(|run| run.saturated == Some(true));
    drives.filter(has_wall).map(profile).collect()
}

/// `anchor` at the labeler's figure, if that is of its kind and known in the kernel's bytes.
fn as_labelled(anchor: Anchor, wall: &Wall) -> Option<Anchor> {
    let figure = if anchor.bound.is_wall() {
        wall.wall_bytes_per_s
    } else {
        wall.at_least_bytes_per_s
    };
    let bytes_per_s = figure? * wall.kernel_bytes_per_byte?;
    Some(Anchor {
        traffic: anchor.traffic * (bytes_per_s / anchor.traffic.bytes_per_s()),
        bound: Bound::of(anchor.bound.is_wall(), wall.upper_bound),
        margin: Anchor::margin_of(wall),
        ..anchor
    })
}

/// The anchor of a workload that has a saturated run.
fn reached(runs: &[Run]) -> Option<Anchor> {
    let saturated = runs.iter().filter(|run| run.saturated == Some(true));
    let first = saturated
        .clone()
        .min_by(|a, b| a.queue_size.total_cmp(&b.queue_size))?;
    // The first saturated runs are still a little short of the wall, so the faster half speaks for it.
    let by_speed = by_speed(saturated);
    let faster = &by_speed[by_speed.len() / 2..];
    let total: Traffic = faster.iter().map(|run| run.traffic).sum();
    let traffic = total * (faster.len() as f64).recip();
    let wall = traffic.bytes_per_s();

    let lighter = runs
        .iter()
        .filter(|run| !run.is_open_loop && run.queue_size < first.queue_size);
    let rising = lighter
        .sorted_by(|a, b| a.queue_size.total_cmp(&b.queue_size))
        .chain([first])
        .collect_vec();
    let shares = rising
        .iter()
        .map(|run| (run.queue_size, run.bytes_per_s() / wall))
        .collect_vec();
    // Runs without a label lie near the knee, and their bandwidths say on which side. Those with one
    // only bound the search.
    let earliest = rising
        .iter()
        .rposition(|run| run.saturated == Some(false))
        .map_or(0, |last| last + 1);
    let surplus = |from: usize| {
        shares[from..]
            .iter()
            .map(|(_, share)| share - SATURATED_SHARE)
            .sum::<f64>()
    };
    let knee = (earliest..shares.len()).max_by(|&a, &b| surplus(a).total_cmp(&surplus(b)))?;
    let half_way = (wall / unloaded(runs) / 2.0, 0.5);
    let before = knee.checked_sub(1).map_or(half_way, |index| shares[index]);
    Some(anchor(
        runs,
        traffic,
        Bound::Exact,
        crossing(before, shares[knee]),
    ))
}

/// The lower bound of a workload that has no saturated run.
fn unreached(runs: &[Run]) -> Option<Anchor> {
    let run = by_speed(runs.iter()).pop()?;
    Some(anchor(
        runs,
        run.traffic,
        Bound::Lower,
        BOUND_TO_WALL * run.queue_size,
    ))
}

fn anchor(runs: &[Run], traffic: Traffic, bound: Bound, critical_queue: f64) -> Anchor {
    Anchor {
        traffic,
        bound,
        margin: USUAL_MARGIN,
        queueing: Some(Queueing {
            unloaded_ms: 1e3 * traffic.request_bytes() / unloaded(runs),
            critical_queue,
        }),
    }
}

fn by_speed<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<&'a Run> {
    runs.sorted_by(|a, b| a.bytes_per_s().total_cmp(&b.bytes_per_s()))
        .collect()
}

/// The bandwidth that one request at a time gives.
fn unloaded(runs: &[Run]) -> f64 {
    runs.iter()
        .map(|run| run.bytes_per_s() / run.queue_size)
        .fold(0.0, f64::max)
}

/// The queue at which a curve reaches the saturated share, between two `(queue, share of the wall)`.
fn crossing(before: (f64, f64), after: (f64, f64)) -> f64 {
    // The shortfall from the wall fades about exponentially with the queue.
    let fading = |share: f64| (1.0 - share).max(0.01).ln();
    let span = fading(before.1) - fading(after.1);
    let part = if span > 0.0 {
        (fading(before.1) - fading(SATURATED_SHARE)) / span
    } else {
        0.5
    };
    let start = before.0.clamp(after.0 / 64.0, after.0).max(TINY_QUEUE);
    start * (after.0 / start).powf(part.clamp(0.1, 0.9))
}
