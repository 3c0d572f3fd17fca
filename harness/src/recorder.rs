//! The real [`PointSource`]: it retries what fails, stores every run, and keeps to the write limit.
//!
//! A sweep's choices follow from its points alone. So a resumed sweep simply starts again, and is
//! handed the stored points until it asks for one that is new.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use ssdwall_dataset::{Finding, IoType, Point, Stop, Workload};

use crate::health;
use crate::runner::PointRunner;
use crate::step::{PointSource, Step};
use crate::store::Store;

const ATTEMPTS: usize = 3;

pub(crate) struct Recorder<'a> {
    runner: &'a PointRunner<'a>,
    store: &'a mut Store,
    /// The usable points of earlier runs that this one has not asked for yet.
    stored: Vec<Point>,
    pub(crate) met_write_limit: bool,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(runner: &'a PointRunner, store: &'a mut Store) -> Self {
        let mut stored = store.dataset.points.clone();
        let sampled: HashSet<_> = store.dataset.samples.iter().map(|s| s.point).collect();
        stored.retain(|point| !point.is_excluded() && sampled.contains(&point.point));
        Self {
            runner,
            store,
            stored,
            met_write_limit: false,
        }
    }

    fn take_stored(&mut self, step: &Step) -> Option<Point> {
        let key = |p: &Point| (p.workload, p.pass, p.load, p.jobs, p.offered_bytes_per_s);
        let wanted = key(&step.blank_point());
        let index = self.stored.iter().position(|point| key(point) == wanted)?;
        Some(self.stored.remove(index))
    }

    /// What `step` may still write, if that is enough to start on.
    fn write_allowance(&mut self, step: &Step) -> Option<u64> {
        if step.workload.io_type() == IoType::Read {
            return Some(u64::MAX);
        }
        let written = self.store.dataset.written_bytes();
        // The requests under way when a run is stopped are still written.
        let under_way = u64::from(step.load) * step.workload.block_bytes;
        let limit = self.runner.plan.write_limit.0;
        let allowance = limit.saturating_sub(written + under_way);
        self.met_write_limit |= allowance <= limit / 100;
        (!self.met_write_limit).then_some(allowance)
    }
}

impl PointSource for Recorder<'_> {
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
        if let Some(point) = self.take_stored(step) {
            return Ok(Some(point));
        }
        for attempt in 1..=ATTEMPTS {
            let Some(allowance) = self.write_allowance(step) else {
                break;
            };
            let rule = self.runner.rule(step, allowance);
            let mut run = self.runner.run(step, &rule, self.store.next_number())?;
            run.point.temperature_c = health::temperature_c(&self.runner.target.device.disks[0]);
            if !run.point.is_excluded() && !expected.contains(&run.point.bytes_per_s) {
                run.point.findings.push(Finding::Drift);
            }
            let (point, reason) = (run.point.clone(), run.reason.clone());
            self.store.add(run)?;
            self.met_write_limit |= point.stop == Some(Stop::WriteLimit);
            if !point.is_excluded() {
                return Ok(Some(point));
            }
            let failure = format!("{} at load {}: {reason}", step.workload, step.load);
            if attempt == ATTEMPTS
                && let Some(advice) = point.findings.iter().find_map(advice_if_hopeless)
            {
                bail!("{failure}, {ATTEMPTS} times running. {advice}");
            }
            eprintln!("Excluded point {}, {failure}", point.point);
            // A drive that could not keep up will do no better a moment later.
            if point.has(Finding::RateNotReached) {
                break;
            }
        }
        Ok(None)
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
