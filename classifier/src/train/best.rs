//! Fits the scorers that `model.json` holds.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use ssdwall_limits::Standing;

use super::anchors::{self, Run};
use super::folds::{self, Folds};
use super::sample::Sample;
use crate::learn::Examples;
use crate::model::features;
use crate::model::scorer::Scorer;

/// The trees' share of the blend. Of equals, the first is taken.
const TREE_SHARES: [f64; 3] = [0.5, 0.0, 1.0];
/// Without open-loop points, one imagined burst is added for this many samples.
const SAMPLES_PER_BURST: usize = 8;

/// Learns to score samples against the limits of their drive, which the `unlabelled` runs sharpen.
///
/// Limits fit the points that they came from better than any that they will meet. So each sample's
/// features come from limits that were made without the sample's point.
pub(super) fn measured(samples: &[&Sample], unlabelled: &[Run], seed: u64) -> Scorer {
    let runs = Run::all(samples.iter().copied());
    let folds = Folds::Point.deal(samples, seed);
    let points = samples.iter().map(|sample| sample.point);
    let fold_of: BTreeMap<usize, u8> = points.zip(folds.iter().copied()).collect();
    let without = |fold: u8| {
        let others = runs.iter().filter(|run| fold_of[&run.point] != fold);
        anchors::profiles(others.chain(unlabelled).copied(), &BTreeMap::new())
    };
    let last = folds.iter().copied().max().unwrap_or(0);
    let profiles = (0..=last).map(without).collect_vec();

    let lacks_bursts = !samples.iter().any(|sample| sample.is_open_loop);
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut rows = Vec::new();
    for (sample, &fold, inner) in izip!(samples, &folds, folds::inner(&folds)) {
        if let Some(profile) = profiles[usize::from(fold)].get(&sample.drive)
            && let Some(standing) = profile.standing(&sample.statistics.activity())
        {
            rows.push((features::queueing(&standing), sample.saturated, inner));
            if lacks_bursts && rng.usize(..SAMPLES_PER_BURST) == 0 {
                rows.push((features::queueing(&burst(standing, &mut rng)), false, inner));
            }
        }
    }
    Scorer::fit(
        &Examples::new(rows, features::QUEUEING),
        features::QUEUEING_INCREASING,
        &TREE_SHARES,
    )
}

/// Learns to score samples of drives that have no limits. Drives differ by orders of magnitude, over
/// which a regression extrapolates wildly, so only the trees count.
pub(super) fn general(samples: &[&Sample], seed: u64) -> Scorer {
    let examples = folds::examples(
        samples,
        &Folds::Drive.deal(samples, seed),
        features::general,
    );
    Scorer::fit(&examples, features::GENERAL_INCREASING, &[1.0])
}

/// A sample of random arrivals on a drive with room, as queueing theory gives it: at a used share `u`,
/// bursts lengthen the queue by up to `u / (1 - u)`. A sweep at fixed loads never shows this, and a model
/// of one alone would take every long queue for saturation.
fn burst(like: Standing, rng: &mut fastrand::Rng) -> Standing {
    let used = 0.9 - 0.5 * rng.f64().powi(2);
    let wait = (1.0 / (1.0 - used)).powf(rng.f64());
    Standing {
        used,
        wait,
        queue: used * wait,
        ..like
    }
}
