//! What the learned models share: examples cut from the past, and forecasts that feed on their own output.

use std::ops::Range;

use rayon::prelude::*;

use crate::network::SHARD;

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

/// Keeps a compressed forecast from running away: it may pass the `last` value only up to about three times the `peak`.
pub(crate) fn bounded(forecast: f64, last: f64, peak: f64) -> f64 {
    forecast.max(0.0).min(last.max(peak + 1.0))
}
