//! Charts of one drive's curves.

use itertools::Itertools;
use ssdwall_dataset::{Point, Status, Workload, size_name};
use ssdwall_report::{Axis, Cell, Chart, Series, bandwidth};

use crate::average::mean;
use crate::wall::Level;
use crate::{Curve, Drive};

/// The curves of one pattern and block size, which share a chart.
pub(super) struct View<'a> {
    title: String,
    traces: Vec<Trace<'a>>,
}

/// A curve with the points behind it.
struct Trace<'a> {
    curve: &'a Curve,
    colour: usize,
    /// The points in use, with their mean `%util`.
    points: Vec<(&'a Point, Option<f64>)>,
}

impl<'a> View<'a> {
    /// The views of the first `limit` curves of `drive`.
    pub(super) fn all(drive: &'a Drive, limit: usize) -> Vec<Self> {
        let utils = drive.utils();
        let with_util = |point: &'a Point| (point, utils.get(&point.point).copied());
        let mut points = drive
            .used_points()
            .map(|(point, _)| (point.workload, with_util(point)))
            .into_group_map();
        let mixes = drive
            .curves
            .iter()
            .map(|c| c.workload.read_percent)
            .unique()
            .collect_vec();
        let curves = drive
            .curves
            .iter()
            .filter(|curve| !curve.levels.is_empty())
            .take(limit);
        let traces = curves.map(|curve| Trace {
            curve,
            colour: mixes
                .iter()
                .position(|&mix| mix == curve.workload.read_percent)
                .unwrap_or(0),
            points: points.remove(&curve.workload).unwrap_or_default(),
        });
        let views =
            traces.into_group_map_by(|t| (t.curve.workload.pattern, t.curve.workload.block_bytes));
        let view = |((pattern, block_bytes), traces)| Self {
            title: match block_bytes {
                0 => format!("{pattern}"),
                _ => format!("{pattern} {}", size_name(block_bytes)),
            },
            traces,
        };
        views
            .into_iter()
            .sorted_by_key(|(key, _)| *key)
            .map(view)
            .collect()
    }

    pub(super) fn bandwidth(&self) -> Chart {
        let curves = self.traces.iter().map(|trace| trace.curve);
        let mut chart = load_chart(format!("Bandwidth, {}", self.title), curves);
        for trace in &self.traces {
            let util = trace
                .along(|_, util| util)
                .map(|(level, util)| (f64::from(level.load), util));
            let util = util.collect_vec();
            if !util.is_empty() {
                let axis = Axis::linear("%util")
                    .range(0.0..104.0)
                    .ticks([0.0, 25.0, 50.0, 75.0, 100.0]);
                chart = chart
                    .right_axis(axis)
                    .with(Series::line(util).colour(trace.colour).dashed().on_right());
            }
            let closed = trace
                .points
                .iter()
                .filter(|(point, _)| !point.is_open_loop());
            let runs = closed.map(|(point, _)| (f64::from(point.load), point.bytes_per_s));
            chart = chart.with(Series::dots(runs).colour(trace.colour));
            chart = chart.with_all(curve_series(
                trace.curve,
                &mix_name(trace.curve.workload),
                trace.colour,
            ));
        }
        chart
    }

    /// `None` if no latency was measured.
    pub(super) fn latency(&self) -> Option<Chart> {
        let timed = |trace: &&Trace| {
            trace
                .points
                .iter()
                .any(|(p, _)| p.latency_mean_ms.is_some())
        };
        let series = self.traces.iter().filter(timed).flat_map(|trace| {
            let line = |read: fn(&Point) -> Option<f64>| {
                Series::line(
                    trace
                        .along(|point, _| read(point))
                        .map(|(level, ms)| (level.bytes_per_s, ms)),
                )
            };
            let open = trace
                .points
                .iter()
                .filter(|(point, _)| point.is_open_loop());
            [
                line(|point| point.latency_p99_ms).dashed(),
                line(|point| point.latency_mean_ms)
                    .dotted()
                    .label(mix_name(trace.curve.workload)),
                Series::dots(open.filter_map(|(p, _)| Some((p.bytes_per_s, p.latency_mean_ms?)))),
            ]
            .map(|series| series.colour(trace.colour))
        });
        let series = series.collect_vec();
        let title = format!("Latency, {}", self.title);
        (!series.is_empty()).then(|| {
            Chart::new(title, bandwidth_axis(), Axis::log10("Latency (ms)")).with_all(series)
        })
    }
}

