//! The points that a sweep asks for, and the source that measures them.

use std::ops::RangeInclusive;

use anyhow::Result;
use ssdwall_dataset::{Point, Workload};

/// One point to measure.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) workload: Workload,
    /// A multiple of `jobs`.
    pub(crate) load: u32,
    pub(crate) jobs: u32,
    pub(crate) pass: u32,
    pub(crate) mode: LoadMode,
}

/// How a point is run, and for how long.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LoadMode {
    /// A closed loop, until its bandwidth is known closely, or is plainly under `saturated_from`.
    Closed {
        min_seconds: f64,
        saturated_from: f64,
    },
    /// Poisson arrivals. Below the wall, the drive must keep up with them.
    Open {
        rate: ArrivalRate,
        is_below_wall: bool,
    },
}

/// Arrivals per second and job. fio limits each direction on its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ArrivalRate {
    pub(crate) reads: u64,
    pub(crate) writes: u64,
}

impl ArrivalRate {
    /// The rate that `jobs` need to offer `bytes_per_s` of `workload`.
    pub(crate) fn offering(bytes_per_s: f64, workload: Workload, jobs: u32) -> Self {
        let iops = bytes_per_s / workload.block_bytes as f64 / f64::from(jobs);
        // Zero would mean no limit at all.
        let share = |percent: u8| match percent {
            0 => 0,
            _ => (iops * f64::from(percent) / 100.0).round().max(1.0) as u64,
        };
        Self {
            reads: share(workload.read_percent),
            writes: share(100 - workload.read_percent),
        }
    }
}

impl Step {
    pub(crate) fn offered_bytes_per_s(&self) -> Option<f64> {
        let LoadMode::Open { rate, .. } = self.mode else {
            return None;
        };
        let iops = (rate.reads + rate.writes) * u64::from(self.jobs);
        Some((iops * self.workload.block_bytes) as f64)
    }

    /// Its point, before anything is measured.
    pub(crate) fn blank_point(&self) -> Point {
        Point {
            workload: self.workload,
            load: self.load,
            jobs: self.jobs,
            pass: self.pass,
            offered_bytes_per_s: self.offered_bytes_per_s(),
            ..Point::default()
        }
    }
}

/// Measures steps: fio on a drive, or in tests a formula.
pub(crate) trait PointSource {
    /// A usable point, or `None` if there is none to be had. A bandwidth outside `expected` gets
    /// the finding `drift`.
    fn measure(&mut self, step: &Step, expected: RangeInclusive<f64>) -> Result<Option<Point>>;

    /// The highest pass of `workload` that it has a point of.
    fn last_pass(&self, workload: Workload) -> u32;
}

/// What to expect of a step that repeats nothing.
pub(crate) const ANY_BANDWIDTH: RangeInclusive<f64> = 0.0..=f64::INFINITY;
