//! Makes fio offer Poisson arrivals.
//!
//! One rate-limited job is no open loop: when it is ahead of its schedule it waits for all of its
//! requests, and then submits the backlog at once. It also cuts its gaps to whole microseconds, and
//! so overshoots a high rate. Many slow jobs, each of which seldom has a request outstanding, have
//! neither fault.

use ssdwall_dataset::{IoType, Workload};

use crate::step::{LoadMode, Step};
use crate::testbed::ArrivalRate;

/// The jobs for each request that is outstanding on average.
const JOBS_PER_REQUEST: f64 = 8.0;
const LEAST_JOBS: f64 = 16.0;
const MOST_JOBS: u32 = 1024;
/// At this rate, whole microseconds raise a job's rate by under 0.5%.
const MOST_JOB_IOPS: f64 = 5000.0;
/// A job that has fallen behind catches up with this many requests at once.
const JOB_DEPTH: u32 = 4;
/// Whole rates for each job may miss the rate of either direction by this share of the total.
const ROUNDING: f64 = 0.005;
/// An overload needs this long to build its queue.
pub(crate) const LEAST_RAMP_SECONDS: f64 = 0.15;

/// What a curve has shown, as far as an open loop on it needs to know.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KnownWall {
    pub(crate) workload: Workload,
    pub(crate) pass: u32,
    pub(crate) bytes_per_s: f64,
    pub(crate) critical_load: u32,
    /// The most bandwidth that the curve gave for each request outstanding.
    pub(crate) bytes_per_s_per_load: f64,
    /// The jobs that it took to drive the wall.
    pub(crate) jobs: u32,
    /// The most requests that may be outstanding.
    pub(crate) highest_load: u32,
    /// Each sequential job needs a region of its own.
    pub(crate) target_bytes: u64,
}

impl KnownWall {
    /// The step that offers `share` of the wall, and is sampled for `seconds`.
    pub(crate) fn offering(&self, share: f64, seconds: f64) -> Step {
        let wall_iops = self.bytes_per_s / self.workload.block_bytes as f64;
        let iops = share * wall_iops;
        let (jobs, depth, ramp_seconds);
        if share < 1.0 {
            jobs = self.jobs_with_whole_rates(iops, self.slow_jobs(share, iops));
            depth = JOB_DEPTH.min(self.highest_load / jobs);
            // Each job starts with a request in each direction, and only spare capacity clears those.
            let directions = if self.workload.io_type() == IoType::Mixed {
                2
            } else {
                1
            };
            ramp_seconds = (f64::from(directions * jobs) / (wall_iops - iops)).min(seconds);
        } else {
            // Past the wall there is always a backlog, so a few deep jobs do as well.
            let load = (8 * self.critical_load).max(64).min(self.highest_load);
            jobs = self.jobs.min(load);
            (depth, ramp_seconds) = (load / jobs, 0.0);
        }
        Step {
            workload: self.workload,
            load: jobs * depth,
            jobs,
            pass: self.pass,
            mode: LoadMode::Open {
                rate: self.job_rate(iops, jobs),
                ramp_seconds: ramp_seconds.max(LEAST_RAMP_SECONDS),
                seconds,
                critical_load: self.critical_load,
            },
            top_bytes_per_s: self.bytes_per_s,
        }
    }

    fn most_jobs(&self) -> u32 {
        let regions = self.target_bytes / self.workload.block_bytes;
        u64::from(MOST_JOBS.min(self.highest_load)).min(regions) as u32
    }

    fn slow_jobs(&self, share: f64, iops: f64) -> u32 {
        // The simplest queue with this share holds so many. A drive has at most one such queue for
        // each request that it serves at once, and at a sharp knee they are all in service.
        let (queue, at_once) = (
            share / (1.0 - share),
            self.bytes_per_s / self.bytes_per_s_per_load,
        );
        let outstanding = queue + (queue * at_once).min(share * f64::from(self.critical_load));
        let jobs = (JOBS_PER_REQUEST * outstanding).max(iops / MOST_JOB_IOPS);
        (jobs.max(LEAST_JOBS) as u32).min(self.most_jobs())
    }

    /// About `wanted` jobs, or fewer if it takes that for their whole rates to add up to `iops`.
    fn jobs_with_whole_rates(&self, iops: f64, wanted: u32) -> u32 {
        let read_iops = iops * f64::from(self.workload.read_percent) / 100.0;
        let adds_up = |jobs: &u32| {
            let rate = self.job_rate(iops, *jobs);
            let miss = |each: u64, all: f64| ((each * u64::from(*jobs)) as f64 - all).abs();
            // One request a second is as near as whole rates come.
            miss(rate.reads, read_iops).max(miss(rate.writes, iops - read_iops))
                <= (ROUNDING * iops).max(1.0)
        };
        let more = wanted..=(wanted + wanted / 2).min(self.most_jobs());
        more.chain((1..wanted).rev()).find(adds_up).unwrap_or(1)
    }

    fn job_rate(&self, iops: f64, jobs: u32) -> ArrivalRate {
        // Zero would mean no limit at all.
        let each = |percent: u8| match percent {
            0 => 0,
            _ => (iops * f64::from(percent) / 100.0 / f64::from(jobs))
                .round()
                .max(1.0) as u64,
        };
        ArrivalRate {
            reads: each(self.workload.read_percent),
            writes: each(100 - self.workload.read_percent),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn slow_jobs_add_up_to_the_rate_and_keep_within_the_load(
            decades in 3.0..6.5_f64,
            share in 0.25..0.95,
            read_percent in 0..=100_u8,
            critical_load in 1..600_u32,
        ) {
            let wall = KnownWall {
                workload: Workload { read_percent, block_bytes: 4096, ..Workload::default() },
                pass: 0,
                bytes_per_s: 4096.0 * 10_f64.powf(decades),
                critical_load,
                bytes_per_s_per_load: 4096.0 * 1000.0,
                jobs: 1,
                highest_load: 4096,
                target_bytes: 1 << 30,
            };
            let step = wall.offering(share, 1.0);
            let offered = step.offered_bytes_per_s().unwrap();
            prop_assert!((offered / (share * wall.bytes_per_s) - 1.0).abs() <= 0.0101);
            prop_assert!(offered / 4096.0 / f64::from(step.jobs) <= 1.05 * MOST_JOB_IOPS);
            prop_assert!(step.load <= 4096 && step.load >= step.jobs);
        }
    }
}
