//! The ways in which a real curve leaves a smooth rise: a stall before a jump, a fall after a peak,
//! and one lucky or unlucky load.
//!
//! Loads and bandwidths are natural logarithms here, so a difference of 0.05 is about 5%.

use std::f64::consts::{LN_2, PI};
use std::ops::Range;

use itertools::{Itertools, iproduct};

use crate::average::mean;

/// The odds of each detour, shared among the loads where it could be.
const STALL_ODDS: f64 = 0.15;
const FALL_ODDS: f64 = 0.2;
const SPIKE_ODDS: f64 = 0.15;
/// The usual size of a spike, and of one step of a fall.
const SPIKE_SIZE: f64 = 0.25;
const FALL_STEP: f64 = 0.15;
/// How closely a step of a stall keeps to its course, and one of a fall that has come to rest.
const STALL_STEP: f64 = 0.06;
const RESTING_STEP: f64 = 0.005;
/// A highest load that beats the one before by more than this is a jump, and not luck.
const LUCKIEST_END: f64 = 0.35;

/// One way to divide a curve into a smooth part and the rest.
pub(super) struct Division {
    /// The levels that follow a smooth shape. A stall comes before, and a fall after.
    pub smooth: Range<usize>,
    /// A level among those that does not.
    pub spike: Option<usize>,
    /// The prior of this division times the density of the stall's and the fall's levels.
    pub ln_weight: f64,
    /// What a fall tells of the noise: a sum of squares and its degrees of freedom.
    pub squares: f64,
    pub freedom: usize,
    /// The highest level of the stall or the fall.
    pub highest_outside: f64,
    /// The mean level of the fall, if there is one.
    pub fall_mean: Option<f64>,
}

/// The divisions that the curve hints at, and the plain one. `is_final` says that no higher load
/// can be measured to check a surprise at the highest.
pub(super) fn divisions(loads: &[f64], rates: &[f64], is_final: bool) -> Vec<Division> {
    let ln_odds = |odds: f64| (odds / rates.len().min(12) as f64).ln();
    let starts = [0].into_iter().chain(jumps(loads, rates));
    let falls = peaks(rates).flat_map(|peak| Fall::after(peak, rates));
    let falls = [None].into_iter().chain(falls.map(Some)).collect_vec();
    let spikes = [None].into_iter().chain(spikes(rates, is_final).map(Some));
    let spikes = spikes.collect_vec();
    let divide = |(start, fall, spike): (usize, Option<Fall>, Option<usize>)| {
        let smooth = start..fall.map_or(rates.len(), |fall| fall.start);
        let fits = spike.is_none_or(|at| smooth.contains(&at) && smooth.len() > 2);
        let (stall, fallen) = (&rates[..start], &rates[smooth.end..]);
        let detours = [
            (start > 0).then(|| ln_odds(STALL_ODDS) + stall_ln_density(&loads[..=start], rates)),
            fall.map(|fall| ln_odds(FALL_ODDS) + fall.ln_density),
            spike.map(|_| ln_odds(SPIKE_ODDS)),
        ];
        (fits && !smooth.is_empty()).then(|| Division {
            smooth,
            spike,
            ln_weight: detours.into_iter().flatten().sum(),
            squares: fall.map_or(0.0, |fall| fall.squares),
            freedom: fall.map_or(0, |fall| fall.freedom),
            highest_outside: highest(stall).max(highest(fallen)),
            fall_mean: fall.map(|_| mean(fallen)),
        })
    };
    iproduct!(starts, falls, spikes)
        .filter_map(divide)
        .collect()
}

/// The density of a spike that lies `size` off the curve.
pub(super) fn spike_ln_density(size: f64) -> f64 {
    -size.abs() / SPIKE_SIZE - (2.0 * SPIKE_SIZE).ln()
}

/// Up to a jump, most steps either keep pace with the load or stand still. Some do neither.
fn stall_ln_density(loads: &[f64], rates: &[f64]) -> f64 {
    let density = |(gap, step): (f64, f64)| {
        (cauchy(step - gap, STALL_STEP) + cauchy(step, STALL_STEP) + cauchy(step - gap / 2.0, gap))
            / 3.0
    };
    steps(loads)
        .zip(steps(rates))
        .map(density)
        .map(f64::ln)
        .sum()
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().tuple_windows().map(|(from, to)| to - from)
}

