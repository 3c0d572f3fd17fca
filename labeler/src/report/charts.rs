//! Charts of one drive's curves.

use itertools::Itertools;
use ssdwall_dataset::{
    Arrivals, LatencyStatistic, LatencyTarget, Point, Status, Workload, size_name,
};
use ssdwall_report::{Axis, Cell, Chart, Series, bandwidth};

use crate::average::{highest, mean};
use crate::curve::LoadCurve;
use crate::drive::TestedDrive;
use crate::hold::Hold;
use crate::latency_curve::{Latencies, LatencyCurve, open_loop_runs};
use crate::wall::Level;

/// A page draws about this many curves at most, which makes it some 5 MB.
pub(super) const MAX_DRAWN_CURVES: usize = 500;

/// The curves of one pattern and block size, which share a chart, each with its colour.
pub(super) struct Panel<'a> {
    title: String,
    curves: Vec<(&'a LoadCurve, usize)>,
}

impl<'a> Panel<'a> {
    pub(super) fn all(drive: &'a TestedDrive) -> Vec<Self> {
        let mixes = drive.curves.iter().map(|curve| curve.workload.read_percent);
        let mixes = mixes.unique().collect_vec();
        let coloured = |curve: &'a LoadCurve| {
            let colour = mixes.iter().position(|&m| m == curve.workload.read_percent);
            let Workload {
                pattern,
                block_bytes,
                ..
            } = curve.workload;
            ((pattern, block_bytes), (curve, colour.unwrap_or(0)))
        };
        let panel = |((pattern, block_bytes), curves)| Self {
            title: match block_bytes {
                0 => format!("{pattern}"),
                _ => format!("{pattern} {}", size_name(block_bytes)),
            },
            curves,
        };
        let drawn = drive.curves.iter().filter(|curve| !curve.levels.is_empty());
        let panels = drawn.take(MAX_DRAWN_CURVES).map(coloured).into_group_map();
        panels
            .into_iter()
            .sorted_by_key(|(key, _)| *key)
            .map(panel)
            .collect()
    }

    pub(super) fn bandwidth(&self, drive: &TestedDrive) -> Chart {
        let curves = self.curves.iter().map(|&(curve, _)| curve);
        let mut chart = load_chart(format!("Bandwidth, {}", self.title), curves);
        for &(curve, colour) in &self.curves {
            let utils = utils(curve, drive);
            if !utils.is_empty() {
                let ticks = [0.0, 25.0, 50.0, 75.0, 100.0];
                chart = chart
                    .right_axis(Axis::linear("%util").range(0.0..104.0).ticks(ticks))
                    .with(Series::line(utils).colour(colour).dashed().on_right());
            }
            let runs = curve.closed_loop().map(|p| (p.load.into(), p.bytes_per_s));
            chart = chart
                .with(Series::dots(runs).colour(colour))
                .with_all(curve_series(curve, &mix_name(curve.workload), colour));
        }
        chart
    }

    /// `None` if no latency was measured.
    pub(super) fn latency(&self, drive: &TestedDrive) -> Option<Chart> {
        let mut series = Vec::new();
        for &(curve, colour) in &self.curves {
            let lines = latency_series(curve).into_iter().flatten();
            series.extend(lines.map(|series| series.colour(colour)));
        }
        let is_drawn = |target: &&LatencyTarget| {
            matches!(target.statistic, LatencyStatistic::Percentile(50.0 | 99.0))
        };
        let limits = drive.latency_targets.iter().filter(is_drawn).map(limit);
        (!series.is_empty()).then(|| {
            latency_chart(format!("Latency, {}", self.title))
                .with_all(series)
                .with_all(limits)
        })
    }

    /// What `target` limits, against rate, with a ring at each latency wall. `None` if that was not measured.
    pub(super) fn against(&self, target: LatencyTarget, drive: &TestedDrive) -> Option<Chart> {
        let mut series = Vec::new();
        for &(curve, colour) in &self.curves {
            let at_rate = |runs: &Vec<&Point>| {
                let latencies: Option<Vec<_>> =
                    runs.iter().map(|run| limited_ms(run, target)).collect();
                Some((
                    mean(&runs.iter().map(|run| run.iops).collect_vec()),
                    mean(&latencies?),
                ))
            };
            let line = open_loop_runs(curve)
                .iter()
                .filter_map(at_rate)
                .collect_vec();
            if let Some(wall) = drive
                .latency_wall(curve.workload, target)
                .filter(|_| !line.is_empty())
            {
                let at_limit = |iops: f64| (iops, target.limit_ms);
                let ends = wall
                    .iops_low
                    .zip(wall.iops_high)
                    .map(|(low, high)| [low, high].map(at_limit));
                let drawn = [
                    Series::line(line).dotted().label(mix_name(curve.workload)),
                    Series::line(ends.into_iter().flatten()),
                    Series::rings(wall.iops.map(at_limit)),
                ];
                series.extend(drawn.map(|series| series.colour(colour)));
            }
        }
        let chart = latency_chart(format!("{target}, {}", self.title)).with(limit(&target));
        (!series.is_empty()).then(|| chart.with_all(series))
    }
}