impl Trace<'_> {
    /// Each level with the mean of `value` over the points that it was made of.
    fn along(
        &self,
        value: impl Fn(&Point, Option<f64>) -> Option<f64>,
    ) -> impl Iterator<Item = (&Level, f64)> {
        let closed = self
            .points
            .iter()
            .filter(|(point, _)| !point.is_open_loop());
        let values = closed.filter_map(|&(p, util)| Some(((p.load, p.jobs), value(p, util)?)));
        let mut values = values.into_group_map();
        (self.curve.levels.iter()).filter_map(move |level| {
            Some((level, mean(&values.remove(&(level.load, level.jobs))?)))
        })
    }
}

fn bandwidth_axis() -> Axis {
    Axis::from_zero("Bandwidth (bytes/s)")
}

/// An empty chart of bandwidth against load. The room above `curves` keeps a `%util` of 100 from
/// passing for a wall.
pub(super) fn load_chart<'a>(title: String, curves: impl Iterator<Item = &'a Curve>) -> Chart {
    let highest = curves
        .flat_map(|curve| &curve.levels)
        .map(|l| l.bytes_per_s)
        .fold(1.0, f64::max);
    Chart::new(
        title,
        Axis::log2("Load (requests outstanding)"),
        bandwidth_axis().range(0.0..1.3 * highest),
    )
}

/// A curve's line, with its wall and critical load marked.
pub(super) fn curve_series(curve: &Curve, name: &str, colour: usize) -> Vec<Series> {
    let at = |level: &Level| (f64::from(level.load), level.bytes_per_s);
    let line = Series::line(curve.levels.iter().map(at)).dotted();
    let mut series = vec![line.label(format!("{name}: {}", verdict(curve)))];
    if let (Some(wall), Some(critical)) = (curve.estimate.wall(), curve.estimate.critical_load()) {
        let ends = [
            critical.value,
            curve.levels.last().map_or(critical.value, |l| l.load),
        ]
        .map(f64::from);
        series.insert(
            0,
            Series::band(ends.map(|load| (load, wall.low, wall.high))),
        );
        let knee = curve
            .levels
            .iter()
            .find(|level| level.load == critical.value);
        series.push(Series::rings([knee.map_or((ends[0], wall.value), at)]));
    }
    series
        .into_iter()
        .map(|series| series.colour(colour))
        .collect()
}

/// The wall, or why there is none.
pub(super) fn verdict(curve: &Curve) -> String {
    match curve.estimate.status {
        Status::Reached => bandwidth(curve.estimate.top.value),
        other => other.to_string().replace('_', " "),
    }
}

fn mix_name(workload: Workload) -> String {
    match workload.read_percent {
        0 | 100 => workload.io_type().to_string(),
        percent => format!("{percent}% read"),
    }
}

/// The walls by size and mix, if there are several sizes.
pub(super) fn wall_map(drive: &Drive) -> Option<Chart> {
    let highest = drive
        .curves
        .iter()
        .filter_map(|c| c.estimate.wall())
        .map(|w| w.value)
        .reduce(f64::max)?;
    let cells = drive.curves.iter().map(|curve| {
        let shade = curve
            .estimate
            .wall()
            .map_or(f64::NAN, |wall| wall.value / highest);
        (curve.workload, shade, verdict(curve))
    });
    heat_map("Walls by size and mix", cells.collect())
}

/// Shades and texts laid out by block size and kind of workload. One size alone makes no map.
pub(super) fn heat_map(title: &str, cells: Vec<(Workload, f64, String)>) -> Option<Chart> {
    let sizes = cells
        .iter()
        .map(|(w, ..)| w.block_bytes)
        .unique()
        .sorted()
        .collect_vec();
    let kinds = cells
        .iter()
        .map(|(w, ..)| w.kind())
        .unique()
        .rev()
        .collect_vec();
    let cells = cells.into_iter().filter_map(|(workload, shade, text)| {
        let column = sizes
            .iter()
            .position(|&size| size == workload.block_bytes)?;
        let row = kinds.iter().position(|kind| *kind == workload.kind())?;
        Some(Cell {
            column,
            row,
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
