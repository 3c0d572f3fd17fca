//! The order of a sweep: every curve, a look back for drift, then the open-loop points.

use anyhow::Result;
use ssdwall_report::bandwidth;

use crate::curve_sweep::{CurveSweep, MAX_TIME_RATIO};
use crate::plan::Plan;
use crate::progress::Progress;
use crate::runner::{FIO_OVERHEAD_SECONDS, OPEN_LOOP_RAMP_SECONDS};
use crate::step::PointSource;

/// A search on a quiet drive runs about this many points.
const SEARCH_POINTS: f64 = 8.0;

/// A plan, and whether its open-loop points are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) will_train: bool,
}

impl Sweep<'_> {
    pub(crate) fn open_loop_points(&self) -> usize {
        let is_wanted = self.will_train || !self.plan.open_loop_only_to_train;
        usize::from(is_wanted) * self.plan.open_loop_shares.len()
    }

    /// The time for one curve's closed-loop points, on a quiet and on a noisy drive.
    fn closed_loop_seconds(&self) -> [f64; 2] {
        let plan = self.plan;
        let [short, long] = [plan.min_seconds.max(plan.sample_seconds), plan.max_seconds]
            .map(|seconds| FIO_OVERHEAD_SECONDS + plan.ramp_seconds + seconds);
        if plan.loads.is_empty() {
            let noisy = MAX_TIME_RATIO * plan.curve_seconds + long;
            [SEARCH_POINTS * short, noisy.max(SEARCH_POINTS * short)]
        } else {
            [short, long].map(|seconds| (plan.loads.len() + 1) as f64 * seconds)
        }
    }

    fn open_loop_seconds(&self) -> f64 {
        let ramp = self.plan.ramp_seconds + OPEN_LOOP_RAMP_SECONDS;
        self.open_loop_points() as f64 * (FIO_OVERHEAD_SECONDS + ramp + self.plan.open_loop_seconds)
    }

    /// How long it takes on a quiet drive and on a noisy one, unless the drive drifts.
    pub(crate) fn seconds(&self) -> [f64; 2] {
        let curves = self.plan.workloads().len() as f64;
        (self.closed_loop_seconds()).map(|closed| curves * (closed + self.open_loop_seconds()))
    }

    /// Runs it, and returns a sentence for each part of the plan that gave no result.
    pub(crate) fn run(
        &self,
        source: &mut impl PointSource,
        cores: u32,
        seed: u64,
    ) -> Result<Vec<String>> {
        let workloads = self.plan.workloads();
        let count = workloads.len();
        let open_loop_seconds = count as f64 * self.open_loop_seconds();
        let closed_loop_seconds = count as f64 * self.closed_loop_seconds()[0];
        let progress = Progress::new(count as u64, closed_loop_seconds, open_loop_seconds);
        let mut curves: Vec<CurveSweep> = Vec::new();
        for (number, workload) in (0..).zip(workloads) {
            let mut curve = CurveSweep::new(self.plan, workload, cores, seed.wrapping_add(number));
            curve.softness = curves.last().map_or(1.0, |neighbour| neighbour.softness);
            curve.measure(source)?;
            progress.advance(outcome(&curve));
            curves.push(curve);
        }
        drop(progress);
        // The last curve has only just been checked. It needs more only if its kind has drifted.
        let is_last_alone =
            !matches!(&curves[..], [.., a, b] if a.workload.kind() == b.workload.kind());
        look_back(&mut curves[..count - usize::from(is_last_alone)], source)?;
        curves
            .iter_mut()
            .try_for_each(|curve| curve.catch_up(source))?;
        if self.open_loop_points() > 0 {
            let progress = Progress::new(count as u64, open_loop_seconds, 0.0);
            for curve in &curves {
                curve.run_open_loop(source)?;
                progress.advance(format!("{}: open loop", curve.workload));
            }
        }
        Ok(curves.iter().filter_map(CurveSweep::shortfall).collect())
    }
}

/// A cache can also run out between two curves. So each kind of workload is checked again, from
/// its earliest curve up to the first that still holds.
pub(crate) fn look_back(curves: &mut [CurveSweep], source: &mut impl PointSource) -> Result<()> {
    for kind in curves.chunk_by_mut(|a, b| a.workload.kind() == b.workload.kind()) {
        for curve in kind.iter_mut().filter(|curve| !curve.has_drifted()) {
            curve.check_for_drift(source)?;
            if !curve.has_drifted() {
                break;
            }
            curve.measure(source)?;
            eprintln!("The drive has changed since: {}", outcome(curve));
        }
    }
    Ok(())
}

fn outcome(curve: &CurveSweep) -> String {
    let (workload, estimate) = (curve.workload, curve.estimate());
    match estimate.wall().zip(estimate.critical_load()) {
        Some((wall, load)) => {
            format!(
                "{workload}: {} from load {}",
                bandwidth(wall.value),
                load.value
            )
        }
        None => curve
            .shortfall()
            .unwrap_or(format!("{workload}: {}", estimate.status)),
    }
}