/// A hold's bandwidth over time, with the speed that lasted and any burst before it.
pub(super) fn hold(hold: &Hold) -> Chart {
    let level = |name: &str, rate: f64| {
        (Series::level(rate).dashed()).label(format!("{name}: {}", bandwidth(rate)))
    };
    let burst = hold.burst_bytes_per_s.map(|rate| level("burst", rate));
    let title = format!("Hold, {}", hold.point.workload);
    Chart::new(title, Axis::from_zero("Seconds"), bandwidth_axis())
        .with(Series::line(hold.speeds.iter().copied()))
        .with(level("lasting", hold.lasting_bytes_per_s).grey())
        .with_all(burst.map(|burst| burst.colour(1)))
}

fn latency_chart(title: String) -> Chart {
    Chart::new(title, Axis::from_zero("IOPS"), Axis::log10("Latency (ms)"))
}

fn limit(target: &LatencyTarget) -> Series {
    Series::level(target.limit_ms)
        .grey()
        .dashed()
        .label(target.to_string())
}

/// The statistic that `target` limits, of the slower of the directions that it applies to.
fn limited_ms(run: &Point, target: LatencyTarget) -> Option<f64> {
    let of = |direction| {
        let (mean_ms, histogram) = run.latency_of(direction);
        match target.statistic {
            LatencyStatistic::Mean => mean_ms,
            LatencyStatistic::Percentile(percent) => Some(histogram?.percentile_ms(percent)),
        }
    };
    target
        .directions(run.workload)
        .into_iter()
        .filter_map(of)
        .reduce(f64::max)
}

/// The 99th percentile with its interval, and the median. A table of curves has neither.
fn latency_series(curve: &LoadCurve) -> Option<[Series; 3]> {
    let LatencyCurve {
        arrivals, rates, ..
    } = LatencyCurve::best(curve);
    let iops = |rate: &Latencies| rate.bytes_per_s / curve.workload.block_bytes as f64;
    let line = |ms: fn(&Latencies) -> Option<f64>| {
        Series::line(
            rates
                .iter()
                .filter_map(|rate| Some((iops(rate), ms(rate)?))),
        )
    };
    let span = |rate| Latencies::p99_interval(rate).map(|ms| (iops(rate), ms.low, ms.high));
    let mut name = mix_name(curve.workload);
    if arrivals == Arrivals::ClosedLoop {
        name += " (closed loop)";
    }
    rates.iter().any(|rate| rate.p99.is_some()).then(|| {
        [
            Series::band(rates.iter().filter_map(span)),
            line(|rate| rate.p50).dashed(),
            line(|rate| rate.p99).dotted().label(name),
        ]
    })
}

