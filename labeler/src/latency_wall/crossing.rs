//! Where a noisy ratio first rises through 1, as the rate rises.
//!
//! The best place for a step is where the running sum of (ratio - 1) is lowest, which is also where
//! isotonic regression crosses 1. A ratio can fall again at higher rates, so the sum is followed only
//! until it has risen by more than chance explains, as in Page's CUSUM test, or has stayed up over a
//! range of rates. Doing that again on plausible ratios (a parametric bootstrap) tells how well the
//! place is known.

use itertools::Itertools;

/// How many plausible answers are drawn.
const DRAWS: usize = 400;
/// A rise of this many standard errors is a breach, whatever higher rates show.
const SURE_RISE: f64 = 2.5;
/// Rates within this share of each other are repeats.
const SAME_RATE: f64 = 0.005;
/// Runs within this share of a rate speak for it, and tell how noisy runs are there.
const NEIGHBOURHOOD: f64 = 0.1;
/// The variance that a run is expected to have counts for as much as this many pairs of runs.
const PRIOR_PAIRS: f64 = 2.0;
/// A ratio above this is far past the crossing, and its scatter says nothing of the noise there.
const FAR_PAST: f64 = 4.0;

/// One run at one rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial {
    pub iops: f64,
    /// What was measured over what is allowed. Its mean over runs is the truth, however short they are.
    pub ratio: f64,
    /// The requests that it rests on.
    pub weight: f64,
    /// The variance that its ratio is expected to have, if the truth is 1.
    pub variance: f64,
    /// Whether it broke the target for so long that no other run can outvote it.
    pub is_decisive: bool,
}

/// The measured rates on either side of a crossing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bracket {
    /// 0 if the lowest rate broke.
    pub held: f64,
    /// Infinite if none did.
    pub broke: f64,
    /// Whether one run alone broke there, and a higher rate held: a hump, or only a hiccup.
    pub is_unconfirmed: bool,
}

/// The runs at one rate, pooled.
struct RateRuns {
    pooled: Trial,
    runs: usize,
    broken_runs: usize,
}

impl RateRuns {
    fn new(runs: &[Trial], dispersion: f64) -> Self {
        let weight: f64 = runs.iter().map(|run| run.weight).sum();
        let mean = |value: &dyn Fn(&Trial) -> f64| -> f64 {
            runs.iter()
                .map(|run| value(run) * run.weight / weight)
                .sum()
        };
        let ratio = mean(&|run| run.ratio);
        let expected = dispersion * mean(&|run| run.variance * run.weight / weight);
        let seen = mean(&|run| (run.ratio - ratio).powi(2)) / (runs.len() - 1).max(1) as f64;
        let pooled = Trial {
            iops: runs[0].iops,
            ratio,
            weight,
            variance: expected.max(seen),
            is_decisive: runs.iter().any(|run| run.is_decisive),
        };
        Self {
            pooled,
            runs: runs.len(),
            broken_runs: runs.iter().filter(|run| run.ratio > 1.0).count(),
        }
    }
}

/// Plausible places for the first crossing among `trials`, which are in order of rate.
pub(super) fn draw(trials: &[Trial], seed: u64) -> Vec<Bracket> {
    let levels = |dispersion| {
        let repeats = trials.chunk_by(|a, b| b.iops < a.iops * (1.0 + SAME_RATE));
        repeats
            .map(|runs| RateRuns::new(runs, dispersion))
            .collect_vec()
    };
    let first_guess = first_crossing(&levels(1.0), || 0.0);
    let levels = levels(dispersion(trials, first_guess));
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut normal =
        || (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    (0..DRAWS)
        .map(|_| first_crossing(&levels, &mut normal))
        .collect()
}

/// The crossing when each level's ratio is moved by `noise` standard errors.
fn first_crossing(levels: &[RateRuns], mut noise: impl FnMut() -> f64) -> Bracket {
    // Both count from the lowest point of the sum so far, which lies after `held` levels.
    let (mut rise, mut variance, mut held) = (0.0, 0.0, 0);
    for (index, level) in levels.iter().map(|level| level.pooled).enumerate() {
        if level.is_decisive || is_hump(&levels[held..index], level.iops) {
            break;
        }
        rise += level.weight * (level.ratio + noise() * level.variance.sqrt() - 1.0);
        variance += level.weight.powi(2) * level.variance;
        if rise <= 0.0 {
            (rise, variance, held) = (0.0, 0.0, index + 1);
        } else if rise > SURE_RISE * variance.sqrt() {
            break;
        }
    }
    let (below, above) = levels.split_at(held);
    Bracket {
        held: below.last().map_or(0.0, |level| level.pooled.iops),
        broke: above
            .first()
            .map_or(f64::INFINITY, |level| level.pooled.iops),
        is_unconfirmed: above.split_first().is_some_and(|(first, higher)| {
            first.broken_runs == 1 && higher.iter().any(|level| level.pooled.ratio < 1.0)
        }),
    }
}

/// Whether half the runs at these `levels` broke the target, too far below `iops` for runs there to outvote them.
fn is_hump(levels: &[RateRuns], iops: f64) -> bool {
    let (runs, broken) = (levels.iter()).fold((0, 0), |(runs, broken), level| {
        (runs + level.runs, broken + level.broken_runs)
    });
    broken > 0 && 2 * broken >= runs && iops > (1.0 + NEIGHBOURHOOD) * levels[0].pooled.iops
}

/// How many times the expected variance the runs near `crossing` have, by the differences between
/// neighbours. Slow requests come in bunches, whose size depends on the drive.
fn dispersion(trials: &[Trial], crossing: Bracket) -> f64 {
    let centre = crossing.held.max(trials[0].iops);
    let near = (trials.iter()).filter(|trial| (trial.iops / centre - 1.0).abs() < NEIGHBOURHOOD);
    let (mut squares, mut pairs) = (PRIOR_PAIRS, PRIOR_PAIRS);
    for (a, b) in near.tuple_windows() {
        let (low, high) = (a.ratio.min(FAR_PAST), b.ratio.min(FAR_PAST));
        if low.min(high) < FAR_PAST {
            squares += (high - low).powi(2) / (a.variance + b.variance);
            // As with a count, the variance grows with the mean.
            pairs += (low + high) / 2.0;
        }
    }
    squares / pairs
}
