//! Latency targets, and the rates up to which they hold.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::Workload;

/// Reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Reads.
    Read,
    /// Writes.
    Write,
}

/// The figure of a latency distribution that a target limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LatencyStatistic {
    /// The mean.
    Mean,
    /// The latency that this percentage of requests stay within.
    Percentile(f64),
}

/// A limit on latency, written as `read-p99=5ms`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct LatencyTarget {
    /// The requests that it applies to. Without one, reads and writes must each meet it.
    pub direction: Option<Direction>,
    /// What it limits.
    pub statistic: LatencyStatistic,
    /// The most that the statistic may be.
    pub limit_ms: f64,
}

impl LatencyTarget {
    /// Those of the directions in `workload` that it applies to.
    pub fn directions(&self, workload: Workload) -> Vec<Direction> {
        let reads = (workload.read_percent > 0).then_some(Direction::Read);
        let writes = (workload.read_percent < 100).then_some(Direction::Write);
        let applies = |used: &Direction| self.direction.is_none_or(|own| own == *used);
        reads.into_iter().chain(writes).filter(applies).collect()
    }
}

impl FromStr for LatencyTarget {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let typed = text.to_lowercase().replace(' ', "");
        let (name, limit) = typed.split_once('=').with_context(|| {
            format!("`{text:.60}` is not a latency target such as read-p99=5ms")
        })?;
        let (direction, statistic) = match name.split_once(['-', '_']) {
            Some(("read", statistic)) => (Some(Direction::Read), statistic),
            Some(("write", statistic)) => (Some(Direction::Write), statistic),
            Some(("both", statistic)) => (None, statistic),
            _ => (None, name),
        };
        Ok(Self {
            direction,
            statistic: parse_statistic(statistic).with_context(|| {
                format!(
                    "`{name:.60}` is not mean or a percentile from p50 to p99.99 (such as p99.9), \
                     alone or after read- or write-"
                )
            })?,
            limit_ms: parse_ms(limit).with_context(|| {
                format!("`{limit:.60}` is not a time with its unit, such as 500us or 5ms")
            })?,
        })
    }
}

fn parse_statistic(text: &str) -> Option<LatencyStatistic> {
    if text == "mean" {
        return Some(LatencyStatistic::Mean);
    }
    let percent = text.strip_prefix('p')?.parse().ok()?;
    ((50.0..=99.99).contains(&percent)).then_some(LatencyStatistic::Percentile(percent))
}

/// A bare number is refused, as fio would mean microseconds by it and iostat milliseconds.
fn parse_ms(text: &str) -> Option<f64> {
    let time = ssdwall_input::units::parse_duration(&text.replace(['µ', 'μ'], "u")).ok()?;
    (text.parse::<f64>().is_err() && !time.is_zero()).then(|| time.as_nanos() as f64 / 1e6)
}

impl fmt::Display for LatencyTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = match self.direction {
            Some(Direction::Read) => "read-",
            Some(Direction::Write) => "write-",
            None => "",
        };
        let statistic = match self.statistic {
            LatencyStatistic::Mean => "mean".to_owned(),
            LatencyStatistic::Percentile(percent) => format!("p{percent}"),
        };
        f.pad(&format!("{direction}{statistic}={}ms", self.limit_ms))
    }
}

impl From<LatencyTarget> for String {
    fn from(target: LatencyTarget) -> Self {
        target.to_string()
    }
}

impl TryFrom<String> for LatencyTarget {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl Default for LatencyTarget {
    fn default() -> Self {
        Self {
            direction: None,
            statistic: LatencyStatistic::Mean,
            limit_ms: 1.0,
        }
    }
}

/// What a workload's open-loop points say of a target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LatencyStatus {
    /// It holds up to a rate, and breaks above that.
    Reached,
    /// It held at every rate that was run.
    AlwaysMet,
    /// It broke at the lowest rate that was run.
    NeverMet,
    /// Too few requests were run to know the statistic.
    TooFewRequests,
    /// No open-loop point recorded the latency that it limits.
    #[default]
    NotMeasured,
}

impl fmt::Display for LatencyStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One workload's answer to one target: a row of `latency-walls.csv`. Rates count reads and writes
/// together, as fio does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LatencyWall {
    /// The drive's name.
    pub drive: String,
    /// The workload.
    #[serde(flatten)]
    pub workload: Workload,
    /// The target.
    pub target: LatencyTarget,
    /// What the points say of it.
    pub status: LatencyStatus,
    /// The highest rate at which it holds, as at all rates below: if it was reached or always met.
    pub iops: Option<f64>,
    /// The low end of that rate's interval.
    pub iops_low: Option<f64>,
    /// The high end of that rate's interval, if anything bounds it.
    pub iops_high: Option<f64>,
    /// `iops` as a bandwidth.
    pub bytes_per_s: Option<f64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_reads_the_same_however_it_is_typed() {
        for (typed, name) in [
            ("read-p99=5ms", "read-p99=5ms"),
            ("Write_P99.9 = 250 µs", "write-p99.9=0.25ms"),
            ("both-mean=0.0015s", "mean=1.5ms"),
            ("p50=80usec", "p50=0.08ms"),
        ] {
            let target: LatencyTarget = typed.parse().unwrap();
            assert_eq!(target.to_string(), name);
            assert_eq!(name.parse::<LatencyTarget>().unwrap(), target);
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (typed, cause) in [
            ("5ms", "such as read-p99=5ms"),
            ("read-p99=5", "with its unit"),
            ("read-p99=0ms", "with its unit"),
            ("trim-p99=5ms", "`trim-p99`"),
            ("p999=5ms", "p99.9"),
        ] {
            let error = typed.parse::<LatencyTarget>().unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
