//! Measures one point: runs fio, samples the kernel, and checks the one against the other.

use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;
use ssdwall_dataset::{Finding, Point, Sample, size_name};
use ssdwall_kernel::Interval;
use ssdwall_table::rounded;

use crate::audit::{self, HostLimits};
use crate::fio::job::JobFile;
use crate::fio::output::Group;
use crate::fio::process::FioProcess;
use crate::plan::Plan;
use crate::safety::Target;
use crate::sampler::{self, SampledRun, SamplingRule};
use crate::step::{LoadMode, Step};

/// What fio takes to start and to end.
pub(crate) const FIO_OVERHEAD_SECONDS: f64 = 0.25;
/// An overload needs this much longer to build its queue.
pub(crate) const OPEN_LOOP_RAMP_SECONDS: f64 = 0.15;

/// One run, usable or not.
pub(crate) struct Measurement {
    pub(crate) point: Point,
    pub(crate) samples: Vec<Sample>,
    pub(crate) fio_text: String,
    /// Its findings in words, with what fio said if it failed.
    pub(crate) reason: String,
}

pub(crate) struct PointRunner<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) target: &'a Target,
    pub(crate) host: HostLimits,
    pub(crate) seed: u64,
}

impl<'a> PointRunner<'a> {
    pub(crate) fn new(plan: &'a Plan, target: &'a Target, seed: u64) -> Result<Self> {
        let queue_slots = target.device.queue_setting("nr_requests");
        let host = HostLimits {
            cores: std::thread::available_parallelism()?.get() as u32,
            disks: target.device.disks.len() as u32,
            queue_slots: queue_slots.and_then(|n| n.parse().ok()).unwrap_or(1),
        };
        let (sector, most_jobs) = (target.logical_block_bytes(), plan.most_jobs(host.cores));
        for size in &plan.block_sizes {
            let (name, path) = (size_name(size.0), target.path.display());
            ensure!(
                size.0.is_multiple_of(sector),
                "block size {name} is no multiple of the {sector}-byte blocks of {path}"
            );
            ensure!(
                size.0 * u64::from(most_jobs) <= target.bytes,
                "{path} offers {}: too little for {most_jobs} jobs at block size {name}",
                size_name(target.bytes)
            );
        }
        Ok(Self {
            plan,
            target,
            host,
            seed,
        })
    }

    /// How the plan has `step` sampled.
    pub(crate) fn rule(&self, step: &Step, write_allowance: u64) -> SamplingRule {
        let plan = self.plan;
        match step.mode {
            LoadMode::Closed {
                min_seconds,
                saturated_from,
            } => SamplingRule {
                ramp_seconds: plan.ramp_seconds,
                sample_seconds: plan.sample_seconds,
                min_seconds: plan.min_seconds.max(min_seconds),
                max_seconds: plan.max_seconds,
                saturated_from,
                write_allowance,
            },
            LoadMode::Open { .. } => SamplingRule {
                ramp_seconds: plan.ramp_seconds + OPEN_LOOP_RAMP_SECONDS,
                sample_seconds: plan.open_loop_sample_seconds,
                min_seconds: plan.open_loop_seconds,
                max_seconds: plan.open_loop_seconds,
                saturated_from: 0.0,
                write_allowance,
            },
        }
    }

    /// Runs `step` as the point with this `number`.
    pub(crate) fn run(&self, step: &Step, rule: &SamplingRule, number: u32) -> Result<Measurement> {
        // The sampler ends the run. fio's own limit is for when the counters stand still.
        let seconds = rule.ramp_seconds + 1.2 * rule.max_seconds + rule.sample_seconds + 1.0;
        let runtime = Duration::from_secs_f64(seconds);
        let seed = self.seed.rotate_left(32) ^ u64::from(number);
        let job = JobFile::point(step, self.plan.load_by, self.target.bytes, runtime, seed);
        let device = &self.target.device;

        let before = device.snapshot()?;
        let mut fio = FioProcess::start(&job, self.target)?;
        let sampled = sampler::record(self.target, &mut fio, &before, rule)?;
        if sampled.stop.is_some() || !fio.has_ended()? {
            fio.stop()?;
        }
        let (text, result) = fio.finish()?;
        let total = device.snapshot()?.since(&before);

        let mut point = Point {
            point: number,
            stop: sampled.stop,
            written_bytes: total.map_or(0, |total| total.written_bytes()),
            ..step.blank_point()
        };
        match (&result, total) {
            (Err(_), _) => point.findings.push(Finding::FioFailed),
            (_, None) => point.findings.push(Finding::CounterReset),
            (Ok(run), Some(total)) => {
                point.findings = audit::findings(step, run, &total, &sampled, self.host);
                let (bytes_per_s, error) = match point.is_excluded() {
                    true => (run.bytes_per_s(), None),
                    false => bandwidth(run, &total, &sampled),
                };
                // A resumed sweep must decide as this one does, from the stored figures.
                point.bytes_per_s = rounded(bytes_per_s);
                point.error_bytes_per_s = error.map(rounded);
                point.fio_bytes_per_s = Some(run.bytes_per_s());
                point.iops = bytes_per_s / step.workload.block_bytes as f64;
                point.seconds = rounded(run.runtime.as_secs_f64());
                run.latency.store_in(&mut point);
                point.cpu_percent = Some(run.cpu_percent);
                point.written_bytes = run.written_bytes;
            }
        }
        let sample = |(time_s, interval)| Sample {
            point: number,
            time_s,
            interval,
        };
        let findings = point.findings.iter().map(Finding::to_string);
        let fio_failure = result.err().map(|error| format!("{error:#}"));
        Ok(Measurement {
            reason: findings.chain(fio_failure).join(": "),
            point,
            samples: sampled.samples.into_iter().map(sample).collect(),
            fio_text: text,
        })
    }
}

/// fio's bandwidth without its ramp, and the standard error. The kernel's samples tell how fio's
/// bytes were spread.
fn bandwidth(run: &Group, total: &Interval, sampled: &SampledRun) -> (f64, Option<f64>) {
    let ours = (run.read_bytes + run.written_bytes) as f64 / total.bytes() as f64;
    let (after_ramp, whole) = (ours * sampled.bytes_per_s(), run.bytes_per_s());
    // A long stall fell wholly outside the samples, or took all of them.
    if whole < 0.8 * after_ramp || after_ramp == 0.0 {
        return (whole, Some((whole - after_ramp).abs()));
    }
    (
        after_ramp,
        sampled.error_bytes_per_s().map(|error| ours * error),
    )
}
