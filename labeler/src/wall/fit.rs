//! Weighs every account of a curve by how well it explains the levels: Bayesian model averaging.
//!
//! An account is a smooth [`Shape`], a [`Division`] that sets detours aside, and a roughness. The
//! wall's height and the noise are integrated out in closed form, as in any Gaussian linear model
//! with flat priors. Bandwidths are natural logarithms here.

use std::f64::consts::PI;
use std::ops::Range;

use itertools::Itertools;

use super::Level;
use super::detour::{Division, spike_ln_density};
use super::shape::Shape;
use super::sums::{Solution, Sums};
use crate::average::median;

/// No drive follows a formula on its way up. A level may stray from the shape by the noise times
/// its looseness times one of these, so a precise curve is read as measured and a noisy one is
/// smoothed.
const ROUGHNESSES: [f64; 4] = [3.0, 0.0, 20.0, 130.0];
/// A shape this far behind the best at the first roughness is not tried at the others.
const HOPELESS: f64 = 16.0;
/// How far real levels stray from the best shape, as a rule.
const USUAL_STRAY: Range<f64> = 0.04..0.3;
/// A shape that needs more bending than this is better tried as another shape.
const MOST_BEND: [f64; 2] = [0.12, 0.2];
/// No bandwidth repeats better than this.
const LEAST_NOISE: f64 = 0.0007;
/// More noise than this is rare.
pub(super) const HIGH_NOISE: f64 = 0.15;
const USUAL_NOISE: f64 = 0.1;
/// A fall must end up this far under the wall, besides the noise.
const LEAST_FALL: f64 = 0.02;
/// Accounts this far behind the best, in natural logarithms of weight, are dropped.
const NEGLIGIBLE: f64 = 10.0;

/// The levels, as the fit needs them.
pub(super) struct Observed {
    pub loads: Vec<f64>,
    pub rates: Vec<f64>,
    /// Each level's variance, in units of that of one usual reading.
    pub variances: Vec<f64>,
    /// The noise that readings state for themselves. The true noise is no less, and often more.
    stated_noise: f64,
    repeat_squares: f64,
    repeat_freedom: usize,
}

impl Observed {
    pub(super) fn new(levels: &[Level]) -> Self {
        let stated_noise = median(levels.iter().filter_map(|level| level.stated_noise)).max(0.0);
        let excess = |level: &Level| {
            let ratio = level.stated_noise.unwrap_or(0.0) / stated_noise.max(0.01);
            (1.0 + ratio.clamp(1.0, 10.0).powi(2)) / 2.0
        };
        Self {
            loads: levels.iter().map(|l| f64::from(l.load).ln()).collect(),
            rates: levels.iter().map(|l| l.bytes_per_s.ln()).collect(),
            variances: levels
                .iter()
                .map(|l| excess(l) / l.repeats as f64)
                .collect(),
            stated_noise,
            repeat_squares: levels.iter().map(|l| l.scatter / excess(l)).sum(),
            repeat_freedom: levels.iter().map(|l| l.repeats - 1).sum(),
        }
    }
}

/// One account of a curve, fitted.
pub(super) struct Account<'a> {
    pub ln_weight: f64,
    pub shape: &'a Shape,
    pub division: &'a Division,
    pub roughness: f64,
    pub solution: Solution,
    /// The noise of one reading, and the degrees of freedom behind that figure.
    pub noise: f64,
    pub freedom: usize,
}

