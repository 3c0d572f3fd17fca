//! Measures one workload's curve, and measures it again if the drive changed meanwhile.

use anyhow::Result;
use itertools::Itertools;
use labeler::wall::{Estimate, LoadRun, Method};
use ssdwall_dataset::{Finding, Point, Workload};

use crate::jobs;
use crate::open_loop::KnownWall;
use crate::plan::{LoadBy, Plan};
use crate::runner::FIO_OVERHEAD_SECONDS;
use crate::search::{LoadSearch, SearchSpace};
use crate::step::{ANY_BANDWIDTH, LoadMode, PointSource, Step};
use crate::testbed::Setup;

/// A drive that drifts in this many passes is left as unstable.
const MAX_PASSES: u32 = 3;
/// The change of bandwidth that counts as drift on a quiet drive.
const LEAST_DRIFT: f64 = 0.1;
/// The change that counts as drift however noisy the drive is.
const SURE_DRIFT: f64 = 0.35;
/// The loads that a curve cannot do without may take this many times the plan's `curve_seconds`.
pub(crate) const MAX_TIME_RATIO: f64 = 1.4;
/// The points that a curve without a wall gets beyond its time.
const SETTLING_PROBES: usize = 3;
/// The search of one curve gives up after this many loads.
const MAX_PROBES: usize = 60;

/// One workload's points in its latest pass.
pub(crate) struct CurveSweep<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) workload: Workload,
    setup: &'a Setup,
    /// The jobs that the drive turned out to need, though fewer had CPU to spare.
    least_jobs: u32,
    seed: u64,
    /// How rounded the knee is: the neighbour's, until its own is known.
    pub(crate) softness: f64,
    pass: u32,
    pub(crate) points: Vec<Point>,
    /// Whether this pass has been checked for drift.
    pub(crate) is_checked: bool,
}

