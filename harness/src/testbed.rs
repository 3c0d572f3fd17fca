//! The seam between a sweep and the machine: real fio on a real target, or a model in simulated time.

use std::ops::Range;

use anyhow::Result;
use ssdwall_dataset::{Pattern, Workload};
use ssdwall_kernel::Interval;

use crate::fio::output::Group;

/// Runs loads on a drive, one at a time, and tells what the kernel counts of them.
pub trait Testbed {
    /// What does not change during a sweep.
    fn setup(&self) -> &Setup;

    /// Seconds since some moment in the past.
    fn clock(&self) -> f64;

    /// Writes all of `batch`, and returns how many seconds that took.
    fn write(&mut self, batch: &WriteBatch) -> Result<f64>;

    /// Starts `load`, and returns once its I/O has begun or it has failed.
    fn start(&mut self, load: &FioLoad) -> Result<()>;

    /// Lets the load run until `seconds` have passed since its start or the last sample.
    fn sample(&mut self, seconds: f64) -> Result<Sampled>;

    /// Ends the load, and waits for its report.
    fn stop(&mut self) -> Result<Report>;

    /// Ends the load, and returns what the kernel counted of it as soon as the drive is free.
    fn abandon(&mut self) -> Result<Interval>;
}

/// The target, and the host around it.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The size of the target.
    pub target_bytes: u64,
    /// The size of the whole drive or array that the target is on.
    pub drive_bytes: u64,
    /// Direct I/O must be aligned to this.
    pub sector_bytes: u64,
    /// The disks under the target. A mirror writes to each.
    pub disks: u32,
    /// The kernel counts no more requests than this at once.
    pub queue_slots: u32,
    /// The cores that fio may use.
    pub cores: u32,
    /// What the harness's cgroup allows.
    pub throttles: Throttles,
    /// The layers above the disks that hand requests to threads of their own: `dm-crypt (dm-0)`.
    pub layers: Vec<String>,
}

/// A cgroup's limits on the target.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Throttles {
    /// For reads and for writes.
    pub bytes_per_s: [Option<f64>; 2],
    /// For reads and for writes.
    pub iops: [Option<f64>; 2],
    /// The CPU quota, in cores.
    pub cores: Option<f64>,
}

/// Writes that precondition a drive. They are bounded by bytes, and not by time.
#[derive(Clone, Debug)]
pub struct WriteBatch {
    /// Whether they go through `region` in order, or anywhere in it.
    pub pattern: Pattern,
    /// The size of each.
    pub block_bytes: u64,
    /// The part of the target that they go to.
    pub region: Range<u64>,
    /// How much they write in all: a multiple of `block_bytes` for each job.
    pub bytes: u64,
    /// The jobs that share them.
    pub jobs: u32,
    /// The requests that each job keeps outstanding.
    pub depth: u32,
    /// The seed of their offsets and data.
    pub seed: u64,
}

/// One run of fio, which goes on until it is stopped.
#[derive(Clone, Copy, Debug, Default)]
pub struct FioLoad {
    /// What it runs.
    pub workload: Workload,
    /// The jobs that share it.
    pub jobs: u32,
    /// The most requests that each job has outstanding.
    pub depth: u32,
    /// Whether its jobs make blocking calls, as an application's threads do.
    pub is_synchronous: bool,
    /// Each job's Poisson arrivals, in open loop.
    pub arrivals: Option<ArrivalRate>,
    /// The start of an open loop, which its latencies leave out.
    pub ramp_seconds: f64,
    /// It will be stopped by this time at the latest.
    pub max_seconds: f64,
    /// Sampling ends before this much is written.
    pub write_allowance: u64,
    /// Whether another load must be able to follow it at once, even at the cost of disturbing it.
    pub is_lead_in: bool,
    /// The seed of its offsets and arrivals.
    pub seed: u64,
}

/// Arrivals per second and job. fio limits each direction on its own, in whole numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArrivalRate {
    /// Reads per second.
    pub reads: u64,
    /// Writes per second.
    pub writes: u64,
}

/// What became of one sample.
#[derive(Clone, Copy, Debug)]
pub enum Sampled {
    /// What the kernel counted.
    Counted(Interval),
    /// The load has used up its write allowance.
    WriteLimit,
    /// fio has ended, or the device's counters have restarted.
    Ended,
}

/// What is known of a load once it has ended.
#[derive(Debug)]
pub struct Report {
    /// All that fio printed.
    pub fio_text: String,
    /// fio's result, or why there is none to trust.
    pub result: Result<Group>,
    /// What the kernel counted from before fio started, unless its counters restarted.
    pub total: Option<Interval>,
    /// The drive's temperature.
    pub temperature_c: Option<f64>,
}
