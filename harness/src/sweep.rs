//! The order of a sweep: each hold and the curves that it bears on, a look back for drift, the open-loop points, and
//! the latency walls.

use anyhow::Result;
use itertools::Itertools;
use labeler::Hold;
use ssdwall_dataset::{Bound, Manifest, Point};
use ssdwall_report::bandwidth;

use crate::curve_sweep::{CurveSweep, MAX_TIME_RATIO};
use crate::latency_search;
use crate::open_loop::{KnownWall, LEAST_RAMP_SECONDS};
use crate::plan::Plan;
use crate::progress::{Progress, duration_name, say};
use crate::runner::{BURST_RULE, FIO_OVERHEAD_SECONDS};
use crate::step::{ANY_BANDWIDTH, PointSource, Step};
use crate::testbed::Setup;

/// A search on a quiet drive runs about this many points.
const SEARCH_POINTS: f64 = 8.0;

/// A plan, and whether its open-loop points are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) will_train: bool,
}

impl<'a> Sweep<'a> {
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
        let ramp = self.plan.ramp_seconds.max(LEAST_RAMP_SECONDS);
        self.open_loop_points() as f64 * (FIO_OVERHEAD_SECONDS + ramp + self.plan.open_loop_seconds)
    }

    /// How long it takes on a quiet drive and on a noisy one, unless the drive drifts.
    pub(crate) fn seconds(&self) -> [f64; 2] {
        let curves = self.plan.workloads().len() as f64;
        let burst = FIO_OVERHEAD_SECONDS + BURST_RULE.ramp_seconds + BURST_RULE.max_seconds;
        let held = match self.plan.hold_seconds {
            0.0 => 0.0,
            seconds => curves * burst + self.plan.held_read_percents().len() as f64 * seconds,
        };
        let searched = latency_search::most_seconds(self.plan);
        (self.closed_loop_seconds())
            .map(|closed| held + searched + curves * (closed + self.open_loop_seconds()))
    }

    /// Runs `holds` and every curve, and returns the curves.
    pub(crate) fn run(
        &self,
        source: &mut impl PointSource,
        mut holds: Vec<Step>,
        setup: &'a Setup,
        manifest: &Manifest,
    ) -> Result<Vec<CurveSweep<'a>>> {
        let workloads = self.plan.workloads();
        let count = workloads.len();
        let open_loop_seconds =
            count as f64 * self.open_loop_seconds() + latency_search::most_seconds(self.plan);
        let progress = Progress::new(
            count as u64,
            self.seconds()[0] - open_loop_seconds,
            open_loop_seconds,
        );
        let mut curves: Vec<CurveSweep> = Vec::new();
        for (number, workload) in (0..).zip(workloads) {
            for hold in holds.extract_if(.., |hold| {
                Hold::of_workload_bears_on(hold.workload, workload)
            }) {
                let time = duration_name(self.plan.hold_seconds);
                progress.say(format!("Holding {} at its wall for {time}", hold.workload));
                source.measure(&hold, ANY_BANDWIDTH)?;
            }
            let seed = manifest.seed.wrapping_add(number);
            let mut curve = CurveSweep::new(self.plan, workload, setup, seed);
            curve.softness = curves.last().map_or(1.0, |neighbour| neighbour.softness);
            curve.measure(source)?;
            progress.advance(outcome(&curve, manifest));
            curves.push(curve);
        }
        drop(progress);
        // The last curve has only just been checked. It needs more only if its kind has drifted.
        let is_last_alone =
            !matches!(&curves[..], [.., a, b] if a.workload.kind() == b.workload.kind());
        look_back(
            &mut curves[..count - usize::from(is_last_alone)],
            source,
            manifest,
        )?;
        curves
            .iter_mut()
            .try_for_each(|curve| curve.catch_up(source))?;
        let walls = curves
            .iter()
            .filter_map(CurveSweep::known_wall)
            .collect_vec();
        let open_loops = match self.open_loop_points() {
            0 => Vec::new(),
            _ => self.run_open_loops(&walls, source)?,
        };
        // A target may break far below a wall that could not be found.
        let tops = curves.iter().filter_map(CurveSweep::top_as_wall);
        latency_search::run(self.plan, &tops.collect_vec(), &open_loops, source)?;
        Ok(curves)
    }

    /// The highest shares come first, as the lower ones let a tired drive recover.
    fn run_open_loops(
        &self,
        walls: &[KnownWall],
        source: &mut impl PointSource,
    ) -> Result<Vec<Point>> {
        let mut points = Vec::new();
        let shares = self
            .plan
            .open_loop_shares
            .iter()
            .sorted_by(|a, b| b.total_cmp(a));
        let progress = Progress::new(
            shares.len() as u64,
            walls.len() as f64 * self.open_loop_seconds(),
            0.0,
        );
        for share in shares.filter(|_| !walls.is_empty()) {
            for wall in walls {
                points.extend(source.measure(
                    &wall.offering(*share, self.plan.open_loop_seconds),
                    ANY_BANDWIDTH,
                )?);
            }
            progress.advance(format!("open loop at {:.0}% of each wall", 100.0 * share));
        }
        Ok(points)
    }
}

/// A cache can also run out between two curves. So each kind of workload is checked again, from
/// its earliest curve up to the first that still holds.
pub(crate) fn look_back(
    curves: &mut [CurveSweep],
    source: &mut impl PointSource,
    manifest: &Manifest,
) -> Result<()> {
    for kind in curves.chunk_by_mut(|a, b| a.workload.kind() == b.workload.kind()) {
        for curve in kind.iter_mut().filter(|curve| !curve.has_drifted()) {
            curve.check_for_drift(source)?;
            if !curve.has_drifted() {
                break;
            }
            curve.measure(source)?;
            let outcome = outcome(curve, manifest);
            say(format!("The drive has changed since: {outcome}"));
        }
    }
    Ok(())
}

fn outcome(curve: &CurveSweep, manifest: &Manifest) -> String {
    let (workload, estimate) = (curve.workload, curve.estimate());
    match estimate.wall().zip(estimate.critical_load()) {
        Some((wall, load)) => {
            let wall = Bound::of(true, manifest.flatters(workload)).qualify(bandwidth(wall.value));
            format!("{workload}: {wall} from queue depth {}", load.value)
        }
        None if curve.points.is_empty() => format!("{workload}: no usable point"),
        None => format!("{workload}: {}", estimate.status),
    }
}
