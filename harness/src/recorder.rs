//! The real [`PointSource`]: it retries what fails, stores every run, keeps to the write limit, and
//! keeps a tired drive tired.
//!
//! A sweep's choices follow from its points alone. So a resumed sweep simply starts again, and is
//! handed the stored points until it asks for one that is new.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use labeler::Hold;
use ssdwall_dataset::{Finding, IoType, Point, Role, Stop, Workload};

use crate::drain::Drain;
use crate::plan::Plan;
use crate::progress::say;
use crate::runner::{self, RunContext};
use crate::step::{LoadMode, PointSource, Step};
use crate::store::Store;
use crate::testbed::Testbed;

const ATTEMPTS: usize = 3;

pub(crate) struct Recorder<'a> {
    testbed: &'a mut dyn Testbed,
    plan: &'a Plan,
    store: &'a mut Store,
    /// The usable points of earlier runs that this one has not asked for yet.
    stored: Vec<Point>,
    drains: Vec<Drain>,
    wander: f64,
    pub(crate) met_write_limit: bool,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(testbed: &'a mut dyn Testbed, plan: &'a Plan, store: &'a mut Store) -> Self {
        let mut stored = store.dataset.points.clone();
        let sampled: HashSet<_> = store.dataset.samples.iter().map(|s| s.point).collect();
        stored.retain(|point| !point.is_excluded() && sampled.contains(&point.point));
        Self {
            testbed,
            plan,
            store,
            stored,
            drains: Vec::new(),
            wander: 0.0,
            met_write_limit: false,
        }
    }

    fn take_stored(&mut self, step: &Step) -> Option<Point> {
        let key = |p: &Point| {
            (
                p.workload,
                p.role,
                p.pass,
                p.load,
                p.jobs,
                p.offered_bytes_per_s,
            )
        };
        let wanted = key(&step.blank_point());
        let index = self.stored.iter().position(|point| key(point) == wanted)?;
        Some(self.stored.remove(index))
    }

    /// The context of the next run, unless too little may be written to start on it.
    fn next_run(&mut self, workload: Workload, load: u32) -> Option<RunContext> {
        let dataset = &self.store.dataset;
        let mut write_allowance = u64::MAX;
        if workload.io_type() != IoType::Read {
            // The requests under way when a run is stopped are still written.
            let under_way = u64::from(load) * workload.block_bytes;
            let limit = self.plan.write_limit.0;
            write_allowance = limit.saturating_sub(dataset.written_bytes() + under_way);
            self.met_write_limit |= write_allowance <= limit / 100;
            (!self.met_write_limit).then_some(())?;
        }
        let usable = dataset.points.iter().filter(|point| !point.is_excluded());
        let number = self.store.next_number();
        Some(RunContext {
            number,
            seed: dataset.manifest.seed.rotate_left(32) ^ u64::from(number),
            write_allowance,
            extra_ramp_seconds: 0.0,
            best_bytes_per_s: usable.map(|point| point.bytes_per_s).fold(0.0, f64::max),
        })
    }

    /// Spends what the drive has won back, and returns the record of the last drain. That is stored
    /// only after the point, which must follow it at once.
    fn drain_before(&mut self, step: &Step) -> Result<Option<Point>> {
        // A rate below the lasting wall lets the drive recover in service too.
        if step.blank_point().role.is_some() || step.is_offered_below_wall() {
            return Ok(None);
        }
        self.drains.retain(Drain::is_worthwhile);
        let mut last = None;
        for index in 0..self.drains.len() {
            let held = self.drains[index].workload;
            if Hold::of_workload_bears_on(held, step.workload) {
                last.take()
                    .map_or(Ok(()), |earlier| self.store.add_drain(earlier))?;
                if let Some(context) = self.next_run(held, step.load) {
                    last = Some(self.drains[index].run(self.testbed, context)?);
                }
            }
        }
        Ok(last)
    }

    /// Runs `step` once, and returns its point with the reason for any finding.
    fn attempt(
        &mut self,
        step: &Step,
        expected: &RangeInclusive<f64>,
    ) -> Result<Option<(Point, String)>> {
        let drain = self.drain_before(step)?;
        let mut measurement = None;
        if let Some(mut context) = self.next_run(step.workload, step.load) {
            if let Some(drain) = &drain {
                let burst = Hold::burst_of(step.workload, &self.store.dataset).unwrap_or(0.0);
                let ran = self
                    .drains
                    .iter()
                    .filter(|ran| ran.workload == drain.workload);
                context.extra_ramp_seconds = ran.map(|ran| ran.extra_ramp_seconds(burst)).sum();
                context.number += 1;
                context.seed += 1;
                context.write_allowance =
                    context.write_allowance.saturating_sub(drain.written_bytes);
            }
            if let LoadMode::Hold = step.mode {
                // The curves need the other half.
                context.write_allowance /= 2;
            }
            measurement = Some(runner::run(self.testbed, self.plan, step, context)?);
        }
        drain.map_or(Ok(()), |drain| self.store.add_drain(drain))?;
        let Some(mut measurement) = measurement else {
            return Ok(None);
        };
        let point = &mut measurement.point;
        if !point.is_excluded() && !expected.contains(&point.bytes_per_s) {
            point.findings.push(Finding::Drift);
        }
        self.met_write_limit |=
            point.stop == Some(Stop::WriteLimit) && point.role != Some(Role::Hold);
        let outcome = (point.clone(), measurement.reason.clone());
        self.store.add(measurement)?;
        Ok(Some(outcome))
    }

    fn measure_anew(
        &mut self,
        step: &Step,
        expected: &RangeInclusive<f64>,
    ) -> Result<Option<Point>> {
        for attempt in 1..=ATTEMPTS {
            let Some((point, reason)) = self.attempt(step, expected)? else {
                break;
            };
            if !point.is_excluded() {
                return Ok(Some(point));
            }
            let failure = format!("{} at load {}: {reason}", step.workload, step.load);
            if attempt == ATTEMPTS
                && let Some(advice) = point.findings.iter().find_map(advice_if_hopeless)
            {
                bail!("{failure}, {ATTEMPTS} times running. {advice}");
            }
            say(format!("Excluded point {}, {failure}", point.point));
            // A host that could not keep up will do no better a moment later.
            if point.has(Finding::RateNotReached) || point.stop == Some(Stop::WriteLimit) {
                break;
            }
        }
        Ok(None)
    }
}

