//! The search and the drift checks, on drives that are only a formula.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_dataset::Status;

use super::*;
use crate::sweep::look_back;

const WALL: f64 = 1e9;
const WORKLOAD: Workload = Workload {
    pattern: ssdwall_dataset::Pattern::Random,
    read_percent: 0,
    block_bytes: 4096,
};

/// A drive whose share of [`WALL`] is a function of the load and of the points run so far.
struct FormulaDrive<F> {
    share: F,
    /// The most that one job can drive, as a share of the wall.
    job_limit: f64,
    /// Whether a job at its limit shows as short of CPU.
    shows_job_limit: bool,
    /// The run whose samples scatter widely, if there is one.
    uneven_run: Option<usize>,
    runs: usize,
    rng: fastrand::Rng,
}

fn drive<F: Fn(f64, usize) -> f64>(share: F) -> FormulaDrive<F> {
    FormulaDrive {
        share,
        job_limit: f64::INFINITY,
        shows_job_limit: true,
        uneven_run: None,
        runs: 0,
        rng: fastrand::Rng::with_seed(1),
    }
}

impl<F: Fn(f64, usize) -> f64> PointSource for FormulaDrive<F> {
    fn wander(&self) -> f64 {
        0.0
    }

    fn last_pass(&self, _: Workload) -> u32 {
        0
    }

    fn measure(&mut self, step: &Step, expected: RangeInclusive<f64>) -> Result<Option<Point>> {
        let by_drive = (self.share)(f64::from(step.load), self.runs);
        let by_host = self.job_limit * f64::from(step.jobs);
        let bytes_per_s = WALL * by_drive.min(by_host) * (0.995 + 0.01 * self.rng.f64());
        let error = if self.uneven_run == Some(self.runs) {
            0.2
        } else {
            0.003
        };
        self.runs += 1;
        let findings = [
            (by_host < by_drive && self.shows_job_limit).then_some(Finding::HostLimited),
            (!expected.contains(&bytes_per_s)).then_some(Finding::Drift),
        ];
        Ok(Some(Point {
            bytes_per_s,
            error_bytes_per_s: Some(error * bytes_per_s),
            iops: bytes_per_s / 4096.0,
            seconds: 0.28,
            findings: findings.into_iter().flatten().collect(),
            ..step.blank_point()
        }))
    }
}

fn plan() -> Plan {
    Plan::parse("").unwrap()
}

fn measured<'a>(plan: &'a Plan, source: &mut impl PointSource) -> CurveSweep<'a> {
    static SETUP: LazyLock<Setup> = LazyLock::new(|| Setup {
        cores: 4,
        ..Setup::default()
    });
    let mut curve = CurveSweep::new(plan, WORKLOAD, &SETUP, 0);
    curve.measure(source).unwrap();
    curve
}

#[track_caller]
fn assert_finds(curve: &CurveSweep, wall_share: f64, critical: f64) {
    let (estimate, loads) = (
        curve.estimate(),
        curve.points.iter().map(|p| p.load).collect_vec(),
    );
    let context = format!("wanted {critical}: {estimate:?} from {loads:?}");
    assert_eq!(estimate.status, Status::Reached, "{context}");
    assert!(
        (estimate.top.value / (wall_share * WALL) - 1.0).abs() < 0.03,
        "{context}"
    );
    let miss = (f64::from(estimate.knee.value) - critical).abs();
    assert!(miss <= (0.15 * critical).max(1.0), "{context}");
}

fn knee(load: f64, corner: f64, sharpness: f64) -> f64 {
    load / (load.powf(sharpness) + corner.powf(sharpness)).powf(1.0 / sharpness)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_few_points_find_the_wall_and_lie_on_both_sides(doublings in 1.5..7.5, sharpness in 3.0..30.0) {
        let share = |load: f64| knee(load, f64::exp2(doublings), sharpness);
        let critical = (1..).map(f64::from).find(|load| share(*load) >= 0.95).unwrap();
        let plan = plan();
        let curve = measured(&plan, &mut drive(|load, _| share(load)));
        assert_finds(&curve, 1.0, critical);
        let below = curve.points.iter().filter(|p| f64::from(p.load) < critical).count();
        prop_assert!(below >= 2 && curve.points.len() - below >= 3);
        prop_assert!(curve.points.len() <= 16);
    }
}

