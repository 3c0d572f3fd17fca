//! The ways in which a real curve leaves a smooth rise: a stall before a jump, a fall after a peak,
//! and one lucky or unlucky load.
//!
//! Loads and bandwidths are natural logarithms here, so a difference of 0.05 is about 5%.

use std::f64::consts::{LN_2, PI};
use std::ops::Range;

use itertools::{Itertools, iproduct};

use crate::average::{highest, mean, scatter};

/// The odds that a curve has a stall, a fall or a spike, shared among its levels.
const IRREGULAR_ODDS: f64 = 0.17;
/// The usual size of a spike, and of the drop to a lower plateau.
const USUAL_DROP: f64 = 0.25;
/// How far a step of a stall misses both standing still and keeping pace with the load.
const STALL_STEP: f64 = 0.06;
/// The usual step of a fall that goes on, and of one that has come to rest.
const FALL_STEPS: [f64; 2] = [0.15, 0.005];
/// A smaller rise after a plateau is noise, and makes no stall of that plateau.
const LEAST_JUMP: f64 = 0.08;
/// For speed, a jump, peak or spike that is smaller than this is not tried.
const LEAST_HINT: f64 = 0.02;
/// A level is a peak only if it lies this far above the plateau that follows.
const LEAST_PEAK: f64 = 0.04;

/// One way to split a curve into a smooth part and the rest.
pub(super) struct Segments {
    /// The levels that follow a smooth shape. A stall comes before them, and a fall after.
    pub smooth: Range<usize>,
    /// A level in the smooth range that lies off the shape.
    pub spike: Option<usize>,
    pub fall: Option<Fall>,
    /// The prior of this split, times the density of the stall's and the fall's levels.
    pub ln_weight: f64,
    /// The highest level of the stall or the fall.
    pub highest_outside: f64,
}

/// The plain curve, and the splits at its clearest jump, peaks and spikes.
pub(super) fn candidates(loads: &[f64], rates: &[f64]) -> Vec<Segments> {
    let ln_odds = (IRREGULAR_ODDS / rates.len() as f64).ln();
    let starts = [0].into_iter().chain(jump(loads, rates));
    let falls = peaks(rates).into_iter().flat_map(|peak| falls(peak, rates));
    let falls = [None].into_iter().chain(falls.map(Some)).collect_vec();
    let spikes = [1.0, -1.0].into_iter().flat_map(|sign| spike(rates, sign));
    let spikes = [None].into_iter().chain(spikes.map(Some)).collect_vec();
    let split = |(start, fall, spike): (usize, Option<Fall>, Option<usize>)| {
        let smooth = start..fall.map_or(rates.len(), |fall| fall.start);
        let fits = spike.is_none_or(|at| smooth.contains(&at) && smooth.len() > 2);
        let ln_densities = [
            (start > 0).then(|| stall_ln_density(&loads[..=start], rates)),
            fall.map(|fall| fall.ln_density),
            spike.map(|_| 0.0),
        ];
        (fits && !smooth.is_empty()).then(|| Segments {
            ln_weight: ln_densities.iter().flatten().map(|ln| ln + ln_odds).sum(),
            highest_outside: highest(rates[..start].iter().chain(&rates[smooth.end..]).copied()),
            smooth,
            spike,
            fall,
        })
    };
    iproduct!(starts, falls, spikes).filter_map(split).collect()
}

/// The density of a spike that lies `size` off the curve.
pub(super) fn spike_ln_density(size: f64) -> f64 {
    -size.abs() / USUAL_DROP - (2.0 * USUAL_DROP).ln()
}

/// Up to a jump, each step either keeps pace with the load or stands still.
fn stall_ln_density(loads: &[f64], rates: &[f64]) -> f64 {
    let density = |(gap, step)| (cauchy(step - gap, STALL_STEP) + cauchy(step, STALL_STEP)) / 2.0;
    let densities = steps(loads).zip(steps(rates)).map(density);
    densities.map(f64::ln).sum()
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().tuple_windows().map(|(from, to)| to - from)
}

/// A density with heavy tails, for sizes that are mostly about `scale` and sometimes far more.
fn cauchy(value: f64, scale: f64) -> f64 {
    scale / PI / (scale * scale + value * value)
}

/// The level at which the curve, after slowing, most clearly rises faster again to a new high.
fn jump(loads: &[f64], rates: &[f64]) -> Vec<usize> {
    // Over less than a doubling of load, noise would pass for a steep slope.
    let slope = |to: usize| (rates[to] - rates[to - 1]) / (loads[to] - loads[to - 1]).max(LN_2);
    let is_new_high = |&at: &usize| rates[at] > highest(rates[..at].iter().copied()) + LEAST_JUMP;
    let highs = (2..rates.len()).filter(is_new_high);
    clearest(1, highs, |at| slope(at) - slope(at - 1))
}

/// The three levels that stand most clearly above the two or more that follow them.
fn peaks(rates: &[f64]) -> Vec<usize> {
    let above_rest = |at: usize| rates[at] - mean(&rates[at + 1..]);
    clearest(3, 0..rates.len().saturating_sub(2), above_rest)
}

/// The level that lies farthest above its neighbours if `sign` is 1, or below them if it is -1.
fn spike(rates: &[f64], sign: f64) -> Vec<usize> {
    let size = |at: usize| {
        let neighbours = [at.wrapping_sub(1), at + 1].map(|index| rates.get(index));
        -highest(neighbours.iter().flatten().map(|&n| sign * (n - rates[at])))
    };
    // A curve's first level is its lowest as a rule, and a high last one may be the start of more.
    let first = usize::from(sign < 0.0);
    clearest(1, first..first + rates.len() - 1, size)
}

/// Up to `count` of `levels` with the highest scores.
fn clearest(
    count: usize,
    levels: impl Iterator<Item = usize>,
    score: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let scored = levels
        .map(|at| (at, score(at)))
        .filter(|pair| pair.1 > LEAST_HINT);
    let best = scored.k_largest_by(count, |a, b| a.1.total_cmp(&b.1));
    best.map(|(at, _)| at).collect()
}

/// The levels after a peak.
#[derive(Clone, Copy, Default)]
pub(super) struct Fall {
    start: usize,
    ln_density: f64,
    /// What it tells of the noise: a sum of squares, and its degrees of freedom.
    pub squares: f64,
    pub freedom: usize,
}

/// A fall by steps of any size, and one to a lower plateau with the curve's own noise.
fn falls(peak: usize, rates: &[f64]) -> impl Iterator<Item = Fall> + use<> {
    let [moving, resting] = FALL_STEPS;
    let density = |step: f64| 0.75 * cauchy(step, moving) + 0.25 * cauchy(step, resting);
    let irregular = Fall {
        start: peak + 1,
        ln_density: steps(&rates[peak..]).map(density).map(f64::ln).sum(),
        ..Fall::default()
    };
    let fallen = &rates[peak + 1..];
    let plateau = Fall {
        start: peak + 1,
        ln_density: -USUAL_DROP.ln() - 0.5 * (fallen.len() as f64).ln(),
        squares: scatter(fallen),
        freedom: fallen.len() - 1,
    };
    // One high level before a plateau is a spike: a peak is sustained over two.
    let is_sustained = peak > 0 && rates[peak - 1] > mean(fallen) + LEAST_PEAK;
    std::iter::once(irregular).chain(is_sustained.then_some(plateau))
}
