//! How many fio jobs a load needs, so that the host does not hold it back.

use anyhow::Result;
use ssdwall_dataset::{Finding, Point};

use crate::step::{ANY_BANDWIDTH, PointSource, Step};

/// A job is given at most this share of what one was seen to manage.
const JOB_LOAD_SHARE: f64 = 0.75;

/// The jobs that `load` needs by one workload's `points` so far: a power of two.
pub(crate) fn needed(points: &[Point], load: u32) -> u32 {
    // More jobs do not get past a cgroup's limit on I/O.
    let is_short_of_jobs = |p: &&Point| p.has(Finding::HostLimited) && !p.has(Finding::Throttled);
    let tried = points.iter().filter(|point| point.load <= load);
    let least = tried
        .map(|p| p.jobs << u32::from(is_short_of_jobs(&p)))
        .max();

    let job_iops = points
        .iter()
        .filter(is_short_of_jobs)
        .map(|p| p.iops / f64::from(p.jobs));
    // A curve never rises faster than its load.
    let most_iops = |p: &Point| p.iops * (f64::from(load) / f64::from(p.load)).max(1.0);
    let drive_iops = points
        .iter()
        .filter(|p| !p.has(Finding::HostLimited))
        .map(most_iops);
    let predicted = job_iops.reduce(f64::max).zip(drive_iops.reduce(f64::min));
    let predicted = predicted.map(|(job, drive)| (drive / job / JOB_LOAD_SHARE).ceil() as u32);
    least
        .max(predicted)
        .unwrap_or(1)
        .clamp(1, load)
        .next_power_of_two()
}

/// The most of `jobs`, a power of two, that can share `load` evenly.
pub(crate) fn sharing(load: u32, jobs: u32) -> u32 {
    jobs.min(1 << load.trailing_zeros())
}

/// Runs `step`, and again with more jobs for as long as the host holds it back. Adds to `points`, and
/// returns whether any run was usable.
pub(crate) fn run_with_enough(
    source: &mut impl PointSource,
    step: Step,
    most_jobs: u32,
    points: &mut Vec<Point>,
) -> Result<bool> {
    let measured = points.len();
    let enough = |points: &[Point]| sharing(step.load, needed(points, step.load).min(most_jobs));
    let mut jobs = step.jobs.max(enough(points));
    loop {
        let point = source.measure(&Step { jobs, ..step }, ANY_BANDWIDTH)?;
        let is_held_back = point.as_ref().is_some_and(|p| p.has(Finding::HostLimited));
        points.extend(point);
        if !is_held_back || enough(points) <= jobs {
            return Ok(points.len() > measured);
        }
        jobs = enough(points);
    }
}
