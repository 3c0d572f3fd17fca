//! Tells a counter, which sums up all that a disk has done, from a load.

use itertools::Itertools;

use super::columns;
use crate::time::SECOND;

/// Words in the names of the kernel's and Prometheus' counters.
const COUNTER_WORDS: [&str; 5] = ["sectors", "ios", "counter", "cumulative", "lifetime"];
/// Words for what may be counted over each interval, or over all time.
const AMOUNT_WORDS: [&str; 9] = [
    "bytes",
    "kb",
    "blocks",
    "count",
    "total",
    "completed",
    "written",
    "wrtn",
    "requests",
];

/// A load in random order rises more often than this in a row less than once in a hundred times.
const RISES_BY_CHANCE: usize = 3;

/// What a series that states no rate seems to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Load,
    /// It only rises, but as evenly as a plan does.
    RisingLoad,
    Counter,
    Either,
}

/// Judges `points`, which are in order of time and have no gaps, and the `name` that they go by.
pub(super) fn likeness(name: &str, points: &[(i64, f64)]) -> Likeness {
    let steps = || points.windows(2).map(|pair| pair[1].1 - pair[0].1);
    let rises = steps().filter(|&step| step > 0.0).count();
    // A counter falls only at a restart.
    let falls = steps().filter(|&step| step < 0.0).count();
    let name = name.to_lowercase();
    // Grafana may put the name among the labels, as `__name__`.
    let metric = name
        .split_once("name_=")
        .map_or(&name[..], |(_, rest)| rest);
    let metric = metric
        .split(['{', ',', '}'])
        .next()
        .unwrap_or_default()
        .trim_matches('"');
    // A dashboard may keep a counter's name in `rate(...)`.
    let is_total = metric.split('/').any(|part| part.ends_with("_total")) && !metric.contains('(');
    if (is_total || columns::has_word(metric, &COUNTER_WORDS)) && rises >= 5 * falls {
        let has_dips =
            (points.windows(2)).any(|pair| (pair[0].1 / 2.0..pair[0].1).contains(&pair[1].1));
        return if has_dips {
            Likeness::Either
        } else {
            Likeness::Counter
        };
    }
    if rises <= RISES_BY_CHANCE + 20 * falls {
        return Likeness::Load;
    }
    let gains = || steps().filter(|&step| step >= 0.0);
    let change: f64 = gains().sum();
    let unevenness: f64 = gains().tuple_windows().map(|(a, b)| (b - a).abs()).sum();
    match unevenness > change / 20.0 || columns::has_word(metric, &AMOUNT_WORDS) {
        true => Likeness::Either,
        false if falls == 0 => Likeness::RisingLoad,
        false => Likeness::Load,
    }
}

/// A counter's rise per second, at the start of each interval. A restart is a gap.
pub(super) fn rates(points: &[(i64, f64)]) -> Vec<(i64, f64)> {
    let rate = |(&(start, before), &(end, after)): (&(i64, f64), &(i64, f64))| {
        let rate = (after - before) / (end.abs_diff(start) as f64 / SECOND as f64);
        (start, if after >= before { rate } else { f64::NAN })
    };
    points
        .iter()
        .dedup_by(|a, b| a.0 == b.0)
        .tuple_windows()
        .map(rate)
        .collect()
}
