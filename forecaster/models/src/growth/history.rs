//! Daily peaks, scaled to about 1, with their weekly pattern.

use crate::stats::{self, mean, median};

pub(super) const WEEK: usize = 7;
/// The fewest days with a value that a growth is fitted to.
pub const MIN_DAYS: usize = 3;
/// Half a year shows a trend well, and what came before says little of the next months.
pub const MAX_DAYS: usize = 26 * WEEK;
/// The weekly pattern is that of the latest weeks.
const PATTERN_WEEKS: usize = 10;
/// An idle day still has some noise: that of a load of this size.
pub(super) const LEAST_SIZE: f64 = 0.02;

pub(super) struct ScaledPeaks {
    /// The peaks over `unit`. The first is no gap.
    pub peaks: Vec<f64>,
    /// The mean peak.
    pub unit: f64,
    /// What each day of the week multiplies the level by, from the first peak's day on.
    pub pattern: [f64; WEEK],
    /// A rough level for each day. Noise and level shifts are in proportion to it.
    pub sizes: Vec<f64>,
}

impl ScaledPeaks {
    pub(super) fn new(peaks: &[f64], has_weeks: bool) -> Self {
        let peaks = &peaks[peaks.len().saturating_sub(MAX_DAYS)..];
        // The days before a disk went into service say nothing of its load.
        let start = peaks.iter().position(|&peak| peak > 0.0);
        let start = start.filter(|&start| stats::observed(&peaks[start..]).count() >= MIN_DAYS);
        let start = start.or(peaks.iter().position(|peak| !peak.is_nan()));
        let peaks = &peaks[start.unwrap_or(peaks.len())..];
        let unit = mean(stats::observed(peaks)).max(f64::MIN_POSITIVE);
        let peaks: Vec<f64> = peaks.iter().map(|peak| peak / unit).collect();
        let pattern = match has_weeks && peaks.len() >= 2 * WEEK {
            true => weekly_pattern(&peaks),
            false => [1.0; WEEK],
        };
        let levels = peaks.iter().zip(pattern.iter().cycle());
        let levels: Vec<f64> = levels.map(|(peak, factor)| peak / factor).collect();
        let size = |day| median(stats::observed(week_round(&levels, day))).unwrap_or(1.0);
        Self {
            sizes: (0..peaks.len())
                .map(|day| size(day).max(LEAST_SIZE))
                .collect(),
            peaks,
            unit,
            pattern,
        }
    }
}

fn week_round(values: &[f64], day: usize) -> &[f64] {
    let end = (day + WEEK / 2 + 1).max(WEEK).min(values.len());
    &values[end.saturating_sub(WEEK)..end]
}

/// Each weekday's median ratio to the week round it, shrunk towards 1 by as much as noise could explain.
fn weekly_pattern(peaks: &[f64]) -> [f64; WEEK] {
    let first = peaks.len().saturating_sub(PATTERN_WEEKS * WEEK);
    let ratios: [Vec<f64>; WEEK] = std::array::from_fn(|weekday| {
        let days = (first..peaks.len()).filter(|day| day % WEEK == weekday);
        let ratios = days.map(|day| peaks[day] / mean(stats::observed(week_round(peaks, day))));
        ratios.filter(|ratio| ratio.is_finite()).collect()
    });
    let factors = ratios
        .each_ref()
        .map(|all| median(all.iter().copied()).unwrap_or(1.0));
    let middle = mean(factors).max(LEAST_SIZE);
    let misses = ratios
        .iter()
        .zip(factors)
        .flat_map(|(all, factor)| all.iter().map(move |ratio| (ratio - factor).abs()));
    let weeks = (peaks.len() - first) as f64 / WEEK as f64;
    // The variance of a median of normal values is pi/2 that of their mean, and theirs is pi/2 their squared mean miss.
    let noise = (std::f64::consts::FRAC_PI_2 * mean(misses)).powi(2) / (weeks - 1.0);
    let spread = stats::deviation(&factors).powi(2);
    // Noise alone passes twice its expected spread in one series of twenty.
    let trust = if spread > 2.0 * noise {
        1.0 - noise / spread
    } else {
        0.0
    };
    factors.map(|factor| (1.0 + trust * (factor / middle - 1.0)).max(LEAST_SIZE))
}
