//! A dataset with its curves read.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use ssdwall_dataset::{Dataset, Labeled, Point, Wall, Workload};

use crate::wall::{Bounded, Method};
use crate::{Curve, wander};

/// One drive's measurements and walls.
#[derive(Clone, Debug)]
pub struct Drive {
    /// Its name, unique among the drives that were read together.
    pub name: String,
    /// What was measured.
    pub dataset: Dataset,
    /// How the walls were found.
    pub method: Method,
    /// How much its speed varied between repeats, as a share. The walls' intervals allow for it.
    pub wander: f64,
    /// One curve for each workload: by pattern, from reads to writes, and by block size.
    pub curves: Vec<Curve>,
}

/// The order in which people list workloads.
pub(crate) fn workload_order(workload: Workload) -> impl Ord {
    (
        workload.pattern,
        Reverse(workload.read_percent),
        workload.block_bytes,
    )
}

impl Drive {
    /// Finds the walls in `dataset`.
    pub fn new(dataset: Dataset, method: Method) -> Self {
        let by_workload = dataset.points.iter().into_group_map_by(|p| p.workload);
        let mut curves: Vec<_> = (by_workload.into_par_iter())
            .map(|(workload, points)| Curve::new(workload, &points, method))
            .collect();
        curves.sort_by_key(|curve| workload_order(curve.workload));
        let mut drive = Self {
            name: dataset.manifest.drive.name.clone(),
            dataset,
            method,
            wander: 0.0,
            curves,
        };
        // Repeats in a superseded pass may lie on both sides of a cliff, which is no wander.
        drive.wander = wander::of(drive.used_points().map(|(point, _)| point));
        if drive.wander > 0.0 {
            let measured = drive.curves.iter_mut().filter(|c| !c.levels.is_empty());
            measured.for_each(|curve| curve.estimate.allow_for(drive.wander));
        }
        drive
    }

    /// The curve of `workload`, if it was run.
    pub fn curve(&self, workload: Workload) -> Option<&Curve> {
        let order = |curve: &Curve| workload_order(curve.workload);
        let found = self
            .curves
            .binary_search_by_key(&workload_order(workload), order);
        found.ok().map(|index| &self.curves[index])
    }

    /// Each point with its workload's curve.
    pub fn points(&self) -> impl Iterator<Item = (&Point, &Curve)> {
        (self.dataset.points.iter()).filter_map(|point| Some((point, self.curve(point.workload)?)))
    }

    /// Those of them that say something of the drive.
    pub(crate) fn used_points(&self) -> impl Iterator<Item = (&Point, &Curve)> {
        self.points().filter(|(point, curve)| curve.uses(point))
    }

    /// The mean `%util` of each point that has samples, by the point's number.
    pub(crate) fn utils(&self) -> HashMap<u32, f64> {
        let samples = self.dataset.samples.iter();
        let utils = samples.map(|s| (s.point, (s.interval.statistics().util_percent, 1.0)));
        let sums = utils
            .into_grouping_map()
            .reduce(|a, _, b| (a.0 + b.0, a.1 + b.1));
        sums.into_iter()
            .map(|(point, (sum, count))| (point, sum / count))
            .collect()
    }

    /// Its rows of `walls.csv`.
    pub fn walls(&self) -> impl Iterator<Item = Wall> {
        self.curves.iter().map(|curve| {
            let (wall, load) = (curve.estimate.wall(), curve.estimate.critical_load());
            Wall {
                drive: self.name.clone(),
                workload: curve.workload,
                status: curve.estimate.status,
                critical_load: load.map(|load| load.value),
                wall_bytes_per_s: wall.map(|wall| wall.value),
                critical_load_low: load.map(|load| load.low),
                critical_load_high: load.map(|load| load.high),
                wall_low_bytes_per_s: wall.map(|wall| wall.low),
                wall_high_bytes_per_s: wall.map(|wall| wall.high),
            }
        })
    }

    /// Takes stored `walls` in place of those just found, so that it shows what stored labels rest on.
    pub fn adopt(&mut self, walls: &[Wall]) {
        let stored: HashMap<_, _> = walls.iter().map(|wall| (wall.workload, wall)).collect();
        for Curve {
            workload, estimate, ..
        } in &mut self.curves
        {
            let Some(wall) = stored.get(workload) else {
                continue;
            };
            let top = Bounded::of(
                wall.wall_bytes_per_s,
                wall.wall_low_bytes_per_s,
                wall.wall_high_bytes_per_s,
            );
            let knee = Bounded::of(
                wall.critical_load,
                wall.critical_load_low,
                wall.critical_load_high,
            );
            estimate.status = wall.status;
            estimate.top = top.unwrap_or(estimate.top);
            estimate.knee = knee.unwrap_or(estimate.knee);
        }
    }

    /// Its rows of `labeled.csv`: the samples of every point that is not excluded.
    pub fn labeled(&self) -> impl Iterator<Item = Labeled> {
        let labels: HashMap<_, _> = self
            .used_points()
            .map(|(p, curve)| (p.point, (p, curve.label(p))))
            .collect();
        self.dataset.samples.iter().filter_map(move |sample| {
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
        })
    }
}
