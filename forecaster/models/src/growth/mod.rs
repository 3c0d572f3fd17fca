//! Where a load's daily peak is heading: a structural model of trend, level shifts, a weekly pattern, swells and
//! bursts.
//!
//! Metropolis sampling draws explanations of the history in proportion to how well they fit it, and each is run
//! forward. So a step that could also be a trend, or a burst that could be a step, counts as both, at its odds.
//! For a series with longer intervals, read "interval" for "day".

mod explanation;
mod filter;
mod history;

use fastrand::Rng;

use crate::forecast::QUANTILES;
use crate::{least_squares, stats};
use explanation::Explanation;
use filter::{Filtered, LEVEL, SLOPE, SWELL};
use history::{LEAST_SIZE, ScaledPeaks, WEEK};
pub use history::{MAX_DAYS, MIN_DAYS};

/// A chance from this many futures is good to about two points.
const FUTURES: usize = 500;
/// Steps of the sampler between two futures. Half as many in all are run beforehand, to forget the start.
const STEPS_BETWEEN: usize = 10;

/// Possible futures of a daily peak, all equally likely.
#[derive(Clone, Debug)]
pub struct Growth {
    /// For each future, the peak of each day.
    pub futures: Vec<Vec<f64>>,
    /// For each day, the 5th, 50th and 95th percentile of its peak.
    pub quantiles: Vec<[f64; 3]>,
    /// The median growth of the level from one day to the next, as a share of it.
    pub daily_rate: f64,
}

impl Growth {
    /// Futures of `horizon` days after `peaks`; `None` with fewer than [`MIN_DAYS`] recent values.
    pub fn of(peaks: &[f64], has_weeks: bool, horizon: usize, seed: u64) -> Option<Self> {
        let history = ScaledPeaks::new(peaks, has_weeks);
        stats::observed(&history.peaks).nth(MIN_DAYS - 1)?;
        let mut rng = Rng::with_seed(seed);
        let mut explanation = Explanation::first();
        let mut fit = Filtered::new(&history, &explanation);
        let (mut futures, mut rates) = (Vec::<Vec<f64>>::new(), Vec::new());
        for round in 0..FUTURES + FUTURES / 2 {
            for _ in 0..STEPS_BETWEEN {
                let (other, odds) = explanation.neighbour(history.peaks.len(), &mut rng);
                if odds > 0.0
                    && let other_fit = Filtered::new(&history, &other)
                    && rng.f64() < odds * (other_fit.log_likelihood - fit.log_likelihood).exp()
                {
                    (explanation, fit) = (other, other_fit);
                }
            }
            if round >= FUTURES / 2 {
                futures.push(future(&history, &fit, horizon, &mut rng));
                let shifts = repeated_shifts(&fit).iter().sum::<f64>() / history.peaks.len() as f64;
                // An idle disk has no level for its growth to be a share of.
                let level = fit.state[LEVEL];
                rates.push(if level > LEAST_SIZE {
                    (fit.state[SLOPE] + shifts) / level
                } else {
                    0.0
                });
            }
        }
        let quantiles = |day: usize| {
            let mut peaks: Vec<f64> = futures.iter().map(|future| future[day]).collect();
            QUANTILES.map(|share| {
                *peaks
                    .select_nth_unstable_by((share * FUTURES as f32) as usize, f64::total_cmp)
                    .1
            })
        };
        Some(Self {
            quantiles: (0..horizon).map(quantiles).collect(),
            futures,
            daily_rate: stats::median(rates)?,
        })
    }

    /// For each day, the chance that a peak will have reached `limit` by its end.
    pub fn chance_by(&self, limit: f64) -> Vec<f64> {
        let firsts = self
            .futures
            .iter()
            .filter_map(|future| future.iter().position(|&peak| peak >= limit));
        let firsts: Vec<usize> = firsts.collect();
        let chance =
            |day| firsts.iter().filter(|&&first| first <= day).count() as f64 / FUTURES as f64;
        (0..self.futures[0].len()).map(chance).collect()
    }
}

/// One or two level shifts are events, but more are a habit, and are expected to go on.
fn repeated_shifts(fit: &Filtered) -> &[f64] {
    if fit.shifts.len() > 2 {
        &fit.shifts
    } else {
        &[]
    }
}

fn future(history: &ScaledPeaks, fit: &Filtered, horizon: usize, rng: &mut Rng) -> Vec<f64> {
    let (mut traits, known) = (fit.traits, history.peaks.len());
    let factor = least_squares::cholesky(
        (0..3)
            .map(|row| fit.covariance[row][..=row].to_vec())
            .collect(),
    );
    let draws = [(); 3].map(|()| normal(rng));
    let mut state: [f64; 3] =
        std::array::from_fn(|part| fit.state[part] + stats::dot(&factor[part], &draws));
    // A slope may grow only as fast as the level does, and a decline slows as the level falls.
    traits.compounding = traits
        .compounding
        .min(1.0 + (state[SLOPE] / state[LEVEL].max(LEAST_SIZE)).max(-1.0));
    let (mut noise, shifts) = (Urn::new(&fit.residuals, traits.noise), repeated_shifts(fit));
    let peak = |day: usize| {
        state = traits.advance(state);
        if rng.usize(..known) + 1 < shifts.len() {
            state[LEVEL] += shifts[rng.usize(..shifts.len())];
        }
        let size = (state[LEVEL] + state[SWELL]).max(LEAST_SIZE);
        state[SLOPE] += f64::from(fit.has_trend) * traits.bend * normal(rng);
        state[SWELL] += traits.swell * size * normal(rng);
        let load = history.pattern[day % WEEK] * (state[LEVEL] + state[SWELL]);
        history.unit * (load + traits.noise_unit(load.max(LEAST_SIZE)) * noise.draw(rng)).max(0.0)
    };
    (known..known + horizon).map(peak).collect()
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// Draws noise like that of the past. Each draw is as likely to fall between any two earlier values as beyond
/// the highest (Hill, 1968), so records are broken as often as they really are.
struct Urn {
    sorted: Vec<f64>,
    /// The mean of a new record's lead over the old one.
    tail: f64,
}

impl Urn {
    fn new(residuals: &[f64], noise: f64) -> Self {
        let mut sorted = if residuals.is_empty() {
            vec![0.0]
        } else {
            residuals.to_vec()
        };
        sorted.sort_unstable_by(f64::total_cmp);
        // Under an exponential tail, each of the top gaps times its rank has the same mean.
        let gaps = (1..=3)
            .zip(sorted.windows(2).rev())
            .map(|(rank, pair)| f64::from(rank) * (pair[1] - pair[0]));
        let tail = stats::median(gaps).unwrap_or(noise);
        Self { sorted, tail }
    }

    fn draw(&mut self, rng: &mut Rng) -> f64 {
        let place = rng.usize(..=self.sorted.len());
        let value = match (self.sorted[..place].last(), self.sorted.get(place)) {
            (Some(below), Some(above)) => below + rng.f64() * (above - below),
            (Some(highest), None) => highest - self.tail * (1.0 - rng.f64()).ln(),
            (None, _) => self.sorted[0],
        };
        self.sorted.insert(place, value);
        value
    }
}