/// A density with heavy tails, for sizes that are mostly about `scale` and sometimes far more.
fn cauchy(value: f64, scale: f64) -> f64 {
    scale / PI / (scale * scale + value * value)
}

/// The two clearest levels at which the curve, after slowing, rises faster again to a new high.
fn jumps(loads: &[f64], rates: &[f64]) -> impl Iterator<Item = usize> {
    let slope = |to: usize| (rates[to] - rates[to - 1]) / (loads[to] - loads[to - 1]).max(LN_2);
    let is_new_high = |at: usize| rates[at] > highest(&rates[..at]) + 0.08;
    let scored = (2..rates.len()).map(|at| (at, slope(at) - slope(at - 1)));
    clearest(
        2,
        scored.filter(|&(at, gain)| gain > 0.15 && is_new_high(at)),
    )
}

/// The levels that stand most clearly above the two or more that follow them.
fn peaks(rates: &[f64]) -> impl Iterator<Item = usize> {
    let above_rest = |at: usize| rates[at] - mean(&rates[at + 1..]);
    let scored = (0..rates.len().saturating_sub(2)).map(|at| (at, above_rest(at)));
    clearest(3, scored.filter(|&(_, drop)| drop > 0.02))
}

/// The level that stands highest above both its neighbours, and the one that lies lowest.
fn spikes(rates: &[f64], is_final: bool) -> impl Iterator<Item = usize> {
    let last = rates.len() - 1;
    [1.0, -1.0].into_iter().flat_map(move |sign: f64| {
        let size = |at: usize| {
            let neighbours = [at.wrapping_sub(1), at + 1].map(|i| rates.get(i));
            let gaps = neighbours
                .into_iter()
                .flatten()
                .map(|n| sign * (rates[at] - n));
            gaps.reduce(f64::min).unwrap_or(0.0)
        };
        // A curve's first level is its lowest as a rule, and a high last one may be the start of more.
        let is_plausible = |&(at, size): &(usize, f64)| match (sign > 0.0, at) {
            (false, 0) => false,
            (true, at) if at == last => is_final && last >= 5 && size < LUCKIEST_END,
            _ => true,
        };
        let scored = (0..=last).map(|at| (at, size(at)));
        clearest(
            1,
            scored.filter(|(_, size)| *size > 0.02).filter(is_plausible),
        )
    })
}

fn clearest(count: usize, scored: impl Iterator<Item = (usize, f64)>) -> std::vec::IntoIter<usize> {
    let best = scored.k_largest_by(count, |a, b| a.1.total_cmp(&b.1));
    best.map(|(at, _)| at).collect_vec().into_iter()
}

/// An account of the levels after a peak.
#[derive(Clone, Copy)]
struct Fall {
    start: usize,
    ln_density: f64,
    squares: f64,
    freedom: usize,
}

impl Fall {
    fn after(peak: usize, rates: &[f64]) -> impl Iterator<Item = Self> + use<> {
        let accounts = [Some(Self::wandering(peak, rates)), Self::level(peak, rates)];
        accounts.into_iter().flatten()
    }

    /// Steps of any size, which tell nothing of the noise.
    fn wandering(peak: usize, rates: &[f64]) -> Self {
        let density =
            |step: f64| 0.75 * cauchy(step, FALL_STEP) + 0.25 * cauchy(step, RESTING_STEP);
        Self {
            start: peak + 1,
            ln_density: steps(&rates[peak..]).map(density).map(f64::ln).sum(),
            squares: 0.0,
            freedom: 0,
        }
    }

    /// A lower plateau, with the same noise as the rest of the curve.
    fn level(peak: usize, rates: &[f64]) -> Option<Self> {
        let fallen = &rates[peak + 1..];
        let level = mean(fallen);
        // One high level before a plateau is a spike: a peak is sustained over two.
        let is_sustained = peak > 0 && rates[peak - 1] > level + 0.04;
        let squares: f64 = fallen.iter().map(|rate| (rate - level).powi(2)).sum();
        let is_level = squares < FALL_STEP.powi(2) * fallen.len() as f64;
        (is_sustained && is_level).then(|| Self {
            start: peak + 1,
            ln_density: -SPIKE_SIZE.ln() - 0.5 * (fallen.len() as f64).ln(),
            squares,
            freedom: fallen.len() - 1,
        })
    }
}

fn highest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}
