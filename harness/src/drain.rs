//! Keeps a drive whose speed fell in a hold from recovering between points.
//!
//! A light load lets a cache empty and credits build up, however short the gaps are. So before
//! each point, the hold's load runs until the drive is back at its lasting speed.

use anyhow::Result;
use labeler::Hold;
use ssdwall_dataset::{Point, Role, Workload};

use crate::runner::RunContext;
use crate::testbed::{FioLoad, Sampled, Testbed};

const SAMPLE_SECONDS: f64 = 0.05;
/// One slow sample may be a stall, so it takes this many in a row.
const SLOW_SAMPLES: u32 = 2;
/// A sample is slow once it has come this share of the way down from the burst.
const FALLEN_SHARE: f64 = 0.7;
/// A drive that stays fast through this many drains in a row was only slow for a spell.
const MOST_MISSES: u32 = 2;

/// About this long passes between a drain's last request and the next point's first.
const GAP_SECONDS: f64 = 0.015;
const MOST_EXTRA_RAMP_SECONDS: f64 = 0.3;

pub(crate) struct Drain {
    pub(crate) workload: Workload,
    load: u32,
    jobs: u32,
    burst_bytes_per_s: f64,
    /// In the kernel's bytes.
    slow_bytes_per_s: f64,
    /// The time that it takes to spend what a second's rest wins back, at the lasting speed.
    seconds_per_rest: f64,
    max_seconds: f64,
    last_run: f64,
    misses: u32,
}

impl Drain {
    /// The drain for a drive that fell in `hold`, which ended at `ended` on the testbed's clock.
    pub(crate) fn after(hold: &Hold, ended: f64) -> Option<Self> {
        let (burst, lasting) = (hold.burst_bytes_per_s?, hold.lasting_bytes_per_s);
        Some(Self {
            workload: hold.point.workload,
            load: hold.point.load,
            jobs: hold.point.jobs,
            burst_bytes_per_s: burst,
            slow_bytes_per_s: hold.kernel_bytes_per_byte
                * (burst - FALLEN_SHARE * (burst - lasting)),
            seconds_per_rest: lasting / (burst - lasting),
            max_seconds: hold.point.seconds,
            last_run: ended,
            misses: 0,
        })
    }

    pub(crate) fn is_worthwhile(&self) -> bool {
        self.misses < MOST_MISSES
    }

    /// How long a point that bursts at `bytes_per_s` may need to spend what the gap before it won back.
    pub(crate) fn extra_ramp_seconds(&self, bytes_per_s: f64) -> f64 {
        (GAP_SECONDS * self.burst_bytes_per_s / bytes_per_s).min(MOST_EXTRA_RAMP_SECONDS)
    }

    /// Runs until the drive is slow again, and returns the record of that.
    pub(crate) fn run(&mut self, testbed: &mut dyn Testbed, context: RunContext) -> Result<Point> {
        // An idle cache may empty faster than a busy one.
        let to_spend = 3.0 * self.seconds_per_rest * (testbed.clock() - self.last_run);
        let max_seconds = (1.0 + to_spend).min(self.max_seconds);
        testbed.start(&FioLoad {
            workload: self.workload,
            jobs: self.jobs,
            depth: self.load / self.jobs,
            max_seconds,
            write_allowance: context.write_allowance,
            is_lead_in: true,
            seed: context.seed,
            ..FioLoad::default()
        })?;
        let (mut seconds, mut slow_samples) = (0.0, 0);
        while slow_samples < SLOW_SAMPLES
            && seconds < max_seconds
            && let Sampled::Counted(interval) = testbed.sample(SAMPLE_SECONDS)?
        {
            seconds += interval.seconds;
            let is_slow = interval.statistics().bytes_per_s < self.slow_bytes_per_s;
            slow_samples = if is_slow { slow_samples + 1 } else { 0 };
        }
        let total = testbed.abandon()?;
        self.misses = if slow_samples < SLOW_SAMPLES {
            self.misses + 1
        } else {
            0
        };
        self.last_run = testbed.clock();
        let seen = total.statistics();
        Ok(Point {
            point: context.number,
            workload: self.workload,
            load: self.load,
            jobs: self.jobs,
            role: Some(Role::Drain),
            bytes_per_s: seen.bytes_per_s,
            iops: seen.iops,
            seconds: total.seconds,
            written_bytes: total.written_bytes(),
            ..Point::default()
        })
    }
}
