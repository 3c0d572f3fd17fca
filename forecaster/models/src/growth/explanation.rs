//! One way in which a history of peaks may have come about, and the steps from one to the next.

use fastrand::Rng;

/// Before any data, one event is expected in this many days. Each event makes a further one more likely.
const DAYS_PER_EVENT: f64 = 150.0;

/// A lasting change, from one day on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Event {
    LevelShift,
    NewTrend,
    TrendEnds,
}

#[derive(Clone, Debug)]
pub(super) struct Explanation {
    /// Where each of the [`Traits`] lies in its prior, from 0 to 1.
    ranks: [f64; 9],
    pub events: Vec<(usize, Event)>,
}

/// How a load behaves. Sizes are standard deviations, as shares of the load.
#[derive(Clone, Copy, Debug)]
pub(super) struct Traits {
    /// The size of the noise that each day has to itself.
    pub noise: f64,
    /// Whether that noise grows with the load.
    pub is_noise_relative: bool,
    /// The share of days with a burst.
    pub burst_chance: f64,
    /// The median size of a burst.
    pub burst: f64,
    /// The size of each day's step in a swell that lasts for some days.
    pub swell: f64,
    /// The share of a swell that is left a day later; at 1, the load is a random walk.
    pub persistence: f64,
    /// Whether the history starts with a trend.
    pub starts_with_trend: bool,
    /// The size of a trend's daily slope.
    pub slope: f64,
    /// The size of the slope's daily change.
    pub bend: f64,
    /// What each day multiplies the slope by: above 1 it compounds, and below 1 it levels off.
    pub compounding: f64,
}

impl Explanation {
    /// A noisy straight line.
    pub(super) fn first() -> Self {
        Self {
            ranks: [0.7, 0.75, 0.3, 0.6, 0.25, 0.5, 0.75, 0.25, 0.5],
            events: Vec::new(),
        }
    }

    /// The priors are even in the logarithm, over ranges wider than real loads need. A swell, a trend, a bend and
    /// compounding are each absent half of the time, so that a plain load gets a plain explanation.
    pub(super) fn traits(&self) -> Traits {
        let [
            noise,
            relative,
            burst_chance,
            burst,
            swell,
            persistence,
            slope,
            bend,
            compounding,
        ] = self.ranks;
        let between = |low: f64, high: f64, rank: f64| low * (high / low).powf(rank);
        let perhaps =
            |low, high, rank: f64| f64::from(rank > 0.5) * between(low, high, 2.0 * rank - 1.0);
        Traits {
            noise: between(1e-4, 1.0, noise),
            is_noise_relative: relative > 0.3,
            burst_chance: between(0.003, 0.5, burst_chance),
            burst: between(0.03, 3.0, burst),
            swell: perhaps(0.002, 0.5, swell),
            persistence: (0.4 + 0.75 * persistence).min(1.0),
            starts_with_trend: slope > 0.5,
            slope: between(0.001, 0.03, (2.0 * slope).fract()),
            bend: perhaps(1e-5, 1e-3, bend),
            compounding: 1.0 + perhaps(0.002, 0.04, 2.0 * compounding - 1.0)
                - perhaps(0.005, 0.15, 1.0 - 3.0 * compounding),
        }
    }

    /// A nearby explanation of `days` days, and the odds by which the prior and the way back favour it.
    pub(super) fn neighbour(&self, days: usize, rng: &mut Rng) -> (Self, f64) {
        let (mut new, count) = (self.clone(), self.events.len());
        // The odds of one more event, under a geometric prior for their number.
        let one_more = days as f64 / (days as f64 + DAYS_PER_EVENT);
        let mut odds = 1.0;
        match rng.u8(..10) {
            0 | 1 => {
                let kinds = [
                    Event::LevelShift,
                    Event::LevelShift,
                    Event::LevelShift,
                    Event::LevelShift,
                    Event::NewTrend,
                    Event::TrendEnds,
                ];
                new.events
                    .push((rng.usize(1..days), kinds[rng.usize(..kinds.len())]));
                odds = 0.5 * one_more;
            }
            2 if count > 0 => {
                new.events.swap_remove(rng.usize(..count));
                odds = 2.0 / one_more;
            }
            3 if count > 0 => {
                let day = &mut new.events[rng.usize(..count)].0;
                *day = day.saturating_add_signed(rng.isize(-4..=4));
                odds = f64::from((1..days).contains(day));
            }
            2 | 3 => odds = 0.0,
            _ => {
                let reach = [1.0, 0.3, 0.05][rng.usize(..3)];
                // Some traits trade off, such as noise and swell, and can only move together.
                for _ in 0..rng.u8(1..=2) {
                    let rank = &mut new.ranks[rng.usize(..self.ranks.len())];
                    *rank = (*rank + reach * (rng.f64() - 0.5)).rem_euclid(1.0);
                }
            }
        }
        (new, odds)
    }
}
