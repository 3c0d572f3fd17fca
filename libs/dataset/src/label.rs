//! What the labeler writes.

use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use ssdwall_kernel::Statistics;

use crate::Workload;

/// What a curve shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has a wall.
    Reached,
    /// It still rises at its highest load.
    #[default]
    NotReached,
    /// The CPU ran out first.
    HostLimited,
    /// Noise or drift hides the answer.
    Unstable,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a figure stands to the wall that lasts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bound {
    /// The drive gave this much, and was not full.
    #[serde(rename = "lower_bound")]
    Lower,
    /// It is that wall.
    #[default]
    #[serde(rename = "wall")]
    Exact,
    /// The drive was full, but was measured in a way that flatters flash.
    #[serde(rename = "upper_bound")]
    Upper,
}

impl Bound {
    /// That of a figure at which a drive was full or not, in a measurement that flatters flash or not.
    pub fn of(was_full: bool, is_flattered: bool) -> Self {
        match (was_full, is_flattered) {
            (false, _) => Self::Lower,
            (true, false) => Self::Exact,
            (true, true) => Self::Upper,
        }
    }

    /// Whether the drive was full at the figure.
    pub fn is_wall(self) -> bool {
        self != Self::Lower
    }

    /// What the figure is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower bound",
            Self::Exact => "wall",
            Self::Upper => "upper bound",
        }
    }

    /// `figure` for people, as in `at most 151 MB/s`.
    pub fn qualify(self, figure: impl fmt::Display) -> String {
        match self {
            Self::Lower => format!("at least {figure}"),
            Self::Exact => figure.to_string(),
            Self::Upper => format!("at most {figure}"),
        }
    }
}

/// How a wall is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The highest bandwidth that the curve sustains, allowing for noise.
    #[default]
    Sustained,
    /// The rule of Kim, Park and Park: where the slope stays under a threshold.
    Slope,
}

/// How a point's requests arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrivals {
    /// At a set rate, whether or not the drive kept up.
    OpenLoop,
    /// Each when another had completed, so that the queue depth was fixed.
    ClosedLoop,
}

/// One curve's answer: a row of `walls.csv`. Only a `reached` curve has a wall and a critical load.
/// Bandwidths are in fio's bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    /// The drive's name.
    pub drive: String,
    /// The curve's workload.
    #[serde(flatten)]
    pub workload: Workload,
    /// What the curve shows.
    pub status: Status,
    /// The lowest load that reaches 95% of the wall.
    pub critical_load: Option<u32>,
    /// The highest bandwidth that the curve sustains.
    pub wall_bytes_per_s: Option<f64>,
    /// The low end of the critical load's interval.
    pub critical_load_low: Option<u32>,
    /// The high end of the critical load's interval.
    pub critical_load_high: Option<u32>,
    /// The low end of the wall's interval.
    pub wall_low_bytes_per_s: Option<f64>,
    /// The high end of the wall's interval.
    pub wall_high_bytes_per_s: Option<f64>,
    /// How it was found.
    pub method: Option<Method>,
    /// What the curve surely sustained. Where it has no wall, that is the wall's lower bound.
    pub at_least_bytes_per_s: Option<f64>,
    /// The mean size of the requests that the kernel counted at the curve's top.
    pub kernel_request_bytes: Option<f64>,
    /// The bytes that the kernel counted there for each of fio's: 2 for writes to a mirror.
    pub kernel_bytes_per_byte: Option<f64>,
    /// The share of the kernel's requests there that were reads.
    pub kernel_read_ratio: Option<f64>,
    /// The wall in requests per second.
    pub wall_iops: Option<f64>,
    /// The mean latency at queue depth 1.
    pub unloaded_mean_ms: Option<f64>,
    /// The 99th percentile there.
    pub unloaded_p99_ms: Option<f64>,
    /// The mean latency at 50% of the wall.
    pub at_50_mean_ms: Option<f64>,
    /// The 99th percentile there.
    pub at_50_p99_ms: Option<f64>,
    /// The mean latency at 90% of the wall.
    pub at_90_mean_ms: Option<f64>,
    /// The 99th percentile there.
    pub at_90_p99_ms: Option<f64>,
    /// The kind of points that the latencies at 50% and 90% come from.
    pub arrivals: Option<Arrivals>,
    /// What the workload gave before the drive's speed fell, if that was more.
    pub burst_bytes_per_s: Option<f64>,
    /// How much the drive moved before its speed fell, if a hold saw the fall.
    pub burst_bytes: Option<f64>,
    /// How long the drive was held at its wall before the curve. Only the harness's sweeps tell.
    pub held_seconds: Option<f64>,
    /// Whether the wall that lasts may be lower than this one, for how it was measured.
    #[serde(default)]
    pub upper_bound: bool,
}

impl Wall {
    /// The wall or else its lower bound, if it has either.
    pub fn bytes_per_s(&self) -> Option<f64> {
        self.wall_bytes_per_s.or(self.at_least_bytes_per_s)
    }

    /// What kind of figure that is.
    pub fn bound(&self) -> Bound {
        Bound::of(self.wall_bytes_per_s.is_some(), self.upper_bound)
    }
}

/// A sample with its label: a row of `labeled.csv`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labeled {
    /// The drive's name.
    pub drive: String,
    /// Its point, unique within the drive.
    pub point: String,
    /// The point's workload. Never a feature: a live system does not know it.
    #[serde(flatten)]
    pub workload: Workload,
    /// The point's load. Never a feature either.
    pub load: Option<u32>,
    /// When the sample ended, from the start of the point's I/O.
    pub time_s: f64,
    /// What the kernel showed.
    #[serde(flatten)]
    pub statistics: Statistics,
    /// The label, if it can be known.
    pub saturated: Option<bool>,
    /// The offered rate, if the point ran in open loop.
    pub offered_bytes_per_s: Option<f64>,
}

impl Labeled {
    /// Reads a table of them, and refuses values that no drive can show.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        // Far above any statistic of a real drive, and far below what would overflow when squared.
        const HUGE: f64 = 1e15;
        let rows: Vec<Self> = ssdwall_table::read(path)?;
        for row in &rows {
            let seen = &row.statistics;
            for (name, value, most) in [
                ("read_percent", row.workload.read_percent.into(), 100.0),
                ("read_ratio", seen.read_ratio, 1.0),
                ("iops", seen.iops, HUGE),
                ("bytes_per_s", seen.bytes_per_s, HUGE),
                ("request_bytes", seen.request_bytes, HUGE),
                ("queue_size", seen.queue_size, HUGE),
                ("await_ms", seen.await_ms, HUGE),
                ("merges_per_s", seen.merges_per_s, HUGE),
                ("util_percent", seen.util_percent, HUGE),
            ] {
                ensure!(
                    (0.0..=most).contains(&value),
                    "{}: point {:.60} at {} s: {name} cannot be {value:?}",
                    path.display(),
                    row.point,
                    row.time_s
                );
            }
        }
        Ok(rows)
    }
}
