//! Measures one workload's curve, and measures it again if the drive changed meanwhile.

use anyhow::Result;
use itertools::Itertools;
use labeler::wall::{self, Estimate, LoadRun, Method};
use ssdwall_dataset::{Finding, Point, Workload};

use crate::plan::{LoadBy, Plan};
use crate::runner::FIO_OVERHEAD_SECONDS;
use crate::search::{LoadSearch, SearchSpace};
use crate::step::{ANY_BANDWIDTH, ArrivalRate, LoadMode, PointSource, Step};

/// A drive that drifts in this many passes is left as unstable.
const MAX_PASSES: u32 = 3;
/// The change of bandwidth that counts as drift on a quiet drive.
const LEAST_DRIFT: f64 = 0.1;
/// The change that counts as drift however noisy the drive is.
const SURE_DRIFT: f64 = 0.35;
/// The loads that a curve cannot do without may take this many times the plan's `curve_seconds`.
pub(crate) const MAX_TIME_RATIO: f64 = 1.4;
/// The search of one curve gives up after this many loads.
const MAX_PROBES: usize = 60;

/// One workload's points in its latest pass.
pub(crate) struct CurveSweep<'a> {
    plan: &'a Plan,
    pub(crate) workload: Workload,
    most_jobs: u32,
    seed: u64,
    /// How rounded the knee is: the neighbour's, until its own is known.
    pub(crate) softness: f64,
    pass: u32,
    points: Vec<Point>,
    /// Whether this pass has been checked for drift.
    is_checked: bool,
}

impl<'a> CurveSweep<'a> {
    pub(crate) fn new(plan: &'a Plan, workload: Workload, cores: u32, seed: u64) -> Self {
        Self {
            plan,
            workload,
            most_jobs: plan.most_jobs(cores),
            seed,
            softness: 1.0,
            pass: 0,
            points: Vec::new(),
            is_checked: false,
        }
    }

    fn runs(&self) -> Vec<LoadRun> {
        self.points.iter().map(LoadRun::from).collect()
    }

    /// What the labeler makes of the curve so far.
    pub(crate) fn estimate(&self) -> Estimate {
        let points = self.points.iter().collect_vec();
        labeler::LoadCurve::new(self.workload, &points, Method::Sustained).estimate
    }

    pub(crate) fn has_drifted(&self) -> bool {
        self.points.iter().any(|point| point.has(Finding::Drift))
    }

    /// Measures the curve in passes, until the drive has held still for one.
    pub(crate) fn measure(&mut self, source: &mut impl PointSource) -> Result<()> {
        if self.points.is_empty() {
            self.run_pass(source, 0)?;
        }
        while self.has_drifted() && self.pass + 1 < MAX_PASSES {
            self.run_pass(source, self.pass + 1)?;
        }
        Ok(())
    }

    /// Finishes a later pass that an interrupted run had begun, since only the last one counts.
    pub(crate) fn catch_up(&mut self, source: &mut impl PointSource) -> Result<()> {
        let begun = source.last_pass(self.workload);
        if begun > self.pass {
            self.run_pass(source, begun)?;
            self.measure(source)?;
        }
        Ok(())
    }

    fn run_pass(&mut self, source: &mut impl PointSource, pass: u32) -> Result<()> {
        (self.pass, self.is_checked) = (pass, false);
        self.points.clear();
        if self.plan.loads.is_empty() {
            self.search(source)?;
        } else {
            self.scan(source)?;
        }
        self.check_for_drift(source)
    }

    /// Runs the plan's loads: the highest first, and the rest shuffled, so that a slow change in
    /// the drive cannot pass for a shape.
    fn scan(&mut self, source: &mut impl PointSource) -> Result<()> {
        let mut loads = self.plan.loads.iter().sorted().rev().dedup().collect_vec();
        fastrand::Rng::with_seed(self.seed).shuffle(&mut loads[1..]);
        for &load in loads {
            self.probe(source, load)?;
        }
        Ok(())
    }

    fn search(&mut self, source: &mut impl PointSource) -> Result<()> {
        let mut highest_load = self.plan.highest_load(self.workload);
        let mut failures = 0;
        for _ in 0..MAX_PROBES {
            let space = SearchSpace {
                highest_load,
                jobs: self.jobs_needed(u32::MAX),
                block_bytes: self.workload.block_bytes,
                softness: self.softness,
            };
            let runs = self.runs();
            let search = LoadSearch::new(&runs, space);
            let seconds: f64 = self
                .points
                .iter()
                .map(|p| p.seconds + FIO_OVERHEAD_SECONDS)
                .sum();
            let has_time = |share| seconds < share * self.plan.curve_seconds;
            let needed = search.needed().filter(|_| has_time(MAX_TIME_RATIO));
            let next = needed.or_else(|| search.doubtful().filter(|_| has_time(1.0)));
            let Some(load) = next.filter(|_| failures < 2) else {
                self.softness = search.softness().unwrap_or(self.softness);
                break;
            };
            if !self.probe(source, load)? {
                failures += 1;
                if runs.iter().all(|run| run.load < load) {
                    highest_load = (load / 2).max(1);
                }
            }
        }
        Ok(())
    }

    /// Twice the jobs that ran out of CPU at this load or below, or as many as were needed there.
    fn jobs_needed(&self, load: u32) -> u32 {
        if self.plan.load_by == LoadBy::Threads {
            return 1;
        }
        let points = self.points.iter().filter(|point| point.load <= load);
        let jobs = points.map(|p| p.jobs << u32::from(p.has(Finding::HostLimited)));
        jobs.max().unwrap_or(1).min(self.most_jobs)
    }

