//! The points that a sweep asks for, and the source that measures them.

use std::ops::RangeInclusive;

use anyhow::Result;
use ssdwall_dataset::{Point, Role, Workload};

use crate::testbed::ArrivalRate;

/// One point to measure.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) workload: Workload,
    /// A multiple of `jobs`.
    pub(crate) load: u32,
    pub(crate) jobs: u32,
    pub(crate) pass: u32,
    pub(crate) mode: LoadMode,
    /// The most that its curve has given, or infinity before the first point of a search.
    pub(crate) top_bytes_per_s: f64,
}

/// How a point is run, and for how long.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LoadMode {
    /// A closed loop, until its bandwidth is known closely or is plainly under the curve's top.
    Closed { min_seconds: f64 },
    /// Poisson arrivals, sampled for `seconds`. A queue of `critical_load` shows a full drive.
    Open {
        rate: ArrivalRate,
        ramp_seconds: f64,
        seconds: f64,
        critical_load: u32,
    },
    /// A moment at the wall, before the drive has tired.
    Burst,
    /// The plan's `hold_seconds` at the wall.
    Hold,
}

impl Step {
    pub(crate) fn offered_bytes_per_s(&self) -> Option<f64> {
        let LoadMode::Open { rate, .. } = self.mode else {
            return None;
        };
        let iops = (rate.reads + rate.writes) * u64::from(self.jobs);
        Some((iops * self.workload.block_bytes) as f64)
    }

    /// Whether it offers less than the wall, so that the drive should keep up.
    pub(crate) fn is_offered_below_wall(&self) -> bool {
        self.offered_bytes_per_s()
            .is_some_and(|offered| offered < self.top_bytes_per_s)
    }

    /// Its point, before anything is measured.
    pub(crate) fn blank_point(&self) -> Point {
        Point {
            workload: self.workload,
            load: self.load,
            jobs: self.jobs,
            pass: self.pass,
            offered_bytes_per_s: self.offered_bytes_per_s(),
            role: match self.mode {
                LoadMode::Burst => Some(Role::Burst),
                LoadMode::Hold => Some(Role::Hold),
                LoadMode::Closed { .. } | LoadMode::Open { .. } => None,
            },
            ..Point::default()
        }
    }
}

/// Measures steps: fio on a drive, or in tests a formula.
pub(crate) trait PointSource {
    /// A usable point, or `None` if there is none to be had. A bandwidth outside `expected` gets
    /// the finding `drift`.
    fn measure(&mut self, step: &Step, expected: RangeInclusive<f64>) -> Result<Option<Point>>;

    /// How much the speed varied while the drive was held, as a share; 0 if it has not been.
    fn wander(&self) -> f64;

    /// The highest pass of `workload` that it has a point of.
    fn last_pass(&self, workload: Workload) -> u32;
}

/// What to expect of a step that repeats nothing.
pub(crate) const ANY_BANDWIDTH: RangeInclusive<f64> = 0.0..=f64::INFINITY;
