//! fio runs, and the kernel's counters during them.

use std::fmt;

use serde::{Deserialize, Serialize};
use ssdwall_kernel::Interval;

use crate::{Direction, Histogram, Workload};

/// One fio run: a row of `points.csv`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Its number, unique in the dataset.
    pub point: u32,
    /// What it ran.
    #[serde(flatten)]
    pub workload: Workload,
    /// Requests outstanding: depth x jobs. In open loop, the most that could be.
    pub load: u32,
    /// The number of fio jobs that shared the load.
    pub jobs: u32,
    /// The offered rate of an open-loop point. Such a point is no part of a curve.
    pub offered_bytes_per_s: Option<f64>,
    /// A curve is measured again, in a new pass, after the drive drifted. Only its last counts.
    #[serde(default)]
    pub pass: u32,
    /// Bandwidth after the ramp, reads and writes together.
    pub bytes_per_s: f64,
    /// The standard error of that bandwidth, where it was sampled.
    pub error_bytes_per_s: Option<f64>,
    /// fio's own figure, which includes the ramp. Only the harness's points have both.
    pub fio_bytes_per_s: Option<f64>,
    /// What the kernel counted beyond fio's requests: a trickle, unless the point is excluded.
    pub other_bytes_per_s: Option<f64>,
    /// Requests completed per second.
    pub iops: f64,
    /// How long fio ran.
    pub seconds: f64,
    /// Mean latency.
    pub latency_mean_ms: Option<f64>,
    /// Median latency.
    pub latency_p50_ms: Option<f64>,
    /// 99th percentile of latency.
    pub latency_p99_ms: Option<f64>,
    /// 99.9th percentile of latency.
    pub latency_p999_ms: Option<f64>,
    /// The mean latency of its reads alone.
    pub read_mean_ms: Option<f64>,
    /// The mean latency of its writes alone.
    pub write_mean_ms: Option<f64>,
    /// The latencies of its reads.
    pub read_histogram: Option<Histogram>,
    /// The latencies of its writes.
    pub write_histogram: Option<Histogram>,
    /// The CPU use of one job, in percent of a core.
    pub cpu_percent: Option<f64>,
    /// Bytes written.
    #[serde(default)]
    pub written_bytes: u64,
    /// The drive's temperature afterwards.
    pub temperature_c: Option<f64>,
    /// What it was run for, if neither for a curve nor as an open loop.
    pub role: Option<Role>,
    /// Why the run ended.
    pub stop: Option<Stop>,
    /// What the checks found.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// The file that holds fio's own output.
    #[serde(default)]
    pub source: String,
}

/// The share by which an open loop may miss its rate, beyond chance.
pub const RATE_SLACK: f64 = 0.02;

/// That, and four standard deviations of a Poisson count of this many `requests`.
pub fn rate_tolerance(requests: f64) -> f64 {
    RATE_SLACK + 4.0 / requests.sqrt()
}

impl Point {
    /// The mean latency and the histogram of its reads, or of its writes.
    pub fn latency_of(&self, direction: Direction) -> (Option<f64>, Option<&Histogram>) {
        match direction {
            Direction::Read => (self.read_mean_ms, self.read_histogram.as_ref()),
            Direction::Write => (self.write_mean_ms, self.write_histogram.as_ref()),
        }
    }

    /// The standard error as a share of its bandwidth, or 0 if that was not measured.
    pub fn relative_error(&self) -> f64 {
        self.error_bytes_per_s.unwrap_or(0.0) / self.bytes_per_s
    }

    /// Whether the checks found `finding`.
    pub fn has(&self, finding: Finding) -> bool {
        self.findings.contains(&finding)
    }

    /// Whether a finding keeps it out of curves and training.
    pub fn is_excluded(&self) -> bool {
        self.findings.iter().any(|finding| finding.excludes())
    }

    /// Whether requests arrived at a fixed rate instead of a fixed load.
    pub fn is_open_loop(&self) -> bool {
        self.offered_bytes_per_s.is_some()
    }