impl PointSource for Recorder<'_> {
    fn wander(&self) -> f64 {
        self.wander
    }

    fn last_pass(&self, workload: Workload) -> u32 {
        let points = self
            .store
            .dataset
            .points
            .iter()
            .filter(|p| p.workload == workload);
        points.map(|point| point.pass).max().unwrap_or(0)
    }

    fn measure(&mut self, step: &Step, expected: RangeInclusive<f64>) -> Result<Option<Point>> {
        let (point, ended) = match self.take_stored(step) {
            Some(point) => (Some(point), f64::NEG_INFINITY),
            None => (self.measure_anew(step, &expected)?, self.testbed.clock()),
        };
        if let Some(hold) = point
            .as_ref()
            .and_then(|point| Hold::of(point, &self.store.dataset))
        {
            say(&hold);
            self.wander = hold.wander;
            self.drains.extend(Drain::after(&hold, ended));
        }
        Ok(point)
    }
}

/// Findings that, when they persist, would spoil every later point too.
fn advice_if_hopeless(finding: &Finding) -> Option<&'static str> {
    match finding {
        Finding::FioFailed | Finding::EndedEarly => Some("fio's output is under raw/"),
        Finding::BytesMissing => Some(
            "Either the file has holes or unwritten space (name its folder instead, to test a \
             filled scratch file), or the kernel counts its I/O on another device",
        ),
        _ => None,
    }
}
