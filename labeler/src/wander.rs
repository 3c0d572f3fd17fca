//! How much a drive's speed wanders from one moment to the next.
//!
//! A shared or virtual disk can run a tenth faster for a minute. That lifts a whole curve, so no
//! number of points within the curve averages it out, and each wall's interval must allow for it.

use itertools::Itertools;
use ssdwall_dataset::{Finding, Point, Status};

use crate::average::{median, scatter};
use crate::curve::LoadCurve;
use crate::wall::MOST_NOISE;

/// Fewer repeated loads than this say too little.
const LEAST_REPEATED: usize = 4;
/// The median standard deviation of two or three normal values, as a share of the true one.
const MEDIAN_SHARE: f64 = 0.7;

/// The scatter between repeats beyond their own errors, as a share of bandwidth. It is taken from
/// medians over the whole drive, so that one disturbed point does not count.
pub(crate) fn of(curves: &[LoadCurve]) -> f64 {
    let points = curves.iter().flat_map(LoadCurve::closed_loop);
    let steady = points
        .filter(|p| !p.has(Finding::Drift) && !p.has(Finding::HostLimited) && p.bytes_per_s > 0.0);
    // The harness repeats a load with more jobs, and gives it those anyway if they gain.
    let mut loads =
        steady.into_group_map_by(|p| (p.workload, p.load, p.stop.map_or(p.jobs, |_| 0)));
    loads.retain(|_, repeats| repeats.len() > 1);
    if loads.len() < LEAST_REPEATED {
        return 0.0;
    }
    let deviation = |repeats: &Vec<&Point>| {
        let rates = repeats.iter().map(|p| p.bytes_per_s.ln()).collect_vec();
        (scatter(&rates) / (rates.len() - 1) as f64).sqrt()
    };
    let seen = median(loads.values().map(deviation)) / MEDIAN_SHARE;
    let stated = median(loads.values().flatten().map(|p| p.relative_error()));
    (seen.powi(2) - stated.powi(2)).max(0.0).sqrt()
}

/// Widens the intervals of one drive's `curves` by its wander.
pub(crate) fn allow_for(curves: &mut [LoadCurve]) {
    let wander = of(curves);
    // Sweeps minutes apart scatter about twice as much as repeats do, and 95% is two deviations.
    let widened = |ratio: f64| ratio.ln().hypot(4.0 * wander).exp();
    let estimates = curves.iter_mut().map(|curve| &mut curve.estimate);
    for estimate in estimates.filter(|estimate| wander > 0.0 && estimate.top.low > 0.0) {
        let top = &mut estimate.top;
        top.low = top.value / widened(top.value / top.low);
        top.high = top.value * widened(top.high / top.value);
        if estimate.status == Status::Reached && wander > MOST_NOISE {
            estimate.status = Status::Unstable;
        }
    }
}
