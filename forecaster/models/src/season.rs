//! Finds the cycles of a load: nightly backups, hourly jobs, flushes every few seconds.

use itertools::Itertools;

use crate::compression::Compression;
use crate::{Settings, stats};

/// The longest cycle that is searched for, in points. Days and weeks are tried at any length.
const MAX_PERIOD: usize = 4_000;
/// The search reads this many of the latest values.
const MAX_VALUES: usize = 40_000;
/// How many earlier cycles make up the usual value at a point of the cycle.
pub(crate) const CYCLES: usize = 7;

/// The lengths of the cycles worth learning from, in points, the strongest first.
pub fn periods(values: &[f64], settings: &Settings) -> Vec<usize> {
    if let Some(period) = settings.season {
        return Vec::from_iter((period > 1).then_some(period));
    }
    let calendar = settings
        .calendar
        .iter()
        .copied()
        .filter(|period| (2..=values.len() * 2 / 5).contains(period));
    let compressed = compressed(values);
    // Noise reaches about 3.5 at one lag in some thousands.
    let found = candidates(&compressed)
        .into_iter()
        .filter(|&(_, strength)| strength > 4.0)
        .map(|(period, _)| period);
    // A crest is broad, so a period near it is the same cycle, known better.
    let is_new = |&swell: &usize| {
        found
            .clone()
            .chain(calendar.clone())
            .all(|other| other.abs_diff(swell) > swell / 10)
    };
    let swell = swell(&compressed).filter(is_new);
    let all = found.chain(swell).chain(calendar).unique().collect_vec();
    // A burst that came a little early or late makes a false cycle beside a multiple of the true one.
    let is_jitter = |index: usize| {
        let period = all[index];
        let mut trusted = all[..index]
            .iter()
            .chain(&settings.calendar)
            .filter(|&&other| other >= 24);
        let is_near = |other: usize| {
            (1..=(period / 50).max(1))
                .contains(&period.abs_diff((period + other / 2) / other * other))
        };
        !settings.calendar.contains(&period) && trusted.any(|&other| is_near(other))
    };
    (0..all.len())
        .filter(|&index| !is_jitter(index))
        .map(|index| all[index])
        .collect()
}

/// The period of the seasonal baseline, which needs one even if no cycle stands out.
pub(crate) fn baseline_period(values: &[f64], settings: &Settings) -> usize {
    let error = |period: usize| {
        let changes = values
            .iter()
            .zip(values.iter().skip(period))
            .map(|(before, after)| (after - before).abs());
        stats::mean(changes.filter(|change| !change.is_nan()))
    };
    let best = periods(values, settings)
        .into_iter()
        .min_by(|&a, &b| error(a).total_cmp(&error(b)));
    best.or_else(|| Some(candidates(&compressed(values)).first()?.0))
        .unwrap_or(2)
}

/// Up to three periods at whose multiples the series' surprises repeat, each with its strength in standard errors.
fn candidates(compressed: &[f64]) -> Vec<(usize, f64)> {
    let Some(&inertia) = stats::autocorrelation(compressed, 1).get(1) else {
        return Vec::new();
    };
    let surprises: Vec<f64> = compressed
        .array_windows()
        .map(|[before, now]| now - inertia * before)
        .collect();
    let longest = MAX_PERIOD.min(compressed.len() / 3);
    let mut echo = stats::autocorrelation(&surprises, (3 * longest).min(compressed.len() / 2));
    // A slow drift lifts every lag, and is no cycle.
    for (lag, floor) in floors(&echo).into_iter().enumerate() {
        echo[lag] -= floor.max(0.0);
    }
    let root_count = (stats::observed(&surprises).count() as f64).sqrt();

    let mut found = Vec::new();
    for _ in 0..3 {
        let strength = |period: usize| {
            let multiples = echo.iter().step_by(period).skip(1).take(3);
            let shared = multiples.clone().sum::<f64>() / (multiples.len() as f64).sqrt();
            // Without an echo of its own, a period is only a fraction of the true one.
            root_count * shared.min(2.0 * echo[period])
        };
        let Some(best) = (2..=longest)
            .map(|period| (period, strength(period)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
        else {
            break;
        };
        found.push(best);
        let cycle = stats::mean(echo.iter().step_by(best.0).skip(1).take(CYCLES).copied());
        for (multiple, echo) in echo.iter_mut().step_by(best.0).enumerate() {
            *echo = if multiple <= CYCLES {
                0.0
            } else {
                *echo - cycle
            };
        }
    }
    found
}

/// The median correlation round each lag: what slow change gives it, without the spikes of bursts.
fn floors(correlations: &[f64]) -> Vec<f64> {
    const REACH: usize = 8;
    let floor = |lag: usize| {
        let near = lag.saturating_sub(REACH).max(1)..correlations.len().min(lag + REACH + 1);
        let others = near.filter(|&other| other != lag);
        stats::median(others.map(|other| correlations[other])).unwrap_or(0.0)
    };
    (0..correlations.len()).map(floor).collect()
}

/// The period of a smooth rise and fall, which has no surprises to repeat.
fn swell(compressed: &[f64]) -> Option<usize> {
    /// A load that only wanders seldom swings back by this share of what persists, and then again.
    const SWING: f64 = 0.4;
    /// With less correlation than this between near values, nothing persists.
    const LEAST: f64 = 0.15;
    let echo = stats::autocorrelation(compressed, (2 * MAX_PERIOD).min(compressed.len() * 2 / 3));
    let slow = floors(&echo);
    let swing = SWING * slow.first().filter(|&&persistence| persistence > LEAST)?;
    let fallen = slow.iter().position(|&correlation| correlation < -swing)?;
    let risen = (fallen..slow.len()).find(|&lag| slow[lag] > swing)?;
    let crest = (risen..slow.len()).take_while(|&lag| slow[lag] > swing);
    let period = crest.max_by(|&a, &b| echo[a].total_cmp(&echo[b]))?;
    (*slow.get(2 * period)? > swing / 2.0 && slow[3 * period / 2] < -swing).then_some(period)
}

fn compressed(values: &[f64]) -> Vec<f64> {
    let values = &values[values.len().saturating_sub(MAX_VALUES)..];
    Compression::fit(values).apply_all(values)
}

/// The value `steps` before the end of `past`, which is the last value for 1.
/// Where the past is too short, the last value stands in.
pub(crate) fn back(past: &[f64], steps: usize) -> f64 {
    past[past.len().checked_sub(steps).unwrap_or(past.len() - 1)]
}

/// The median of the values at the same point of the latest cycles as the one that follows `past`.
pub(crate) fn usual(past: &[f64], period: usize) -> f64 {
    let earlier = past
        .iter()
        .rev()
        .skip(period - 1)
        .step_by(period)
        .take(CYCLES);
    stats::median(earlier.copied()).unwrap_or_else(|| back(past, 1))
}
