//! The 99th percentile of latency on two drives, at the same rates.

use itertools::Itertools;
use ssdwall_dataset::{Arrivals, Workload};
use ssdwall_report::{bandwidth, significant};

use super::check::{Check, TWO_SIDED, Verdict};
use crate::curve::LoadCurve;
use crate::latency_curve::{LEAST_ERROR, Latencies, LatencyCurve};
use crate::wall::Bounded;

/// The chance that noise alone fails a drive's latency over all rates, for any of its workloads.
const FALSE_ALARMS: f64 = 0.05;
/// The same for any one rate. One hiccup of the host can spoil a run, so this must be far smaller.
const FALSE_ALARMS_AT_ONE_RATE: f64 = 0.0005;
/// Nearer the wall than this share, a rate that is a little higher has a far longer tail.
const HIGHEST_SHARE: f64 = 0.9;
/// A rate this many times the old drive's highest still counts as the same.
const SAME_RATE: f64 = 1.03;

/// The logarithms of the two drives' 99th percentiles at one rate, or their means over several.
struct Matched {
    measure: String,
    old: f64,
    new: f64,
    /// The standard error of their difference.
    error: f64,
    /// The share of the wall that the rate is.
    used: f64,
}

/// For each pair of an old and a new curve that have latencies, the match that is most surely worse.
/// A regression may be large at one rate or small at every one, so the rates are also pooled.
pub(super) fn checks<'a>(
    pairs: impl Iterator<Item = (&'a LoadCurve, &'a LoadCurve)>,
    tolerance: f64,
) -> Vec<Check> {
    let matches = pairs
        .map(|(old, new)| {
            (
                old.workload,
                speed_error(old).hypot(speed_error(new)),
                matches(old, new),
            )
        })
        .collect_vec();
    let rates = matches.iter().map(|(.., matches)| matches.len()).sum();
    let at_one_rate = deviations(FALSE_ALARMS_AT_ONE_RATE, rates);
    let overall = deviations(FALSE_ALARMS, matches.len());
    let worst = matches
        .into_iter()
        .filter_map(|(workload, speed_error, matches)| {
            let pooled = (matches.len() > 1).then(|| (pooled(&matches), overall));
            let all = matches
                .into_iter()
                .map(|matched| (matched, at_one_rate))
                .chain(pooled);
            let checks = all.map(|(matched, deviations)| {
                matched
                    .allowing_for(speed_error)
                    .check(workload, deviations, tolerance)
            });
            checks.min_by(Check::by_gravity)
        });
    worst.collect()
}

/// How far the drive's speed may have been from its usual one during a sweep, as a standard error.
fn speed_error(curve: &LoadCurve) -> f64 {
    let Bounded { value, high, .. } = curve.estimate.top;
    (high / value).ln() / TWO_SIDED
}

/// How many standard deviations any of so many normal `tries` passes with that `chance` (Bonferroni,
/// with the asymptotic form of the normal quantile).
fn deviations(chance: f64, tries: usize) -> f64 {
    let twice_ln = 2.0 * (tries as f64 / chance).ln();
    (twice_ln - (std::f64::consts::TAU * twice_ln).ln())
        .sqrt()
        .max(super::check::ONE_SIDED)
}

impl Matched {
    /// A drive that was a little slower that day has a longer service time and less to spare, at every rate alike.
    fn allowing_for(self, speed_error: f64) -> Self {
        Self {
            error: self.error.hypot(speed_error / (1.0 - self.used)),
            ..self
        }
    }

    fn check(self, workload: Workload, deviations: f64, tolerance: f64) -> Check {
        let [low, value, high] =
            [-deviations, 0.0, deviations].map(|z| (self.new - self.old + z * self.error).exp());
        Check {
            workload,
            measure: self.measure,
            figures: [self.old, self.new].map(|ms| format!("{} ms", significant(ms.exp()))),
            ratio: Some(Bounded { value, low, high }),
            worse_by: low - 1.0,
            verdict: if low - 1.0 > tolerance {
                Verdict::Failed
            } else {
                Verdict::Passed
            },
        }
    }
}

/// A match at each of the new curve's rates.
fn matches(old: &LoadCurve, new: &LoadCurve) -> Vec<Matched> {
    let wall = old.estimate.top.value.min(new.estimate.top.value);
    let mut matches = Vec::new();
    for arrivals in [Arrivals::OpenLoop, Arrivals::ClosedLoop] {
        let [old, new] = [old, new].map(|curve| {
            let mut rates = LatencyCurve::new(curve, arrivals).rates;
            rates.retain(|rate| rate.p99_interval().is_some());
            rates
        });
        // A drive that is full at depth 1 has no rate below its wall but that one.
        let is_low = |at: usize| {
            new[at].bytes_per_s <= HIGHEST_SHARE * wall
                || (at, arrivals) == (0, Arrivals::ClosedLoop)
        };
        matches.extend(
            (0..new.len())
                .filter(|&at| is_low(at))
                .filter_map(|at| at_rate(&old, &new[at], arrivals, wall)),
        );
    }
    matches
}

/// Latency curves bend upwards, so a straight line between two old rates errs towards passing.
fn at_rate(old: &[Latencies], new: &Latencies, arrivals: Arrivals, wall: f64) -> Option<Matched> {
    let rate = new.bytes_per_s;
    let high = old.iter().find(|old| rate <= SAME_RATE * old.bytes_per_s)?;
    let low = old
        .iter()
        .rfind(|old| old.bytes_per_s < high.bytes_per_s)
        .unwrap_or(high);
    let gap = (high.bytes_per_s - low.bytes_per_s).max(f64::MIN_POSITIVE);
    let weight = ((high.bytes_per_s - rate) / gap).clamp(0.0, 1.0);
    let between = |low: f64, high: f64| high + weight * (low - high);
    let loop_name = if arrivals == Arrivals::ClosedLoop {
        ", closed loop"
    } else {
        ""
    };
    Some(Matched {
        measure: format!("p99 at {}{loop_name}", bandwidth(rate)),
        old: between(low.p99?, high.p99?).ln(),
        new: new.p99?.ln(),
        error: between(low.p99_error, high.p99_error).hypot(new.p99_error),
        used: (rate / wall).min(HIGHEST_SHARE),
    })
}

/// The weighted mean, whose error grows if the matches disagree by more than theirs allow for.
fn pooled(matches: &[Matched]) -> Matched {
    let total: f64 = matches.iter().map(|m| m.error.powi(-2)).sum();
    let mean = |value: &dyn Fn(&Matched) -> f64| {
        matches
            .iter()
            .map(|m| value(m) * m.error.powi(-2))
            .sum::<f64>()
            / total
    };
    let (old, new) = (mean(&|m| m.old), mean(&|m| m.new));
    let seen = mean(&|m| (m.new - m.old - (new - old)).powi(2)) / (matches.len() - 1) as f64;
    Matched {
        measure: format!("p99 over {} rates", matches.len()),
        old,
        new,
        error: seen.max(total.recip()).sqrt().hypot(LEAST_ERROR),
        used: mean(&|m| m.used),
    }
}
