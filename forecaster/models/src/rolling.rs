//! What the learned models share: examples cut from the past, and forecasts that feed on their own output.

use std::ops::Range;

use rayon::prelude::*;

use crate::season::back;

/// Windows that one thread takes at a time. It is fixed, so that sums do not depend on the number of threads.
pub(crate) const SHARD: usize = 32;

/// Scaled windows, one after another, and the scaled value that followed each.
pub(crate) struct Examples {
    pub inputs: Vec<f32>,
    pub width: usize,
    pub targets: Vec<f32>,
}

impl Examples {
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.inputs[row * self.width..][..self.width]
    }
}

/// The positions to learn from: the latest `limit` in `range` that are not gaps.
pub(crate) fn targets(values: &[f64], range: Range<usize>, limit: usize) -> Vec<usize> {
    let mut targets: Vec<usize> = range
        .rev()
        .filter(|&at| !values[at].is_nan())
        .take(limit)
        .collect();
    targets.reverse();
    targets
}

/// For each origin, the `horizon` values that follow `filled[..origin]`.
///
/// `next` gives the value that follows each of some pasts, and reads at most `memory` values of each.
pub(crate) fn paths(
    filled: &[f64],
    origins: &[usize],
    horizon: usize,
    memory: usize,
    next: impl Fn(&[&[f64]]) -> Vec<f64> + Sync,
) -> Vec<Vec<f64>> {
    let roll = |origins: &[usize]| {
        let known: Vec<&[f64]> = origins
            .iter()
            .map(|&origin| &filled[origin.saturating_sub(memory)..origin])
            .collect();
        if horizon == 1 {
            return next(&known).into_iter().map(|value| vec![value]).collect();
        }
        let mut pasts: Vec<Vec<f64>> = known.iter().map(|past| past.to_vec()).collect();
        for _ in 0..horizon {
            let values = next(&pasts.iter().map(Vec::as_slice).collect::<Vec<_>>());
            pasts
                .iter_mut()
                .zip(values)
                .for_each(|(past, value)| past.push(value));
        }
        pasts
            .iter()
            .map(|past| past[past.len() - horizon..].to_vec())
            .collect::<Vec<_>>()
    };
    origins.par_chunks(SHARD).flat_map_iter(roll).collect()
}

/// Keeps a compressed forecast sane where the model has seen nothing. It may pass the last value only
/// up to about three times the `peak`, and does not pull a load that has settled back to what it knows.
pub(crate) fn bounded(forecast: f64, past: &[f64], peak: f64) -> f64 {
    let floor = settled_level(past, peak).unwrap_or(0.0);
    forecast.max(floor).min(back(past, 1).max(peak + 1.0))
}

/// A burst starts and ends where the load is at about half its height, after compression.
const HALF: f64 = 0.7;
/// A load has not settled before this many points.
const FEWEST_SETTLED: usize = 3;

fn lowest_of_late(past: &[f64]) -> f64 {
    (1..=FEWEST_SETTLED)
        .map(|steps| back(past, steps))
        .fold(f64::MAX, f64::min)
}

/// For how many points the load has been about as high as it is now, unless that is long enough for a model to learn
/// from.
pub(crate) fn young_run(past: &[f64]) -> Option<usize> {
    const LEARNED_AFTER: usize = 64;
    let half = lowest_of_late(past) - HALF;
    past.iter()
        .rev()
        .take(LEARNED_AFTER)
        .position(|&value| value < half)
}

/// The level of a load that is above the `peak`, and has been high for longer than any earlier burst.
pub(crate) fn settled_level(past: &[f64], peak: f64) -> Option<f64> {
    /// A settled load is about a tenth above the peak, after compression.
    const ABOVE: f64 = 0.1;
    let level = Some(lowest_of_late(past)).filter(|&level| level > peak + ABOVE)?;
    let mut bursts = past.rsplit(|&value| value < level - HALF).map(<[f64]>::len);
    let present = bursts.next()?;
    bursts.all(|earlier| earlier < present).then_some(level)
}