    /// Whether it was run to find its workload's bandwidth at its load.
    pub fn is_on_curve(&self) -> bool {
        self.role.is_none() && !self.is_open_loop()
    }
}

/// The part that a run at the wall plays in finding the wall that lasts. Such runs get no labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It shows what the drive gave before it was held.
    Burst,
    /// It ran without a pause, to spend a cache or credits.
    Hold,
    /// It spent what the drive had won back since, just before the next point.
    Drain,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// Its bandwidth was known well enough.
    Tight,
    /// It ran for as long as the plan allows.
    Time,
    /// It had written as much as it may.
    WriteLimit,
}

/// Something that a check of a point found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// fio reported an error, or crashed.
    FioFailed,
    /// The run ended before its time.
    EndedEarly,
    /// The kernel counted fewer bytes than fio.
    BytesMissing,
    /// The kernel counted more bytes than fio.
    OtherIo,
    /// The kernel's queue was much shorter than the load. Only ssdwall 0.1 wrote this.
    LoadNotReached,
    /// An open-loop point did not get the rate that it was to offer, and the drive was not the cause.
    RateNotReached,
    /// An open-loop point got more than the rate that it was to offer.
    RateExceeded,
    /// The drive had a full queue, and did not keep up with an open-loop point.
    FellBehind,
    /// The device's counters restarted.
    CounterReset,
    /// The host held requests back: for lack of CPU, unless one of the next two says otherwise.
    HostLimited,
    /// It ran at its cgroup's limit on I/O.
    Throttled,
    /// Much of its load was not in the kernel's queue.
    QueueShort,
    /// A repeat of an earlier point gave another bandwidth.
    Drift,
}

impl Finding {
    /// Whether a point with this finding says nothing of the drive.
    fn excludes(self) -> bool {
        !matches!(
            self,
            Self::RateExceeded
                | Self::FellBehind
                | Self::HostLimited
                | Self::Throttled
                | Self::QueueShort
                | Self::Drift
        )
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FioFailed => "fio failed",
            Self::EndedEarly => "the run ended early",
            Self::BytesMissing => "some of fio's bytes never reached the device (a cache or holes)",
            Self::OtherIo => "something else was using the drive",
            Self::LoadNotReached => "the kernel saw a much shorter queue than the load",
            Self::RateNotReached => "fio did not keep to the offered rate",
            Self::CounterReset => "the device's counters restarted",
            Self::RateExceeded => "fio went faster than the offered rate",
            Self::FellBehind => "the drive did not keep up with the offered rate",
            Self::HostLimited => "the host held requests back",
            Self::Throttled => "a cgroup limited the I/O",
            Self::QueueShort => "much of the load was not in the kernel's queue",
            Self::Drift => "the drive's speed changed during the curve (a full cache, or heat)",
        })
    }
}

/// One interval of kernel counters within a point: a row of `samples.csv`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The [`Point::point`] that it belongs to.
    pub point: u32,
    /// When it ended, from the start of the point's I/O.
    pub time_s: f64,
    /// The counters' differences.
    #[serde(flatten)]
    pub interval: Interval,
}

/// What the kernel counted over all of a point's samples.
#[derive(Clone, Copy, Debug)]
pub struct KernelMeans {
    /// Bandwidth. On an array, that of its members.
    pub bytes_per_s: f64,
    /// The mean request size.
    pub request_bytes: f64,
    /// The share of requests that were reads.
    pub read_ratio: f64,
    /// The share of time with a request outstanding.
    pub util_percent: f64,
}

impl KernelMeans {
    pub(crate) fn of(intervals: &[&Interval]) -> Self {
        let sum =
            |count: fn(&Interval) -> u64| intervals.iter().map(|i| count(i) as f64).sum::<f64>();
        let seconds: f64 = intervals.iter().map(|interval| interval.seconds).sum();
        Self {
            bytes_per_s: sum(Interval::bytes) / seconds,
            request_bytes: sum(Interval::bytes) / sum(Interval::requests),
            read_ratio: sum(|interval| interval.reads) / sum(Interval::requests),
            util_percent: sum(|interval| interval.busy_ms) / seconds / 10.0,
        }
    }
}
