//! What the learned models share: examples cut from the past, and forecasts that feed on their own output.

use std::ops::Range;

use rayon::prelude::*;

use crate::network::SHARD;
use crate::season::back;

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

/// Keeps a compressed forecast sane where the model has seen nothing.
///
/// It may pass the last value only up to about three times the `peak`. And a load that has settled above
/// the peak is taken to stay, since a model would pull it back to what it knows.
pub(crate) fn bounded(forecast: f64, past: &[f64], peak: f64) -> f64 {
    /// More values in a row than a record burst, and about a tenth above the peak.
    const SETTLED: usize = 3;
    const ABOVE: f64 = 0.1;
    let lowest = (1..=SETTLED)
        .map(|steps| back(past, steps))
        .fold(f64::MAX, f64::min);
    let floor = if lowest > peak + ABOVE { lowest } else { 0.0 };
    forecast.max(floor).min(back(past, 1).max(peak + 1.0))
}