    fn step(&self, load: u32, mode: LoadMode) -> Step {
        let jobs = match self.plan.load_by {
            LoadBy::Threads => load,
            LoadBy::Depth => self.jobs_needed(load).min(1 << load.trailing_zeros()),
        };
        Step {
            workload: self.workload,
            load,
            jobs,
            pass: self.pass,
            mode,
        }
    }

    /// A short run can slip between a drive's stalls, so once a point has had to run long, the
    /// others do not stop at the first quiet stretch.
    fn closed_loop(&self) -> LoadMode {
        let at_top = |point: &&Point| {
            self.points
                .iter()
                .all(|p| p.bytes_per_s < 1.2 * point.bytes_per_s)
        };
        let seconds = self.points.iter().filter(at_top).map(|point| point.seconds);
        LoadMode::Closed {
            min_seconds: 0.5 * seconds.fold(0.0, f64::max),
            saturated_from: wall::SATURATED_SHARE * self.estimate().top.value,
        }
    }

    /// Runs a load, adding jobs while they run out of CPU. False if no run was usable.
    fn probe(&mut self, source: &mut impl PointSource, load: u32) -> Result<bool> {
        let mode = self.closed_loop();
        let (mut jobs, measured) = (0, self.points.len());
        loop {
            let step = self.step(load, mode);
            if step.jobs <= jobs {
                return Ok(self.points.len() > measured);
            }
            jobs = step.jobs;
            self.points.extend(source.measure(&step, ANY_BANDWIDTH)?);
        }
    }

    /// Repeats the earliest point at the top. One odd repeat may be chance, so it takes a second
    /// on the same side to mark drift.
    pub(crate) fn check_for_drift(&mut self, source: &mut impl PointSource) -> Result<()> {
        let top = self.estimate().top.value;
        let is_at_top = |point: &&Point| point.bytes_per_s >= (1.0 - LEAST_DRIFT) * top;
        let first = self.points.iter().find(is_at_top).or(self.points.first());
        let at_load = self
            .points
            .iter()
            .filter(|p| Some(p.load) == first.map(|first| first.load));
        let Some(early) = at_load.min_by_key(|p| std::cmp::Reverse(p.jobs)) else {
            return Ok(());
        };
        let step = Step {
            jobs: early.jobs,
            ..self.step(early.load, self.closed_loop())
        };
        let (low, high) = self.steady_range(early);
        let Some(repeat) = source.measure(&step, ANY_BANDWIDTH)? else {
            return Ok(());
        };
        let on_the_other_side = match repeat.bytes_per_s {
            slow if slow < low => Some(low..=f64::INFINITY),
            fast if fast > high => Some(0.0..=high),
            _ => None,
        };
        self.points.push(repeat);
        self.is_checked = true;
        if let Some(expected) = on_the_other_side {
            let second = source.measure(&step, expected)?;
            self.is_checked = second.is_some();
            self.points.extend(second);
        }
        Ok(())
    }

    /// Where a repeat of `early` lies if the drive held still: wider, the noisier the curve has been.
    fn steady_range(&self, early: &Point) -> (f64, f64) {
        let knee = self.estimate().knee.value;
        let plateau = || self.points.iter().filter(|point| point.load >= knee);
        let change = |(a, b): (&Point, &Point)| (b.bytes_per_s / a.bytes_per_s).ln().abs();
        let between_runs = lower_median(plateau().tuple_windows().map(change)).unwrap_or(0.0);
        let margin = |within_run: f64| {
            early.bytes_per_s * (4.0 * between_runs.max(within_run)).clamp(LEAST_DRIFT, SURE_DRIFT)
        };
        let own = early.relative_error();
        // A cliff within `early` scatters its samples too, and must not excuse a slower repeat.
        let usual =
            lower_median(plateau().map(Point::relative_error)).map_or(own, |usual| usual.min(own));
        (
            early.bytes_per_s - margin(usual),
            early.bytes_per_s + margin(own),
        )
    }

    /// Offers Poisson arrivals at the plan's shares of the wall, if there is one.
    pub(crate) fn run_open_loop(&self, source: &mut impl PointSource) -> Result<()> {
        let estimate = self.estimate();
        let (Some(wall), Some(critical)) = (estimate.wall(), estimate.critical_load()) else {
            return Ok(());
        };
        // Deep enough that, below the wall, an arrival rarely finds the queue full.
        let depth = (8 * critical.value).max(64).next_power_of_two();
        let load = depth.min(self.plan.highest_load(self.workload));
        let jobs = self.jobs_needed(u32::MAX).min(1 << load.trailing_zeros());
        for share in &self.plan.open_loop_shares {
            let mode = LoadMode::Open {
                rate: ArrivalRate::offering(share * wall.value, self.workload, jobs),
                is_below_wall: *share < wall::SATURATED_SHARE,
            };
            let step = Step {
                jobs,
                ..self.step(load, mode)
            };
            source.measure(&step, ANY_BANDWIDTH)?;
        }
        Ok(())
    }

    /// What the plan wanted of the curve and did not get.
    pub(crate) fn shortfall(&self) -> Option<String> {
        let is_missing = |load: &&u32| self.points.iter().all(|point| point.load != **load);
        let missing = self.plan.loads.iter().filter(is_missing).join(", ");
        let lack = match (self.points.len(), missing.as_str()) {
            (0, _) => "no usable point".into(),
            (_, "") if self.is_checked => return None,
            (_, "") => "not finished, nor checked for drift".into(),
            (_, loads) => format!("no usable point at load {loads}"),
        };
        Some(format!("{}: {lack}.", self.workload))
    }
}

/// The lower of the two middle values, so that a cliff does not count as noise. It takes two values.
fn lower_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    (sorted.len() > 1).then(|| sorted[(sorted.len() - 1) / 2])
}

#[cfg(test)]
mod tests;
