//! From node_exporter's counters to each disk's used share, and the alerts on it.
//!
//! This is the monitor's judgement of one sample, for a sample as long as the rules' window.

use ssdwall_dataset::SATURATED_SHARE;
use ssdwall_limits::{
    DiskSelector, FULL_SPEED, Formula, IMPOSSIBLE_SHARE, LEAST_BUSY, SLOW_WAIT, series,
};

use super::yaml::Rule;
use crate::model::profile::USUAL_MARGIN;

/// The used share of the wall for the mix now running, where that wall is known.
const USED: &str = "ssdwall:disk_used:ratio";
/// The most that it can be, where only a lower bound on the wall is known.
pub(super) const USED_AT_MOST: &str = "ssdwall:disk_used_at_most:ratio";
/// The share of its wall at which a disk is full, while that is less than all.
const SPEED: &str = "ssdwall:disk_speed:ratio";
/// 1 while a disk holds requests and completes none.
const STALLED: &str = "ssdwall:disk_stalled:bool";
const BUSY: &str = "ssdwall:disk_busy:ratio";
/// How well each pattern's limits explain a disk's load and await.
const PLAUSIBILITY: &str = "ssdwall:limits_plausibility:ratio";

/// The used share from which a disk needs planning for.
const NEARLY_FULL: f64 = 0.8;

/// Where the limits come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Sweep { patterns: usize },
    Histories,
}

/// All rules for `disks`, in the order in which they are evaluated, round their limits' `formulas`.
pub(super) fn rules(
    source: Source,
    disks: &DiskSelector,
    formulas: Vec<Formula>,
    window_seconds: u64,
) -> Vec<Rule> {
    let judge = Expressions { source, disks };
    let mut all = from_counters(disks, window_seconds);
    all.extend(disks.mix_formulas());
    if source == Source::Histories {
        all.extend(disks.traffic_formulas());
    }
    all.extend(formulas);
    if judge.has_patterns() {
        all.push(record(PLAUSIBILITY, judge.plausibility()));
    }
    all.extend([
        record(SPEED, judge.speed()),
        record(USED, judge.used()),
        record(USED_AT_MOST, judge.used_at_most()),
    ]);
    all.into_iter()
        .map(Rule::Record)
        .chain(judge.alerts())
        .collect()
}

fn record(record: &'static str, expr: String) -> Formula {
    Formula {
        record,
        limits: None,
        anchor: None,
        expr,
    }
}

fn from_counters(disks: &DiskSelector, window_seconds: u64) -> Vec<Formula> {
    let over_window = |name: &str| format!("{}[{window_seconds}s]", disks.of(name));
    let rate = |name: &str| format!("rate({})", over_window(&format!("node_disk_{name}_total")));
    let [reads, writes] = ["reads_completed", "writes_completed"].map(rate);
    let rates = [
        reads.clone(),
        writes.clone(),
        rate("read_bytes"),
        rate("written_bytes"),
        // Linux counts flushes from 5.5.
        format!("{} or 0 * {reads}", rate("flush_requests")),
    ];
    let stalled = format!(
        "(min_over_time({}) > 0) ^ 0 and {reads} + {writes} == 0 unless {} > 0",
        over_window("node_disk_io_now"),
        rate("discards_completed")
    );
    let others = [
        (
            series::QUEUE,
            ["read_time_seconds", "write_time_seconds"]
                .map(rate)
                .join(" + "),
        ),
        // Some devices count no busy time at all.
        (
            BUSY,
            format!("{} > 0.01 or 0 * {reads} + 1", rate("io_time_seconds")),
        ),
        (STALLED, stalled),
    ];
    let all = series::RATES.into_iter().zip(rates).chain(others);
    all.map(|(name, expr)| record(name, expr)).collect()
}

struct Expressions<'a> {
    source: Source,
    disks: &'a DiskSelector,
}