impl<'a> CurveSweep<'a> {
    pub(crate) fn new(plan: &'a Plan, workload: Workload, setup: &'a Setup, seed: u64) -> Self {
        Self {
            plan,
            workload,
            setup,
            least_jobs: 1,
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
        self.check_for_drift(source)?;
        self.settle(source)
    }

    /// A searched curve that noise has left without a wall is worth a few points beyond its time.
    fn settle(&mut self, source: &mut impl PointSource) -> Result<()> {
        for _ in 0..SETTLING_PROBES {
            if !self.plan.loads.is_empty() || self.has_drifted() || self.estimate().wall().is_some()
            {
                break;
            }
            let space = self.space(self.plan.highest_load(self.workload));
            match LoadSearch::new(&self.runs(), space).doubtful() {
                Some(load) if self.probe(source, load)? => {}
                _ => break,
            }
        }
        Ok(())
    }

    fn space(&self, highest_load: u32) -> SearchSpace {
        SearchSpace {
            highest_load,
            jobs: self.jobs_needed(self.estimate().knee.value.max(1)),
            block_bytes: self.workload.block_bytes,
            softness: self.softness,
        }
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
            let runs = self.runs();
            let search = LoadSearch::new(&runs, self.space(highest_load));
            // The time that a deep queue takes to fill and to empty tells nothing, and is not charged.
            let longest = self.plan.ramp_seconds + self.plan.max_seconds;
            let charged = |point: &Point| point.seconds.min(longest) + FIO_OVERHEAD_SECONDS;
            let seconds: f64 = self.points.iter().map(charged).sum();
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

    fn most_jobs(&self) -> u32 {
        self.plan.most_jobs(self.setup.cores)
    }

    /// What loads near this one should be a multiple of.
    fn jobs_needed(&self, load: u32) -> u32 {
        match self.plan.load_by {
            LoadBy::Threads => 1,
            LoadBy::Depth => {
                jobs::needed(&self.points, load).clamp(self.least_jobs, self.most_jobs())
            }
        }
    }

    fn step(&self, load: u32) -> Step {
        let is_first_of_search = self.points.is_empty() && load == 1;
        Step {
            workload: self.workload,
            load,
            jobs: match self.plan.load_by {
                LoadBy::Threads => load,
                LoadBy::Depth => jobs::sharing(load, self.jobs_needed(load)),
            },
            pass: self.pass,
            mode: self.closed_loop(),
            top_bytes_per_s: match is_first_of_search {
                true => f64::INFINITY,
                false => self.estimate().top.value,
            },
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
        }
    }

    /// Runs a load, adding jobs while the host holds it back. False if no run was usable.
    fn probe(&mut self, source: &mut impl PointSource, load: u32) -> Result<bool> {
        jobs::run_with_enough(source, self.step(load), self.most_jobs(), &mut self.points)
    }

    /// Repeats the earliest point at the top, with twice the jobs if there are cores for them. If that
    /// differs, a repeat with the same jobs tells whether the drive has drifted or wants more jobs.
    pub(crate) fn check_for_drift(&mut self, source: &mut impl PointSource) -> Result<()> {
        let Some(early) = self.earliest_at_top().cloned() else {
            return Ok(());
        };
        let same = Step {
            jobs: early.jobs,
            ..self.step(early.load)
        };
        let (low, high) = self.steady_range(&early, source.wander());
        let Some(repeat) =
            source.measure(&self.with_more_jobs(same).unwrap_or(same), ANY_BANDWIDTH)?
        else {
            return Ok(());
        };
        let range_without_drift = match repeat.bytes_per_s {
            slow if slow < low => Some(low..=f64::INFINITY),
            // Flash only slows under load, so a drive that has drifted and now speeds up just wanders.
            fast if fast > high && self.pass > 0 => Some(ANY_BANDWIDTH),
            fast if fast > high => Some(0.0..=high),
            _ => None,
        };
        self.points.push(repeat.clone());
        self.is_checked = true;
        let Some(expected) = range_without_drift else {
            return Ok(());
        };
        let second = source.measure(&same, expected)?;
        let gain = high / early.bytes_per_s;
        let jobs_gained = |second: &Point| {
            repeat.jobs > second.jobs && repeat.bytes_per_s > gain * second.bytes_per_s
        };
        let wants_jobs = second.as_ref().is_some_and(jobs_gained) && repeat.bytes_per_s > high;
        self.is_checked = second.is_some();
        self.points.extend(second);
        if wants_jobs {
            self.least_jobs = self.jobs_that_gain(source, &repeat, gain)?;
            self.run_pass(source, self.pass + 1)?;
        }
        Ok(())
    }

    fn earliest_at_top(&self) -> Option<&Point> {
        let top = self.estimate().top.value;
        let is_at_top = |point: &&Point| point.bytes_per_s >= (1.0 - LEAST_DRIFT) * top;
        let first = self.points.iter().find(is_at_top).or(self.points.first())?;
        let mut at_load = self.points.iter().filter(|point| point.load == first.load);
        at_load
            .find(|p| !p.has(Finding::HostLimited))
            .or(self.points.iter().rfind(|p| p.load == first.load))
    }

    fn with_more_jobs(&self, step: Step) -> Option<Step> {
        let jobs = jobs::sharing(step.load, (2 * step.jobs).min(self.most_jobs()));
        (jobs > step.jobs).then_some(Step { jobs, ..step })
    }

    /// Doubles the jobs of `point` for as long as that multiplies its bandwidth by `gain`. Some drives
    /// limit each of their queues, and a job uses only one.
    fn jobs_that_gain(
        &self,
        source: &mut impl PointSource,
        point: &Point,
        gain: f64,
    ) -> Result<u32> {
        let (mut step, mut bytes_per_s) = (
            Step {
                jobs: point.jobs,
                ..self.step(point.load)
            },
            point.bytes_per_s,
        );
        while let Some(more) = self.with_more_jobs(step)
            && let Some(point) = source.measure(&more, ANY_BANDWIDTH)?
            && point.bytes_per_s > gain * bytes_per_s
        {
            (step, bytes_per_s) = (more, point.bytes_per_s);
        }
        // The last doubling may have left a smaller gain to be had.
        Ok(self.with_more_jobs(step).unwrap_or(step).jobs)
    }

    /// Where a repeat of `early` lies if the drive held still: wider, the noisier the curve or the hold was.
    fn steady_range(&self, early: &Point, wander: f64) -> (f64, f64) {
        let knee = self.estimate().knee.value;
        let plateau = || self.points.iter().filter(|point| point.load >= knee);
        let change = |(a, b): (&Point, &Point)| (b.bytes_per_s / a.bytes_per_s).ln().abs();
        let between_runs = lower_median(plateau().tuple_windows().map(change))
            .unwrap_or(0.0)
            .max(wander);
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

    /// Its wall, if it has one, as the base of open-loop points.
    pub(crate) fn known_wall(&self) -> Option<KnownWall> {
        self.estimate().wall().and(self.top_as_wall())
    }

    /// The most that it sustained, whether or not that is a wall.
    pub(crate) fn top_as_wall(&self) -> Option<KnownWall> {
        let estimate = self.estimate();
        let highest_load = self.plan.highest_load(self.workload);
        let jobs = self.points.iter().map(|point| point.jobs).max()?;
        Some(KnownWall {
            workload: self.workload,
            pass: self.pass,
            bytes_per_s: Some(estimate.top.value).filter(|&top| top > 0.0)?,
            critical_load: estimate.knee.value,
            bytes_per_s_per_load: self
                .points
                .iter()
                .map(|p| p.bytes_per_s / f64::from(p.load))
                .reduce(f64::max)?,
            jobs: jobs.min(self.setup.cores),
            highest_load,
            target_bytes: self.setup.target_bytes,
        })
    }
}

/// The lower of the two middle values, so that a cliff does not count as noise. It takes two values.
fn lower_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    (sorted.len() > 1).then(|| sorted[(sorted.len() - 1) / 2])
}

#[cfg(test)]
mod tests;
