//! A dataset with its walls and labels.

use std::collections::HashMap;

use itertools::{Either, Itertools};
use rayon::prelude::*;
use ssdwall_dataset::{
    Dataset, KernelMeans, Labeled, LatencyTarget, LatencyWall, Manifest, Point, Wall, Workload,
};

use crate::average::median;
use crate::curve::LoadCurve;
use crate::hold::{Endurance, Hold};
use crate::latency_curve::{self, LatencyCurve};
use crate::wall::Method;
use crate::wander;

/// Imported runs that were shorter than this may have seen nothing but a buffer or a cache.
const BRIEF_RUN_SECONDS: f64 = 5.0;

/// One drive's measurements, walls and labels.
#[derive(Clone, Debug, Default)]
pub struct TestedDrive {
    /// Its name, unique among the drives that were read together.
    pub name: String,
    /// What was measured.
    pub dataset: Dataset,
    /// How the walls were found. Those of ssdwall 0.1 do not tell.
    pub method: Option<Method>,
    /// One curve for each workload: by pattern, from reads to writes, and by block size.
    pub curves: Vec<LoadCurve>,
    /// How the table that it came from was read, in a line or two, if it is the first drive there.
    pub how_read: Option<String>,
    /// The targets that its latency walls answer: those of its sweep's plan, unless they are replaced.
    pub latency_targets: Vec<LatencyTarget>,
    /// What the drive did when it was held at its wall.
    pub holds: Vec<Hold>,
    /// What the kernel counted during each point that has samples, by the point's number.
    pub(crate) kernel: HashMap<u32, KernelMeans>,
    /// What an earlier labelling stored, which stands as it is.
    stored_walls: HashMap<Workload, Wall>,
    pub(crate) stored_latency_walls: Vec<LatencyWall>,
    pub(crate) stored_samples: Option<Vec<Labeled>>,
}

impl TestedDrive {
    /// Finds the walls in `dataset`.
    pub fn new(dataset: Dataset, method: Method) -> Self {
        let mut curves: Vec<_> = (by_workload(&dataset).into_par_iter())
            .map(|(workload, points)| LoadCurve::new(workload, &points, method))
            .collect();
        wander::allow_for(&mut curves);
        Self::with_curves(dataset, Some(method), curves)
    }

    /// The curves in `dataset`, with the `walls` that were found in it before. It finds none itself.
    pub fn with_walls(dataset: Dataset, walls: Vec<Wall>) -> Self {
        let mut points = by_workload(&dataset);
        let curve = |wall: &Wall| {
            LoadCurve::with_wall(wall, &points.remove(&wall.workload).unwrap_or_default())
        };
        let curves = walls.iter().map(curve).collect();
        let method = walls.first().and_then(|wall| wall.method);
        Self {
            stored_walls: walls.into_iter().map(|w| (w.workload, w)).collect(),
            ..Self::with_curves(dataset, method, curves)
        }
    }

    fn with_curves(dataset: Dataset, method: Option<Method>, mut curves: Vec<LoadCurve>) -> Self {
        curves.sort_by_key(|curve| curve.workload.listed());
        for curve in curves.iter_mut().filter(|c| c.estimate.wall().is_some()) {
            curve.is_upper_bound |= may_not_last(curve, &dataset.manifest);
        }
        Self {
            name: dataset.manifest.drive.name.clone(),
            latency_targets: dataset.manifest.latency_targets(),
            holds: Hold::all(&dataset),
            kernel: dataset.kernel_means(),
            dataset,
            method,
            curves,
            ..Self::default()
        }
    }

    /// The curve of `workload`, if it was run.
    pub fn curve(&self, workload: Workload) -> Option<&LoadCurve> {
        let listed = |curve: &LoadCurve| curve.workload.listed();
        let found = self.curves.binary_search_by_key(&workload.listed(), listed);
        found.ok().map(|index| &self.curves[index])
    }

    /// Why some of its walls are only upper bounds, if they are.
    pub(crate) fn upper_bound_note(&self) -> Option<String> {
        let cause = match self.dataset.manifest.is_swept() {
            true => "writes to a scratch file, or to a drive that is not in its steady state, are faster than those \
                that last. `ssd-harness --destroy` on the whole drive, with its default `--precondition steady`, \
                finds the wall that lasts".to_owned(),
            false => format!("runs of under {BRIEF_RUN_SECONDS} s may have seen only a buffer or a cache"),
        };
        (self.curves.iter().any(|curve| curve.is_upper_bound))
            .then(|| format!("Some walls are known only \"at most\": {cause}."))
    }

    /// The points that say something of the drive, each with its curve.
    pub(crate) fn points(&self) -> impl Iterator<Item = (&Point, &LoadCurve)> {
        (self.curves.iter()).flat_map(|curve| curve.points.iter().map(move |point| (point, curve)))
    }

