//! Chooses the open-loop points that find one workload's latency walls.
//!
//! Latency need not rise with the rate, so bisection could step over a hump. A scan of the whole range
//! comes first, and the rest of the time goes to the rates at which an answer is in doubt.

use anyhow::{Result, ensure};
use itertools::Itertools;
use labeler::LatencyEstimate;
use ssdwall_dataset::{LatencyTarget, Point, SATURATED_SHARE, Workload};

use crate::open_loop::KnownWall;
use crate::plan::Plan;
use crate::progress::say;
use crate::runner::FIO_OVERHEAD_SECONDS;
use crate::step::{ANY_BANDWIDTH, LoadMode, PointSource, Step};

/// The shares of the wall that are always run. The low ones come last, as they let a tired drive recover.
const SCANNED_SHARES: [f64; 8] = [0.95, 0.84, 0.72, 0.6, 0.48, 0.36, 0.24, 0.12];
/// A target that breaks at this share of the wall is never met.
const LOWEST_SHARE: f64 = 0.02;
/// Shares are this ratio apart, so that runs repeat one another and can be pooled.
const SHARE_STEP: f64 = 1.015;
/// A run is sampled for this part of the plan's `latency_seconds`. Many short runs show how noisy one is.
const RUN_PART: f64 = 1.0 / 30.0;
/// What it takes fio to start and to end one of an open loop's hundreds of jobs.
const JOB_SECONDS: f64 = 0.0007;

/// Those of the plan's targets that apply to `workload`.
fn targets(plan: &Plan, workload: Workload) -> Vec<LatencyTarget> {
    let applies = |target: &LatencyTarget| !target.directions(workload).is_empty();
    plan.latency.iter().copied().filter(applies).collect()
}

/// The most time that all of the plan's searches take.
pub(crate) fn most_seconds(plan: &Plan) -> f64 {
    let workloads = plan.workloads().into_iter();
    let searches: usize = workloads
        .map(|workload| targets(plan, workload).len())
        .sum();
    plan.latency_seconds * searches as f64
}

/// Refuses a target that no workload of `plan` could answer.
pub(crate) fn check(plan: &Plan) -> Result<()> {
    for target in &plan.latency {
        let applies = |workload: &Workload| !target.directions(*workload).is_empty();
        ensure!(
            plan.workloads().iter().any(applies),
            "no workload has the requests that {target} limits: see --read-percents. A file or \
             device is only read unless --destroy names it too"
        );
    }
    Ok(())
}

/// Searches below each of the `walls`, and builds on the `open_loops` that were run already.
pub(crate) fn run(
    plan: &Plan,
    walls: &[KnownWall],
    open_loops: &[Point],
    source: &mut impl PointSource,
) -> Result<()> {
    for &wall in walls {
        let targets = targets(plan, wall.workload);
        if targets.is_empty() {
            continue;
        }
        let names = targets.iter().join(", ");
        say(format!("Searching {} for {names}", wall.workload));
        let own = open_loops.iter().filter(|p| p.workload == wall.workload);
        let mut search = LatencySearch {
            plan,
            wall,
            points: own.cloned().collect(),
            seconds_left: plan.latency_seconds * targets.len() as f64,
        };
        search.run(targets, source)?;
    }
    Ok(())
}

/// One workload's search.
struct LatencySearch<'a> {
    plan: &'a Plan,
    wall: KnownWall,
    /// Its workload's open-loop points.
    points: Vec<Point>,
    seconds_left: f64,
}

impl LatencySearch<'_> {
    /// Runs points until every target's answer is known well enough, or the time is up.
    fn run(&mut self, mut open: Vec<LatencyTarget>, source: &mut impl PointSource) -> Result<()> {
        for share in SCANNED_SHARES {
            self.run_step(source, &self.step(share))?;
        }
        let wall_iops = self.wall.bytes_per_s / self.wall.workload.block_bytes as f64;
        // A narrow hump matters only below the answer, so only there is the scan made twice as fine.
        for (higher, lower) in SCANNED_SHARES.into_iter().tuple_windows().skip(1) {
            let holds = |&target: &LatencyTarget| {
                let estimate = LatencyEstimate::new(&self.points, target, Some(wall_iops));
                estimate.iops >= Some(higher / SHARE_STEP * wall_iops)
            };
            let step = self.step((higher + lower) / 2.0);
            if open.iter().any(holds) && planned_seconds(&step) <= self.seconds_left {
                self.run_step(source, &step)?;
            }
        }
        for turn in 0.. {
            let mut still_open = Vec::new();
            for target in open {
                let estimate = LatencyEstimate::new(&self.points, target, Some(wall_iops));
                if let Some(iops) = estimate.doubtful_iops(turn)
                    && let step = self.step(iops / wall_iops)
                    && planned_seconds(&step) <= self.seconds_left
                    && self.run_step(source, &step)?
                {
                    still_open.push(target);
                }
            }
            open = still_open;
            if open.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// The step that offers about `share` of the wall.
    fn step(&self, share: f64) -> Step {
        let share = share.clamp(LOWEST_SHARE, SATURATED_SHARE);
        let steps = (share / SATURATED_SHARE).log(SHARE_STEP).round();
        let seconds = (RUN_PART * self.plan.latency_seconds).max(self.plan.open_loop_seconds);
        let samples = (seconds / self.plan.open_loop_sample_seconds).round();
        self.wall.offering(
            SATURATED_SHARE * SHARE_STEP.powf(steps),
            samples * self.plan.open_loop_sample_seconds,
        )
    }

    /// False if it gave no usable point.
    fn run_step(&mut self, source: &mut impl PointSource, step: &Step) -> Result<bool> {
        let point = source.measure(step, ANY_BANDWIDTH)?;
        let took = point
            .as_ref()
            .map(|point| overhead_seconds(step) + point.seconds);
        self.seconds_left -= planned_seconds(step).max(took.unwrap_or(0.0));
        self.points.extend(point);
        Ok(took.is_some())
    }
}

fn overhead_seconds(step: &Step) -> f64 {
    FIO_OVERHEAD_SECONDS + JOB_SECONDS * f64::from(step.jobs)
}

fn planned_seconds(step: &Step) -> f64 {
    match step.mode {
        LoadMode::Open {
            ramp_seconds,
            seconds,
            ..
        } => overhead_seconds(step) + ramp_seconds + seconds,
        _ => 0.0,
    }
}
