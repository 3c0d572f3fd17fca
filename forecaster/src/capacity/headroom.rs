//! Whether a drive holds a multiple of its load, bursts and all.

use forecaster_models::stats;
use ssdwall_dataset::SATURATED_SHARE;

use crate::series::Series;
use crate::time::{MILLISECOND, SECOND};

/// The stretches over which the peak share is taken.
pub(super) const TIME_SCALES: [i64; 6] = [
    10 * MILLISECOND,
    100 * MILLISECOND,
    SECOND,
    10 * SECOND,
    60 * SECOND,
    3_600 * SECOND,
];
/// A load fits while the drive never falls further behind it than this, in seconds. Chance clusters of
/// requests, which a queue absorbs, stay well under it.
const LONGEST_BACKLOG: f64 = 0.1;

/// What a multiple of a load does to a drive.
#[derive(Clone, Debug)]
pub(super) struct Headroom {
    /// The peak share at each of the [`TIME_SCALES`] that the series can show.
    pub peaks: [Option<f64>; TIME_SCALES.len()],
    pub seconds_over_wall: f64,
    /// The largest multiple of the load as it was recorded that the drive keeps up with.
    pub largest_factor: f64,
    /// The largest that also stays inside the sweep's latency target.
    pub factor_within_latency: Option<f64>,
}

impl Headroom {
    /// `used` is the share of the wall, and `of_target` that of the highest rate inside the latency target.
    pub(super) fn of(used: &Series, of_target: Option<&Series>, scale: f64) -> Self {
        let largest_factor = largest_factor(used);
        let over = stats::observed(&used.values).filter(|share| share * scale >= SATURATED_SHARE);
        // A latency target was measured under chance clusters, so stretches under a second are not counted against it
        // again.
        let within = |used: &Series| {
            Some(
                peak_over(used, SECOND.max(used.grid.interval))?
                    .recip()
                    .min(largest_factor),
            )
        };
        Self {
            peaks: TIME_SCALES.map(|stretch| Some(scale * peak_over(used, stretch)?)),
            seconds_over_wall: over.count() as f64 * used.grid.seconds(),
            largest_factor,
            factor_within_latency: of_target.and_then(within),
        }
    }
}

/// The highest mean of any `stretch`, if that is at least one interval and at most the whole series.
fn peak_over(used: &Series, stretch: i64) -> Option<f64> {
    let points = Some((stretch / used.grid.interval) as usize)
        .filter(|points| (1..=used.values.len()).contains(points))?;
    let share = |at: usize| used.values[at].max(0.0);
    let mut sum = 0.0;
    let sums = (0..used.values.len()).map(|at| {
        sum += share(at) - at.checked_sub(points).map_or(0.0, share);
        sum
    });
    Some(sums.fold(0.0, f64::max) / points as f64)
}

/// Work that exceeds the wall waits, and is done in the next lull. Each round finds the stretch that leaves the
/// longest backlog, and lowers the factor until that stretch fits (Dinkelbach, 1967).
fn largest_factor(used: &Series) -> f64 {
    let (step, peak) = (
        used.grid.seconds(),
        stats::observed(&used.values).fold(0.0, f64::max),
    );
    let mut factor = (1.0 + LONGEST_BACKLOG / step) / peak;
    loop {
        let (mut work, mut length, mut lower) = (0.0, 0.0, factor);
        for share in &used.values {
            (work, length) = (work + share.max(0.0) * step, length + step);
            lower = lower.min((length + LONGEST_BACKLOG) / work);
            if factor * work <= length {
                (work, length) = (0.0, 0.0);
            }
        }
        if lower >= factor * (1.0 - 1e-9) {
            return factor;
        }
        factor = lower;
    }
}
