//! Fits every candidate curve to the levels, and weighs it by how well it explains them: Bayesian
//! model averaging.
//!
//! A candidate is a smooth [`Shape`], the [`Segments`] that it covers, and a roughness. The wall's
//! height and the noise are integrated out in closed form, as in any Gaussian linear model with
//! flat priors. Bandwidths are natural logarithms here.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::level::Level;
use super::segments::{Segments, spike_ln_density};
use super::shape::Shape;
use super::sums::{Solution, Sums};
use crate::average::{highest, median};

/// No drive follows a formula on its way up. A level may stray from the shape by the noise times
/// its looseness times one of these, so a precise curve is read as measured and a noisy one is
/// smoothed.
const ROUGHNESSES: [f64; 3] = [3.0, 0.0, 20.0];
/// For speed, a shape this far behind the best at the first roughness is not tried at the others.
const HOPELESS: f64 = 16.0;
/// Fits this far behind the best, in natural logarithms of weight, are dropped.
const NEGLIGIBLE: f64 = 10.0;
/// Real levels stray from the best shape by at least this much, as a rule.
const USUAL_STRAY: f64 = 0.04;
/// A shape that needs more shift and tilt than this is better tried as another shape.
const MOST_BEND: [f64; 2] = [0.12, 0.2];
/// No bandwidth repeats better than this.
const LEAST_NOISE: f64 = 0.0007;
/// More noise than this is rare.
const HIGH_NOISE: f64 = 0.15;
/// Without repeats or stated errors to show it, more noise than this is more likely a rough curve.
const USUAL_NOISE: f64 = 0.1;
/// A level that lies within this of the wall is at the top, from where a fall may start.
const NEAR_TOP: f64 = 0.1;
/// A stall or a fall may pass the top by this much, besides the noise.
const OVERSHOOT: f64 = 0.03;

/// The levels, as the fit needs them.
pub(super) struct Observed {
    pub loads: Vec<f64>,
    pub rates: Vec<f64>,
    /// Each level's variance, in units of that of one usual run.
    pub variances: Vec<f64>,
    /// The noise that runs state for themselves. The true noise is no less, and often more.
    stated_noise: f64,
    repeat_squares: f64,
    repeat_freedom: usize,
}

impl Observed {
    pub(super) fn new(levels: &[Level]) -> Self {
        let stated_noise = median(levels.iter().filter_map(|level| level.stated_noise)).max(0.0);
        // A run that states more noise than the others was disturbed, and counts for less.
        let excess = |level: &Level| {
            let ratio = level.stated_noise.unwrap_or(0.0) / stated_noise.max(0.01);
            (1.0 + ratio.clamp(1.0, 10.0).powi(2)) / 2.0
        };
        let variance = |level: &Level| excess(level) / level.repeats as f64;
        Self {
            loads: levels.iter().map(|l| f64::from(l.load).ln()).collect(),
            rates: levels.iter().map(|l| l.bytes_per_s.ln()).collect(),
            variances: levels.iter().map(variance).collect(),
            stated_noise,
            repeat_squares: levels.iter().map(|l| l.scatter / excess(l)).sum(),
            repeat_freedom: levels.iter().map(|l| l.repeats - 1).sum(),
        }
    }

    /// The priors that the closed form leaves out, taken at the best fit.
    fn ln_plausibility(&self, noise: f64, roughness: f64, bends: [f64; 2]) -> f64 {
        let noise_excess = match self.repeat_freedom > 0 || self.stated_noise > 0.0 {
            true => noise / HIGH_NOISE,
            false => (noise / USUAL_NOISE).powi(2),
        };
        let [shift, tilt] = [0, 1].map(|bend| (bends[bend] / MOST_BEND[bend]).powi(4));
        let too_smooth = (noise * (1.0 + roughness) / USUAL_STRAY).min(1.0);
        2.0 * too_smooth.ln() - 0.5 * (noise_excess.powi(2) + shift + tilt)
    }
}