    /// Its rows of `walls.csv`. Those that ssdwall 0.1 stored gain the columns that it lacked.
    pub fn walls(&self) -> impl Iterator<Item = Wall> {
        self.curves.iter().map(|curve| {
            let stored = self.stored_walls.get(&curve.workload);
            let whole = stored.filter(|wall| wall.method.is_some()).cloned();
            Wall {
                drive: self.name.clone(),
                ..whole.unwrap_or_else(|| self.wall(curve))
            }
        })
    }

    fn wall(&self, curve: &LoadCurve) -> Wall {
        let (wall, load) = (curve.estimate.wall(), curve.estimate.critical_load());
        let sampled = |point: &Point| Some((point.bytes_per_s, self.kernel.get(&point.point)?));
        let runs = curve.closed_loop().filter_map(sampled);
        // The median of three is not moved by one run that stalled.
        let fastest = runs.k_largest_by(3, |a, b| a.0.total_cmp(&b.0));
        let at_top = |value: fn((f64, &KernelMeans)) -> f64| {
            Some(median(fastest.clone().map(value))).filter(|median| median.is_finite())
        };
        let unloaded = latency_curve::unloaded(curve);
        let latencies = LatencyCurve::reaching(curve, 0.9);
        let latency = |share, which| latencies.at(share, which).filter(|_| wall.is_some());
        let size = curve.workload.block_bytes as f64;
        let endurance = Endurance::of(
            curve.workload,
            curve.estimate.top.high,
            &self.holds,
            &self.dataset,
        );
        Wall {
            drive: String::new(),
            workload: curve.workload,
            status: curve.estimate.status,
            critical_load: load.map(|load| load.value),
            wall_bytes_per_s: wall.map(|wall| wall.value),
            critical_load_low: load.map(|load| load.low),
            critical_load_high: load.map(|load| load.high),
            wall_low_bytes_per_s: wall.map(|wall| wall.low),
            wall_high_bytes_per_s: wall.map(|wall| wall.high),
            method: self.method,
            at_least_bytes_per_s: Some(curve.estimate.top.low).filter(|&rate| rate > 0.0),
            kernel_request_bytes: at_top(|(_, kernel)| kernel.request_bytes),
            kernel_bytes_per_byte: at_top(|(fio, kernel)| kernel.bytes_per_s / fio),
            kernel_read_ratio: at_top(|(_, kernel)| kernel.read_ratio),
            wall_iops: wall.filter(|_| size > 0.0).map(|wall| wall.value / size),
            unloaded_mean_ms: unloaded.and_then(|rate| rate.mean),
            unloaded_p99_ms: unloaded.and_then(|rate| rate.p99),
            at_50_mean_ms: latency(0.5, |rate| rate.mean),
            at_50_p99_ms: latency(0.5, |rate| rate.p99),
            at_90_mean_ms: latency(0.9, |rate| rate.mean),
            at_90_p99_ms: latency(0.9, |rate| rate.p99),
            arrivals: wall.filter(|_| size > 0.0).map(|_| latencies.arrivals),
            burst_bytes_per_s: endurance.burst_bytes_per_s,
            burst_bytes: endurance.burst_bytes,
            held_seconds: endurance.held_seconds,
            upper_bound: curve.is_upper_bound,
        }
    }

    /// Its rows of `labeled.csv`: the samples of every point that says something of the drive.
    pub fn labeled(&self) -> impl Iterator<Item = Labeled> {
        if let Some(stored) = &self.stored_samples {
            let renamed = |sample: &mut Labeled| sample.drive.clone_from(&self.name);
            return Either::Left(stored.iter().cloned().update(renamed));
        }
        let labels = self.points().map(|(p, c)| (p.point, (p, c.label(p))));
        let labels: HashMap<_, _> = labels.collect();
        Either::Right(self.dataset.samples.iter().filter_map(move |sample| {
            let &(point, saturated) = labels.get(&sample.point)?;
            Some(Labeled {
                drive: self.name.clone(),
                point: point.point.to_string(),
                workload: point.workload,
                load: (!point.is_open_loop()).then_some(point.load),
                time_s: sample.time_s,
                statistics: sample.interval.statistics(),
                saturated,
                offered_bytes_per_s: point.offered_bytes_per_s,
            })
        }))
    }
}

/// Whether `curve` was measured in a way that flatters flash.
fn may_not_last(curve: &LoadCurve, manifest: &Manifest) -> bool {
    if manifest.is_swept() {
        return manifest.flatters(curve.workload);
    }
    // A table of curves gives no times.
    let at_wall = curve
        .closed_loop()
        .filter(|p| p.load >= curve.estimate.knee.value);
    let seconds = median(at_wall.map(|point| point.seconds));
    seconds > 0.0 && seconds < BRIEF_RUN_SECONDS
}

fn by_workload(dataset: &Dataset) -> HashMap<Workload, Vec<&Point>> {
    let points = dataset.points.iter().filter(|point| point.role.is_none());
    points.into_group_map_by(|point| point.workload)
}
