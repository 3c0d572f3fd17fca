//! How much a drive's speed wanders from one moment to the next.
//!
//! A shared or virtual disk can run a tenth faster for a minute. That lifts a whole curve, so no
//! number of points within the curve averages it out, and each wall's interval must allow for it.

use itertools::Itertools;
use ssdwall_dataset::{Finding, Point};

use crate::average::{mean, median};

/// Fewer repeated loads than this say too little.
const LEAST_REPEATED: usize = 4;
/// The median standard deviation of two or three normal values, as a share of the true one.
const MEDIAN_SHARE: f64 = 0.7;

/// The scatter between repeats beyond their own errors, as a share of bandwidth. It is taken from
/// medians over the whole drive, so that one disturbed point does not count.
pub(crate) fn of<'a>(points: impl Iterator<Item = &'a Point>) -> f64 {
    let is_steady = |p: &&Point| !p.is_open_loop() && !p.has(Finding::Drift) && p.bytes_per_s > 0.0;
    let loads = points
        .filter(is_steady)
        .into_group_map_by(|p| (p.workload, p.load, p.jobs));
    let repeated = loads
        .into_values()
        .filter(|repeats| repeats.len() > 1)
        .collect_vec();
    if repeated.len() < LEAST_REPEATED {
        return 0.0;
    }
    let scatter = median(repeated.iter().map(|repeats| deviation(repeats))) / MEDIAN_SHARE;
    let stated = median(repeated.iter().flatten().map(|p| p.relative_error()));
    (scatter.powi(2) - stated.powi(2)).max(0.0).sqrt()
}

fn deviation(repeats: &[&Point]) -> f64 {
    let rates = repeats
        .iter()
        .map(|point| point.bytes_per_s.ln())
        .collect_vec();
    let centre = mean(&rates);
    let squares: f64 = rates.iter().map(|rate| (rate - centre).powi(2)).sum();
    (squares / (rates.len() - 1) as f64).sqrt()
}