/// One candidate curve, fitted.
pub(super) struct Fit<'a> {
    pub ln_weight: f64,
    pub shape: &'a Shape,
    pub segments: &'a Segments,
    pub roughness: f64,
    pub solution: Solution,
    /// The noise of one run, and the degrees of freedom behind that figure.
    pub noise: f64,
    pub freedom: f64,
}

/// The fits that are not negligible. The plain curve among `splits` makes sure of at least one.
pub(super) fn fits<'a>(
    observed: &Observed,
    shapes: &'a [Shape],
    splits: &'a [Segments],
) -> Vec<Fit<'a>> {
    // Sums are taken about one rate, to keep their precision.
    let origin = observed.rates[observed.rates.len() - 1];
    let mut running = vec![Sums::default(); observed.rates.len() + 1];
    let mut fits = Vec::new();
    let mut best = f64::NEG_INFINITY;
    // Adds the fits of one shape and roughness, and gives the weight of their best.
    let mut weigh = |shape: &'a Shape, roughness: f64| {
        let mut own_best = f64::NEG_INFINITY;
        // A rough curve may also be bent as a whole.
        let slack = [0.7 + 3.0 * roughness, 0.3 + 0.7 * roughness];
        for (at, rate) in observed.rates.iter().enumerate() {
            let variance = observed.variances[at] + (roughness * shape.looseness(at)).powi(2);
            let height = rate + shape.shortfalls[at] - origin;
            running[at + 1] = running[at].plus(1.0, Sums::of(shape.bends(at), height, variance));
        }
        let between = |start: usize, end: usize| running[end].plus(-1.0, running[start]);
        for segments in splits {
            let Segments { smooth, spike, .. } = segments;
            let shortfall = shape.shortfalls[shape.peak.min(smooth.end - 1)];
            let falls_early = segments.fall.is_some() && shortfall >= NEAR_TOP;
            // A top that rests on the spike alone is one that nobody measured.
            let is_unseen = |at: usize| {
                at + 1 == smooth.end
                    && shape.still_to_gain <= 0.0
                    && shape.shortfalls[at - 1] >= NEAR_TOP
            };
            if falls_early || spike.is_some_and(is_unseen) {
                continue;
            }
            let spike_sums = spike.map_or_else(Sums::default, |at| between(at, at + 1));
            let sums = between(smooth.start, smooth.end).plus(-1.0, spike_sums);
            let mut solution = sums.solve(slack);
            solution.height += origin;
            let fall = segments.fall.unwrap_or_default();
            let fitted = smooth.len() - usize::from(spike.is_some());
            let freedom = (fitted - 1 + fall.freedom + observed.repeat_freedom) as f64;
            let squares = solution.squares + fall.squares + observed.repeat_squares;
            let variance = (squares / freedom.max(1.0)).max(observed.stated_noise.powi(2));
            let noise = (variance + LEAST_NOISE.powi(2)).sqrt();
            if segments.highest_outside >= solution.height - shortfall + OVERSHOOT + noise {
                continue;
            }
            let off_curve = |at: usize| observed.rates[at] - shape.rate(at, &solution);
            // The last term is the integral over the noise, by Stirling's formula.
            let ln_weight = shape.ln_prior
                + segments.ln_weight
                + spike.map_or(0.0, |at| spike_ln_density(off_curve(at)))
                + observed.ln_plausibility(noise, roughness, solution.bends)
                + solution.ln_volume
                - 0.5 * (freedom.max(1.0).ln() + freedom * (1.0 + (TAU * noise * noise).ln()));
            own_best = own_best.max(ln_weight);
            best = best.max(ln_weight);
            if ln_weight > best - NEGLIGIBLE {
                fits.push(Fit {
                    ln_weight,
                    shape,
                    segments,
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
    let bar = highest(trials.iter().copied()) - HOPELESS;
    let promising = shapes.iter().zip(trials).filter(|pair| pair.1 >= bar);
    for ((shape, _), roughness) in promising.cartesian_product(others) {
        weigh(shape, roughness);
    }
    fits.retain(|fit| fit.ln_weight > best - NEGLIGIBLE);
    fits
}
