//! A Kalman filter that follows a level, its slope and a swell through a history, and looks past bursts.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};

use super::explanation::{Event, Explanation, Traits};
use super::history::{ScaledPeaks, WEEK};

pub(super) const LEVEL: usize = 0;
pub(super) const SLOPE: usize = 1;
pub(super) const SWELL: usize = 2;
/// The standard deviation of a level shift, as a share of the load.
const SHIFT: f64 = 0.3;
/// The share of bursts that go up. The others are holidays and outages.
const UPWARDS: f64 = 0.75;

/// What an explanation makes of a history.
#[derive(Clone, Debug)]
pub(super) struct Filtered {
    pub traits: Traits,
    pub log_likelihood: f64,
    /// The last day's level, slope and swell.
    pub state: [f64; 3],
    pub covariance: [[f64; 3]; 3],
    /// Whether the last day has a trend.
    pub has_trend: bool,
    /// Each day's noise or burst, over [`Traits::noise_unit`].
    pub residuals: Vec<f64>,
    /// The size of each level shift.
    pub shifts: Vec<f64>,
}

impl Traits {
    pub(super) fn noise_unit(&self, load: f64) -> f64 {
        if self.is_noise_relative { load } else { 1.0 }
    }

    /// The state a day later, without any surprise.
    pub(super) fn advance(&self, [level, slope, swell]: [f64; 3]) -> [f64; 3] {
        [
            level + slope,
            self.compounding * slope,
            self.persistence * swell,
        ]
    }
}

impl Filtered {
    pub(super) fn new(history: &ScaledPeaks, explanation: &Explanation) -> Self {
        let traits = explanation.traits();
        let mut filter = Self {
            traits,
            log_likelihood: 0.0,
            state: [history.sizes[0], 0.0, 0.0],
            covariance: Default::default(),
            has_trend: false,
            residuals: Vec::with_capacity(history.peaks.len()),
            shifts: Vec::new(),
        };
        filter.covariance[LEVEL][LEVEL] = (SHIFT * history.sizes[0]).powi(2);
        filter.restart_trend(traits.starts_with_trend);
        for (day, (&peak, &size)) in history.peaks.iter().zip(&history.sizes).enumerate() {
            filter.advance(size);
            let mut is_shift = false;
            for &(_, event) in explanation.events.iter().filter(|event| event.0 == day) {
                match event {
                    Event::LevelShift => is_shift = true,
                    _ => filter.restart_trend(event == Event::NewTrend),
                }
            }
            let before = filter.state[LEVEL];
            if is_shift {
                filter.covariance[LEVEL][LEVEL] += (SHIFT * size).powi(2);
            }
            if !peak.is_nan() {
                let residual = filter.observe(peak, history.pattern[day % WEEK], size);
                // A day that sets the level shows no noise.
                filter
                    .residuals
                    .extend((day > 0 && !is_shift).then_some(residual));
            }
            filter
                .shifts
                .extend(is_shift.then_some(filter.state[LEVEL] - before));
        }
        filter
    }

    fn restart_trend(&mut self, has_trend: bool) {
        (self.has_trend, self.state[SLOPE]) = (has_trend, 0.0);
        for other in [LEVEL, SWELL] {
            (self.covariance[SLOPE][other], self.covariance[other][SLOPE]) = (0.0, 0.0);
        }
        self.covariance[SLOPE][SLOPE] = f64::from(has_trend) * self.traits.slope.powi(2);
    }

    fn advance(&mut self, size: f64) {
        let traits = &self.traits;
        self.state = traits.advance(self.state);
        let half = self.covariance.map(|row| traits.advance(row));
        self.covariance = from_fn(|column| traits.advance(half.map(|row| row[column])));
        self.covariance[SLOPE][SLOPE] += f64::from(self.has_trend) * traits.bend.powi(2);
        self.covariance[SWELL][SWELL] += (traits.swell * size).powi(2);
    }

    /// Takes in a day's peak, by as much as it is no burst, and returns its residual.
    fn observe(&mut self, peak: f64, factor: f64, size: f64) -> f64 {
        let traits = &self.traits;
        let unit = traits.noise_unit(factor * size);
        let seen = |state: [f64; 3]| factor * (state[LEVEL] + state[SWELL]);
        let (error, shared) = (peak - seen(self.state), self.covariance.map(seen));
        let variance = seen(shared).max(0.0) + (traits.noise * unit).powi(2);

        let as_noise = (1.0 - traits.burst_chance) * (-0.5 * error * error / variance).exp()
            / (TAU * variance).sqrt();
        let side = if error > 0.0 { UPWARDS } else { 1.0 - UPWARDS };
        let width = traits.burst * unit;
        let as_burst =
            traits.burst_chance * side * 2.0 * width / (PI * (width * width + error * error));
        self.log_likelihood += (as_noise + as_burst).ln();

        let trust = as_noise / (as_noise + as_burst);
        let gain = shared.map(|shared| shared / variance);
        let learned = trust * (variance - (1.0 - trust) * error * error);
        self.state = from_fn(|part| self.state[part] + trust * gain[part] * error);
        self.covariance = from_fn(|row| {
            from_fn(|column| self.covariance[row][column] - learned * gain[row] * gain[column])
        });
        error * (trust * traits.noise / variance.sqrt() + (1.0 - trust) / unit)
    }
}