impl Expressions<'_> {
    fn has_patterns(&self) -> bool {
        matches!(self.source, Source::Sweep { patterns: 2.. })
    }

    /// The squared distance to the nearest anchor of each limits.
    fn nearest(&self) -> String {
        format!(
            "max without (anchor) ({}) ^ -0.5",
            self.disks.of(series::WEIGHT)
        )
    }

    /// Under steady load, either the bandwidth is at the wall or the await is the unloaded one.
    fn plausibility(&self) -> String {
        let [used, wait] = [series::USED, series::WAIT].map(|name| self.disks.of(name));
        let hurry = format!("1 / clamp_min({wait}, 1e-9)");
        let oddness = format!("abs(ln({used} > {hurry} or {hurry}))");
        format!(
            "(({oddness} + {USUAL_MARGIN}) * (1 + {})) ^ -4",
            self.nearest()
        )
    }

    /// A disk's value of a series that each of its limits has. The kernel does not show the pattern.
    fn of_disk(&self, name: &str) -> String {
        let (values, weights) = (self.disks.of(name), self.disks.of(PLAUSIBILITY));
        match self.has_patterns() {
            true => format!(
                "(sum without (limits) ({weights} * {values}) / sum without (limits) ({weights}))"
            ),
            false => format!("avg without (limits) ({values})"),
        }
    }

    /// The used share of the limit, where the limits reach to the mix.
    fn share(&self) -> String {
        let [used, is_known] = [series::USED, series::IS_KNOWN].map(|name| self.of_disk(name));
        let share = format!("{used} and {is_known} > 0.5");
        match self.source {
            Source::Sweep { .. } => format!("({share})"),
            // Away from its anchors a wall is a guess, which the history itself may have beaten.
            Source::Histories => format!(
                "({share} and (min without (limits) ({}) < 0.25 or {used} < 1.05 * {}))",
                self.nearest(),
                self.share_of_peaks()
            ),
        }
    }

    fn share_of_peaks(&self) -> String {
        let shares = self.disks.of(series::PEAK_USED);
        format!("clamp_max(min without (limits, anchor) ({shares}), 1)")
    }

    /// Its queue is past critical, its await beyond what its load explains, and it had no rest.
    fn speed(&self) -> String {
        let [used, wait, queue] =
            [series::USED, series::WAIT, series::CRITICAL].map(|name| self.of_disk(name));
        format!(
            "{} < {FULL_SPEED} * ({} >= {LEAST_BUSY}) and {queue} > 1 and {wait} > {SLOW_WAIT} / (1 - \
             clamp_max({used}, {FULL_SPEED}))",
            self.share(),
            self.disks.of(BUSY)
        )
    }

    fn used(&self) -> String {
        let [stalled, speed, requests] =
            [STALLED, SPEED, series::REQUESTS].map(|name| self.disks.of(name));
        format!(
            "{stalled} or {speed} ^ 0 or {requests} == 0 or (clamp_max({} < {IMPOSSIBLE_SHARE}, 1) and {} > 0.5)",
            self.share(),
            self.of_disk(series::IS_WALL)
        )
    }

    fn used_at_most(&self) -> String {
        let share = match self.source {
            Source::Sweep { .. } => format!("clamp_max({}, 1)", self.share()),
            Source::Histories => self.share_of_peaks(),
        };
        format!("{share} unless {}", self.disks.of(USED))
    }

    /// None rests on a lower bound: a disk that does more than ever before may have plenty left.
    fn alerts(&self) -> [Rule; 5] {
        let [used, speed, stalled] = [USED, SPEED, STALLED].map(|name| self.disks.of(name));
        let has_no_queue = format!("{} < 0.5", self.of_disk(series::CRITICAL));
        [
            Rule::Alert {
                name: "DiskSaturated",
                expr: format!(
                    "{used} >= {SATURATED_SHARE} unless ({speed} or {stalled} or {has_no_queue})"
                ),
                lasting: "5m",
                severity: "warning",
                summary: "{{ $labels.device }} on {{ $labels.instance }} is at its bandwidth wall",
            },
            Rule::Alert {
                name: "DiskSlowed",
                expr: speed,
                lasting: "10m",
                severity: "warning",
                summary: "{{ $labels.device }} on {{ $labels.instance }} is full at {{ $value | humanizePercentage }} \
                    of its measured wall",
            },
            Rule::Alert {
                name: "DiskStalled",
                expr: stalled,
                lasting: "0m",
                severity: "critical",
                summary: "{{ $labels.device }} on {{ $labels.instance }} holds requests and completes none",
            },
            Rule::Alert {
                name: "DiskHeadroomLow",
                expr: format!("{used} > {NEARLY_FULL}"),
                lasting: "30m",
                severity: "info",
                summary: "{{ $labels.device }} on {{ $labels.instance }} uses {{ $value | humanizePercentage }} of \
                    its wall",
            },
            Rule::Alert {
                name: "DiskRulesMatchNothing",
                expr: format!("absent({})", self.disks.of(series::REQUESTS)),
                lasting: "15m",
                severity: "info",
                summary: "ssdwall's rules match no disk: check --device and --instance, and that --window holds \
                    several scrapes",
            },
        ]
    }
}
