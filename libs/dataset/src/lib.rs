//! The files that pass between the programs. `docs/file-formats.md` describes them for users.
//!
//! Each table's row is a struct here; `ssdwall_table::{read, write}` move them to and from files.

mod histogram;
mod integrity;
mod label;
mod latency;
mod manifest;
mod point;
mod workload;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

pub use histogram::Histogram;
pub use label::{Arrivals, Bound, Labeled, Method, Status, Wall};
pub use latency::{Direction, LatencyStatistic, LatencyStatus, LatencyTarget, LatencyWall};
pub use manifest::{DriveIdentity, FORMAT_VERSION, Health, Manifest, Preconditioning, Round};
pub use point::{Finding, KernelMeans, Point, RATE_SLACK, Role, Sample, Stop, rate_tolerance};
pub use workload::{IoType, Pattern, Workload, size_name};

/// A drive is saturated from this share of its wall on.
pub const SATURATED_SHARE: f64 = 0.95;

/// The file that holds a [`Manifest`].
pub const MANIFEST_FILE: &str = "manifest.json";
/// The table of [`Point`]s.
pub const POINTS_FILE: &str = "points.csv";
/// The table of [`Sample`]s.
pub const SAMPLES_FILE: &str = "samples.csv";
/// The table of [`Wall`]s.
pub const WALLS_FILE: &str = "walls.csv";
/// The table of [`LatencyWall`]s.
pub const LATENCY_WALLS_FILE: &str = "latency-walls.csv";
/// The table of [`Labeled`] samples.
pub const LABELED_FILE: &str = "labeled.csv";
/// A classifier's or a forecaster's model.
pub const MODEL_FILE: &str = "model.json";

/// All that was measured on one drive.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// What was measured, and how.
    pub manifest: Manifest,
    /// Every fio run, excluded ones too, in the order run.
    pub points: Vec<Point>,
    /// The kernel's counters during those runs.
    pub samples: Vec<Sample>,
}

impl Dataset {
    /// Reads the dataset in `dir`.
    pub fn read(dir: &Path) -> Result<Self> {
        let mut dataset = Self {
            manifest: Manifest::read(dir)?,
            points: ssdwall_table::read(&dir.join(POINTS_FILE))?,
            samples: ssdwall_table::read(&dir.join(SAMPLES_FILE))?,
        };
        dataset.check().with_context(|| dir.display().to_string())?;
        Ok(dataset)
    }

    /// What the kernel counted during each point that has samples, by the point's number.
    pub fn kernel_means(&self) -> HashMap<u32, KernelMeans> {
        let intervals = self.samples.iter().map(|s| (s.point, &s.interval));
        let by_point = intervals.into_group_map().into_iter();
        by_point
            .map(|(point, all)| (point, KernelMeans::of(&all)))
            .collect()
    }

    /// Writes the whole dataset to `dir`. The manifest comes last, since it marks the folder.
    pub fn write(&self, dir: &Path) -> Result<()> {
        ssdwall_table::write::<Sample>(&dir.join(SAMPLES_FILE), &self.samples)?;
        ssdwall_table::write::<Point>(&dir.join(POINTS_FILE), &self.points)?;
        let last_point = self.points.iter().map(|point| point.point).max();
        let sampled = self.samples.iter().map(|sample| sample.point).max();
        let last_point = last_point.filter(|_| sampled < last_point);
        Manifest {
            last_point,
            ..self.manifest.clone()
        }
        .write(dir)
    }

    /// All that its points wrote to the drive.
    pub fn written_bytes(&self) -> u64 {
        let written = self.points.iter().map(|point| point.written_bytes);
        written.fold(0, u64::saturating_add)
    }

    /// Adds one finished point, here and to the copy in `dir`.
    pub fn append(&mut self, dir: &Path, point: Point, samples: Vec<Sample>) -> Result<()> {
        ssdwall_table::append(&dir.join(SAMPLES_FILE), &samples)?;
        ssdwall_table::append(&dir.join(POINTS_FILE), std::slice::from_ref(&point))?;
        self.points.push(point);
        self.samples.extend(samples);
        Ok(())
    }
}
