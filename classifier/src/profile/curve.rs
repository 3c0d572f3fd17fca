//! One workload's limits, from the means of its points.

use std::collections::BTreeMap;

use itertools::Itertools;
use labeler::wall::SATURATED_SHARE;
use ssdwall_dataset::Workload;

use super::TINY_QUEUE;
use crate::corpus::Sample;

/// The wall of a curve that never reached one is at least this far above its fastest run.
const UNREACHED_MARGIN: f64 = 1.15;

/// The means of one point's samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) drive: usize,
    pub(crate) point: usize,
    pub(super) workload: Workload,
    is_open_loop: bool,
    saturated: Option<bool>,
    queue_size: f64,
    bytes_per_s: f64,
}

impl Run {
    /// The runs of `samples`.
    pub(crate) fn all<'a, Label: Copy + Into<Option<bool>> + 'a>(
        samples: impl IntoIterator<Item = &'a Sample<Label>>,
    ) -> Vec<Self> {
        let mut totals = BTreeMap::new();
        for &Sample {
            drive,
            point,
            workload,
            is_open_loop,
            saturated,
            statistics,
        } in samples
        {
            let saturated = saturated.into();
            let run = Self {
                drive,
                point,
                workload,
                is_open_loop,
                saturated,
                queue_size: 0.0,
                bytes_per_s: 0.0,
            };
            let (run, count) = totals.entry((point, saturated)).or_insert((run, 0.0));
            *count += 1.0;
            run.queue_size += (statistics.queue_size - run.queue_size) / *count;
            run.bytes_per_s += (statistics.bytes_per_s - run.bytes_per_s) / *count;
        }
        totals.into_values().map(|(run, _)| run).collect()
    }
}

pub(super) struct Curve {
    pub(super) workload: Workload,
    pub(super) wall: f64,
    /// The bandwidth that one request at a time gives.
    pub(super) unloaded: f64,
    pub(super) critical_queue: f64,
}

impl Curve {
    /// The limits of a workload that has a saturated run.
    pub(super) fn reached(runs: &[Run]) -> Option<Self> {
        let saturated = runs.iter().filter(|run| run.saturated == Some(true));
        let first = saturated
            .clone()
            .min_by(|a, b| a.queue_size.total_cmp(&b.queue_size))?;
        // The first saturated runs are still a little short of the wall, so the faster half speaks for it.
        let rates = saturated
            .map(|run| run.bytes_per_s)
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let faster = &rates[rates.len() / 2..];
        let (wall, unloaded) = (
            faster.iter().sum::<f64>() / faster.len() as f64,
            unloaded(runs),
        );

        let lighter = runs
            .iter()
            .filter(|run| !run.is_open_loop && run.queue_size < first.queue_size);
        let rising = lighter
            .sorted_by(|a, b| a.queue_size.total_cmp(&b.queue_size))
            .chain([first])
            .collect_vec();
        let shares = rising
            .iter()
            .map(|run| (run.queue_size, run.bytes_per_s / wall))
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
        let before = knee
            .checked_sub(1)
            .map_or((wall / unloaded / 2.0, 0.5), |index| shares[index]);
        Some(Self {
            workload: first.workload,
            wall,
            unloaded,
            critical_queue: crossing(before, shares[knee]),
        })
    }

    /// Lower bounds on the limits of a workload that has unsaturated runs and no saturated one.
    pub(super) fn unreached(runs: &[Run]) -> Option<Self> {
        let has = |label| runs.iter().any(|run| run.saturated == Some(label));
        let fastest = runs
            .iter()
            .max_by(|a, b| a.bytes_per_s.total_cmp(&b.bytes_per_s));
        fastest
            .filter(|_| has(false) && !has(true))
            .map(|run| Self {
                workload: run.workload,
                wall: UNREACHED_MARGIN * run.bytes_per_s,
                unloaded: unloaded(runs),
                critical_queue: UNREACHED_MARGIN * run.queue_size,
            })
    }
}

fn unloaded(runs: &[Run]) -> f64 {
    runs.iter()
        .map(|run| run.bytes_per_s / run.queue_size.max(TINY_QUEUE))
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