#[test]
fn a_false_first_plateau_is_seen_through() {
    let share = |load: f64, _| {
        if load < 40.0 {
            load.min(2.0) / 8.0
        } else {
            1.0
        }
    };
    assert_finds(&measured(&plan(), &mut drive(share)), 1.0, 40.0);
}

#[test]
fn a_curve_that_is_flat_from_load_one_has_its_wall_there() {
    assert_finds(&measured(&plan(), &mut drive(|_, _| 1.0)), 1.0, 1.0);
}

#[test]
fn a_curve_that_falls_after_its_peak_has_its_wall_at_the_peak() {
    let share = |load: f64, _| (load / 10.0).min(1.0).min((24.0 / load).powf(0.2));
    assert_finds(&measured(&plan(), &mut drive(share)), 1.0, 10.0);
}

#[test]
fn a_drive_that_never_fills_gets_no_wall() {
    let plan = plan();
    let curve = measured(&plan, &mut drive(|load, _| load.powf(0.8) / 1000.0));
    assert_eq!(curve.estimate().status, Status::NotReached);
    assert!(curve.points.iter().any(|point| point.load == plan.max_load));
}

#[test]
fn jobs_are_added_when_one_runs_out_of_cpu() {
    let (plan, mut source) = (plan(), drive(|load, _| (load / 64.0).min(1.0)));
    source.job_limit = 0.3;
    assert_finds(&measured(&plan, &mut source), 1.0, 61.0);
    source.job_limit = 0.1;
    assert_eq!(
        measured(&plan, &mut source).estimate().status,
        Status::HostLimited
    );
}

#[test]
fn a_top_that_more_jobs_would_raise_is_not_the_wall() {
    let (plan, mut source) = (plan(), drive(|load, _| (load / 64.0).min(1.0)));
    (source.job_limit, source.shows_job_limit) = (0.3, false);
    assert_finds(&measured(&plan, &mut source), 1.0, 61.0);
}

#[test]
fn a_cache_that_runs_out_at_any_point_is_not_taken_for_the_wall() {
    for cliff in 1..20 {
        let speed = |runs| if runs < cliff { 1.0 } else { 0.4 };
        let (plan, mut source) = (
            plan(),
            drive(|load, runs| speed(runs) * (load / 8.0).min(1.0)),
        );
        let mut curves = [(); 4].map(|()| measured(&plan, &mut source));
        look_back(&mut curves, &mut source, &Default::default()).unwrap();
        curves
            .iter()
            .for_each(|curve| assert_finds(curve, 0.4, 8.0));
    }
}

#[test]
fn a_cache_that_runs_out_within_a_point_is_not_taken_for_noise() {
    let speed = |runs| [1.0, 0.55].get(runs).copied().unwrap_or(0.4);
    let mut source = drive(|load, runs| speed(runs) * (load / 8.0).min(1.0));
    source.uneven_run = Some(1);
    let plan = plan();
    let curve = measured(&plan, &mut source);
    assert_eq!(curve.pass, 1);
    assert_finds(&curve, 0.4, 8.0);
}

#[test]
fn a_stall_within_a_point_is_not_taken_for_drift() {
    let mut source = drive(|_, runs| if runs == 0 { 0.8 } else { 1.0 });
    source.uneven_run = Some(0);
    let plan = Plan::parse("loads = [128]").unwrap();
    assert_eq!(measured(&plan, &mut source).pass, 0);
}

#[test]
fn a_cache_that_only_the_first_point_saw_is_not_the_wall() {
    let share = |load: f64, runs| {
        if runs == 0 {
            0.3
        } else {
            0.25 * (load / 3.0).min(1.0)
        }
    };
    assert_finds(&measured(&plan(), &mut drive(share)), 0.25, 3.0);
}

#[test]
fn a_drive_that_keeps_slowing_is_unstable() {
    let mut source = drive(|load, runs| 0.95_f64.powi(runs as i32) * (load / 8.0).min(1.0));
    assert_eq!(
        measured(&plan(), &mut source).estimate().status,
        Status::Unstable
    );
}
