//! What the members of the blend know about the past.

use serde::{Deserialize, Serialize};

use crate::season::{CYCLES, back, usual};
use crate::stats;

/// How many of the last values are given one by one.
const LAGS: usize = 12;
/// The longest stretch that is summarised.
const LONG: usize = 64;

/// The value from which a member measures its inputs and its forecast.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Anchor {
    /// Suits a load that returns to a few fixed levels.
    Zero,
    /// Suits a load that wanders.
    Last,
    /// Suits a noisy load round a drifting level.
    Smoothed,
    /// The usual value at this point of the strongest cycle.
    Usual,
    /// The last value, moved by the usual step at this point of that cycle.
    UsualStep,
}

/// A compressed past, summarised.
pub(super) struct Features {
    /// Values on the load's own scale.
    levels: Vec<f64>,
    /// Differences and durations.
    others: Vec<f64>,
    /// In the order of [`Anchor`].
    anchors: [f64; 5],
}

/// How many past values the features read.
pub(super) fn memory(periods: &[usize]) -> usize {
    LONG.max(CYCLES * periods.iter().max().unwrap_or(&0) + 1)
}

impl Features {
    pub(super) fn new(past: &[f64], periods: &[usize]) -> Self {
        let last = back(past, 1);
        let latest = |count: usize| past[past.len().saturating_sub(count)..].iter().copied();
        let median = |count| stats::median(latest(count)).unwrap_or(last);
        let smooth = |rate: f64| {
            latest(LONG)
                .reduce(|level, value| level + rate * (value - level))
                .unwrap_or(last)
        };
        let (smoothed, middle, quiet) = (smooth(0.3), median(16), median(LONG));

        let mut levels: Vec<f64> = (1..=LAGS).map(|lag| back(past, lag)).collect();
        levels.extend([smoothed, smooth(0.08), median(5), middle, quiet]);
        levels.extend([
            latest(8).fold(last, f64::max),
            latest(8).fold(last, f64::min),
        ]);

        let burst = quiet.midpoint(latest(LONG).fold(last, f64::max));
        let run = |bursting| {
            latest(LONG)
                .rev()
                .take_while(|&value| (value > burst) == bursting)
                .count() as f64
        };
        let mut others = vec![last - back(past, 2), run(false), run(true)];

        let before = &past[..(past.len() - 1).max(1)];
        let mut strongest = None;
        for &period in periods {
            let next = usual(past, period);
            let step = next - usual(before, period);
            strongest.get_or_insert((next, last + step));
            levels.extend([period - 1, period, period + 1, 2 * period].map(|lag| back(past, lag)));
            levels.extend([next, last + step]);
            others.extend([
                step,
                last + step - next,
                back(past, period) - back(past, period + 1),
            ]);
        }
        let (usual, stepped) = strongest.unwrap_or((middle, smoothed));
        Self {
            levels,
            others,
            anchors: [0.0, last, smoothed, usual, stepped],
        }
    }

    pub(super) fn anchor(&self, anchor: Anchor) -> f64 {
        self.anchors[anchor as usize]
    }

    pub(super) fn row(&self, anchor: Anchor) -> impl Iterator<Item = f64> {
        let base = self.anchor(anchor);
        self.levels
            .iter()
            .map(move |level| level - base)
            .chain(self.others.iter().copied())
            .chain([base])
    }
}
