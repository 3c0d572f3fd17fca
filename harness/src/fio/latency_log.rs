//! Latencies from fio's log of every request.
//!
//! Every rate-limited job starts with a request, and ends with one, in bursts that fio's own
//! percentiles include. Its `ramp_time` would only move the first, as it restarts each job's schedule.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::output::Latency;

/// The latency of the requests that began and ended within these `seconds`, by the logs in `dir`.
pub(super) fn within(dir: &Path, seconds: Range<f64>) -> Result<Latency> {
    let (mut reads_ms, mut writes_ms) = (Vec::new(), Vec::new());
    for log in fs::read_dir(dir)? {
        let path = log?.path();
        if !path.to_string_lossy().contains("/requests_lat.") {
            continue;
        }
        for line in fs::read_to_string(&path)?.lines() {
            let mut fields = line
                .split(',')
                .map_while(|field| field.trim().parse::<f64>().ok());
            let (end_ms, latency_ns, direction) = fields
                .next_tuple()
                .with_context(|| format!("fio's latency log has the line `{line:.80}`"))?;
            if end_ms - latency_ns / 1e6 >= 1e3 * seconds.start && end_ms <= 1e3 * seconds.end {
                let times = if direction == 0.0 {
                    &mut reads_ms
                } else {
                    &mut writes_ms
                };
                times.push(latency_ns / 1e6);
            }
        }
    }
    Ok(Latency::of_requests(reads_ms, writes_ms))
}