/// The mean `%util` at each level of `curve`, over the points that it was made of.
fn utils(curve: &LoadCurve, drive: &TestedDrive) -> Vec<(f64, f64)> {
    let util = |p: &Point| Some(((p.load, p.jobs), drive.kernel.get(&p.point)?.util_percent));
    let utils = curve.closed_loop().filter_map(util).into_group_map();
    let pair = |l: &Level| Some((l.load.into(), mean(utils.get(&(l.load, l.jobs))?)));
    curve.levels.iter().filter_map(pair).collect()
}

fn bandwidth_axis() -> Axis {
    Axis::from_zero("Bandwidth (bytes/s)")
}

/// An empty chart of bandwidth against load. The room above `curves` keeps a `%util` of 100 from
/// passing for a wall.
pub(super) fn load_chart<'a>(title: String, curves: impl Iterator<Item = &'a LoadCurve>) -> Chart {
    let rates = curves.flat_map(|c| &c.levels).map(|l| l.bytes_per_s);
    let y = bandwidth_axis().range(0.0..1.3 * highest(rates).max(1.0));
    Chart::new(title, Axis::log2("Queue depth (all jobs)"), y)
}

/// A curve's line, with its wall and critical load marked.
pub(super) fn curve_series(curve: &LoadCurve, name: &str, colour: usize) -> Vec<Series> {
    let at = |level: &Level| (f64::from(level.load), level.bytes_per_s);
    let line = Series::line(curve.levels.iter().map(at)).dotted();
    let mut series = vec![line.label(format!("{name}: {}", verdict(curve)))];
    if let Some(wall) = curve.estimate.wall() {
        let full = || (curve.levels.iter()).filter(|l| l.load >= curve.estimate.knee.value);
        let ends = full().next().into_iter().chain(full().next_back());
        series.insert(
            0,
            Series::band(ends.map(|l| (l.load.into(), wall.low, wall.high))),
        );
        series.push(Series::rings(full().next().map(at)));
    }
    series.into_iter().map(|s| s.colour(colour)).collect()
}

/// The wall, or why there is none.
pub(super) fn verdict(curve: &LoadCurve) -> String {
    match curve.estimate.status {
        Status::Reached => curve.wall_in_words(),
        other => other.to_string().replace('_', " "),
    }
}

fn mix_name(workload: Workload) -> String {
    match workload.read_percent {
        0 | 100 => workload.io_type().to_string(),
        percent => format!("{percent}% read"),
    }
}

/// A map of `walls`, shaded by their bandwidth, with the text that comes with each.
pub(super) fn wall_map(title: &str, walls: Vec<(Workload, f64, String)>) -> Option<Chart> {
    let top = highest(walls.iter().map(|&(_, wall, _)| wall));
    let cells = walls.into_iter().update(|(_, wall, _)| *wall /= top);
    heat_map(title, cells.collect()).filter(|_| top > 0.0)
}

/// Shades and texts laid out by block size and kind of workload. One size alone makes no map.
pub(super) fn heat_map(title: &str, cells: Vec<(Workload, f64, String)>) -> Option<Chart> {
    let workloads = || cells.iter().map(|&(workload, ..)| workload);
    let sizes = workloads()
        .map(|w| w.block_bytes)
        .sorted()
        .dedup()
        .collect_vec();
    let kinds = workloads().map(|w| w.kind()).unique().rev().collect_vec();
    let cells = cells.into_iter().filter_map(|(workload, shade, text)| {
        Some(Cell {
            column: sizes.binary_search(&workload.block_bytes).ok()?,
            row: kinds.iter().position(|kind| *kind == workload.kind())?,
            shade,
            text,
        })
    });
    let x = Axis::categories("Block size", sizes.iter().copied().map(size_name));
    let chart = Chart::new(title, x, Axis::categories("", &kinds)).with(Series::cells(cells));
    (2..=16)
        .contains(&sizes.len())
        .then(|| chart.wide().height(100 + 34 * kinds.len() as u32))
}
