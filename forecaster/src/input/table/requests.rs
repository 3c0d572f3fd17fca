//! Sums a table that lists single requests, as a trace is summed.

use anyhow::{Result, ensure};

use crate::series::{MAX_POINTS, Measure};
use crate::time;

/// The sum in each whole `interval` of `span`. Idle intervals are zeros, and the partial last one is dropped.
pub(super) fn sums(
    requests: &[(i64, f64)],
    span: (i64, i64),
    interval: i64,
    measure: Measure,
    series: usize,
) -> Result<Vec<(i64, f64)>> {
    let (first, last) = (span.0.div_euclid(interval), span.1.div_euclid(interval));
    let limit = MAX_POINTS.min(crate::input::regular::MAX_TABLE_POINTS / series);
    ensure!(
        last.abs_diff(first) <= limit as u64,
        "the requests span more than the limit of {limit} intervals; raise --interval"
    );
    ensure!(
        last > first,
        "the requests end within their first interval of {}; lower --interval",
        time::span(interval)
    );
    let mut sums: Vec<_> = (first..=last)
        .map(|number| (number * interval, 0.0))
        .collect();
    for &(time, size) in requests.iter().filter(|request| !request.1.is_nan()) {
        sums[(time.div_euclid(interval) - first) as usize].1 += match measure {
            Measure::Bytes => size,
            Measure::Requests => 1.0,
        };
    }
    sums.pop();
    Ok(sums)
}