/// The accounts that are not negligible. The plain division makes sure of at least one.
pub(super) fn accounts<'a>(
    observed: &Observed,
    shapes: &'a [Shape],
    divisions: &'a [Division],
) -> Vec<Account<'a>> {
    let ln_gammas = half_ln_gammas(observed.rates.len() + observed.repeat_freedom);
    // Sums are taken about one rate, to keep their precision.
    let origin = observed.rates[observed.rates.len() - 1];
    let mut running = vec![Sums::default(); observed.rates.len() + 1];
    let mut accounts = Vec::new();
    let mut best = f64::NEG_INFINITY;
    // Adds the accounts of one shape and roughness, and gives the weight of their best.
    let mut weigh = |shape: &'a Shape, roughness: f64| {
        let mut own_best = f64::NEG_INFINITY;
        let implied = |at: usize| observed.rates[at] + shape.shortfalls[at];
        // A rough curve may also be bent as a whole.
        let slack = [0.7 + 3.0 * roughness, 0.3 + 0.7 * roughness];
        for at in 0..observed.rates.len() {
            let variance = observed.variances[at] + (roughness * shape.looseness(at)).powi(2);
            let level = Sums::of(shape.bends(at), implied(at) - origin, variance);
            running[at + 1] = running[at].plus(1.0, level);
        }
        let between = |start: usize, end: usize| running[end].plus(-1.0, running[start]);
        for division in divisions {
            let Division { smooth, spike, .. } = division;
            let spike_sums = spike.map_or_else(Sums::default, |at| between(at, at + 1));
            let sums = between(smooth.start, smooth.end).plus(-1.0, spike_sums);
            let mut solution = sums.solve(slack);
            solution.height += origin;
            let height = solution.height;
            let smooth_freedom = smooth.len() - usize::from(spike.is_some()) - 1;
            let freedom = smooth_freedom + division.freedom + observed.repeat_freedom;
            let squares = solution.squares + division.squares + observed.repeat_squares;
            let variance = (squares / freedom.max(1) as f64).max(observed.stated_noise.powi(2))
                + LEAST_NOISE.powi(2);
            let noise = variance.sqrt();
            if !detours_lie_under(height, noise, shape, division) {
                continue;
            }
            let ln_weight = shape.ln_prior
                + division.ln_weight
                + spike.map_or(0.0, |at| {
                    spike_ln_density(observed.rates[at] - shape.rate(at, &solution))
                })
                + ln_plausibility(
                    noise,
                    observed.repeat_freedom > 0 || observed.stated_noise > 0.0,
                    roughness,
                    solution.bends,
                )
                + solution.ln_volume
                + ln_gammas[freedom]
                - 0.5 * freedom as f64 * (PI * variance * freedom.max(1) as f64).ln();
            own_best = own_best.max(ln_weight);
            best = best.max(ln_weight);
            if ln_weight > best - NEGLIGIBLE {
                accounts.push(Account {
                    ln_weight,
                    shape,
                    division,
                    roughness,
                    solution,
                    noise,
                    freedom,
                });
            }
        }
        own_best
    };
    let [trial, others @ ..] = ROUGHNESSES;
    let trials = shapes.iter().map(|shape| weigh(shape, trial)).collect_vec();
    let bar = trials.iter().copied().fold(f64::NEG_INFINITY, f64::max) - HOPELESS;
    let promising = shapes
        .iter()
        .zip(trials)
        .filter(|(_, weight)| *weight >= bar);
    for ((shape, _), roughness) in promising.cartesian_product(others) {
        weigh(shape, roughness);
    }
    accounts.retain(|account| account.ln_weight > best - NEGLIGIBLE);
    accounts
}

/// The priors that the closed form leaves out, taken at the best fit.
fn ln_plausibility(noise: f64, is_noise_measured: bool, roughness: f64, bends: [f64; 2]) -> f64 {
    // Without repeats or stated errors to show it, very high noise is more likely a rough curve.
    let unproven_noise = if is_noise_measured {
        noise / HIGH_NOISE
    } else {
        (noise / USUAL_NOISE).powi(2)
    };
    let too_smooth = (noise * (1.0 + roughness) / USUAL_STRAY.start).min(1.0);
    let excesses = [
        unproven_noise,
        noise * roughness / USUAL_STRAY.end,
        (bends[0] / MOST_BEND[0]).powi(2),
        (bends[1] / MOST_BEND[1]).powi(2),
    ];
    2.0 * too_smooth.ln() - 0.5 * excesses.iter().map(|x| x * x).sum::<f64>()
}

/// A stall or a fall is one only if it stays under the top, and a fall follows the knee.
fn detours_lie_under(height: f64, noise: f64, shape: &Shape, division: &Division) -> bool {
    let shortfall = shape.shortfalls[shape.peak.min(division.smooth.end - 1)];
    let top = height - shortfall;
    let is_fall = |mean: f64| shortfall < 0.1 && mean < top - LEAST_FALL - noise;
    division.highest_outside < top + 0.03 + noise && division.fall_mean.is_none_or(is_fall)
}

/// ln Γ(k / 2) for k up to `most`. For k = 0 it is what the same integral over the noise gives
/// when the noise lies between 0.3% and 20%.
fn half_ln_gammas(most: usize) -> Vec<f64> {
    let mut values = vec![8.4_f64.ln(), PI.sqrt().ln(), 0.0];
    for k in 3..=most {
        values.push(values[k - 2] + (k as f64 / 2.0 - 1.0).ln());
    }
    values
}
