//! Measures one point: runs fio, samples the kernel, and checks the one against the other.

use anyhow::Result;
use itertools::Itertools;
use ssdwall_dataset::{Finding, IoType, Point, SATURATED_SHARE, Sample};
use ssdwall_table::rounded;

use crate::audit::Audit;
use crate::plan::{LoadBy, Plan};
use crate::sampler::{self, SamplingRule};
use crate::step::{LoadMode, Step};
use crate::testbed::{FioLoad, Testbed};

/// What passes between two points, while one fio ends and the next starts.
pub(crate) const FIO_OVERHEAD_SECONDS: f64 = 0.06;
/// A burst is measured briefly whatever the plan, since measuring spends it.
pub(crate) const BURST_RULE: SamplingRule = SamplingRule {
    ramp_seconds: 0.04,
    ramp_requests: 0,
    sample_seconds: 0.08,
    min_seconds: 0.16,
    max_seconds: 0.16,
    least_requests: 0.0,
    saturated_from: 0.0,
};
/// Fewer requests of a mix have a share of reads that is several points off, and a speed to match.
const MIX_REQUESTS: f64 = 400.0;
/// A hold has at most this many samples, and none shorter than half a second.
const HOLD_SAMPLES: f64 = 1000.0;

/// One run, usable or not.
pub(crate) struct Measurement {
    pub(crate) point: Point,
    pub(crate) samples: Vec<Sample>,
    pub(crate) fio_text: String,
    /// Its findings in words, with what fio said if it failed.
    pub(crate) reason: String,
}

/// What a run needs to know of the sweep so far.
#[derive(Clone, Copy)]
pub(crate) struct RunContext {
    pub(crate) number: u32,
    pub(crate) seed: u64,
    pub(crate) write_allowance: u64,
    /// How much longer than usual the ramp is.
    pub(crate) extra_ramp_seconds: f64,
    /// The most that the drive has given to any workload.
    pub(crate) best_bytes_per_s: f64,
}

/// How `plan` has `step` sampled.
fn sampling_rule(plan: &Plan, step: &Step) -> SamplingRule {
    let fixed = |ramp_seconds, sample_seconds: f64, seconds: f64| SamplingRule {
        ramp_seconds,
        ramp_requests: 0,
        sample_seconds: sample_seconds.min(seconds),
        min_seconds: seconds,
        max_seconds: seconds,
        least_requests: 0.0,
        saturated_from: 0.0,
    };
    let is_mix = step.workload.io_type() == IoType::Mixed;
    match step.mode {
        LoadMode::Closed { min_seconds } => SamplingRule {
            ramp_seconds: plan.ramp_seconds,
            // A mix runs fast until its queue has filled with the slower kind of request.
            ramp_requests: if is_mix { 2 * u64::from(step.load) } else { 0 },
            sample_seconds: plan.sample_seconds,
            min_seconds: plan.min_seconds.max(min_seconds),
            max_seconds: plan.max_seconds,
            least_requests: if is_mix { MIX_REQUESTS } else { 0.0 },
            saturated_from: SATURATED_SHARE * step.top_bytes_per_s,
        },
        LoadMode::Open {
            ramp_seconds,
            seconds,
            ..
        } => fixed(
            ramp_seconds.max(plan.ramp_seconds),
            plan.open_loop_sample_seconds,
            seconds,
        ),
        LoadMode::Burst => BURST_RULE,
        LoadMode::Hold => {
            let sample_seconds = (plan.hold_seconds / HOLD_SAMPLES).max(0.5);
            fixed(BURST_RULE.ramp_seconds, sample_seconds, plan.hold_seconds)
        }
    }
}

pub(crate) fn run(
    testbed: &mut dyn Testbed,
    plan: &Plan,
    step: &Step,
    context: RunContext,
) -> Result<Measurement> {
    let mut rule = sampling_rule(plan, step);
    rule.ramp_seconds += context.extra_ramp_seconds;
    let is_closed = matches!(step.mode, LoadMode::Closed { .. });
    testbed.start(&FioLoad {
        workload: step.workload,
        jobs: step.jobs,
        depth: step.load / step.jobs,
        is_synchronous: is_closed && plan.load_by == LoadBy::Threads,
        arrivals: match step.mode {
            LoadMode::Open { rate, .. } => Some(rate),
            _ => None,
        },
        ramp_seconds: rule.ramp_seconds,
        max_seconds: rule.longest_seconds(),
        write_allowance: context.write_allowance,
        is_lead_in: false,
        seed: context.seed,
    })?;
    let sampled = sampler::record(testbed, &rule)?;
    let report = testbed.stop()?;

    let mut point = Point {
        point: context.number,
        stop: sampled.stop,
        written_bytes: report.total.map_or(0, |total| total.written_bytes()),
        temperature_c: report.temperature_c,
        ..step.blank_point()
    };
    match (&report.result, &report.total) {
        (Err(_), _) => point.findings.push(Finding::FioFailed),
        (_, None) => point.findings.push(Finding::CounterReset),
        (Ok(fio), Some(total)) => {
            let audit = Audit {
                step,
                setup: testbed.setup(),
                fio,
                total,
                sampled: &sampled,
                best_bytes_per_s: context.best_bytes_per_s,
            };
            fill_in(&mut point, &audit);
        }
    }
    let findings = point.findings.iter().map(Finding::to_string);
    let fio_failure = report.result.err().map(|error| format!("{error:#}"));
    let sample = |(time_s, interval)| Sample {
        point: context.number,
        time_s,
        interval,
    };
    Ok(Measurement {
        reason: findings.chain(fio_failure).join(": "),
        point,
        samples: sampled.samples.into_iter().map(sample).collect(),
        fio_text: report.fio_text,
    })
}

/// Rounds the figures as they will be stored, so that a resumed sweep decides as this one does.
fn fill_in(point: &mut Point, audit: &Audit) {
    let fio = audit.fio;
    point.findings = audit.findings();
    let (bytes_per_s, error) = match point.is_excluded() {
        true => (fio.bytes_per_s(), None),
        false => audit.bandwidth(),
    };
    point.bytes_per_s = rounded(bytes_per_s);
    point.error_bytes_per_s = error.map(rounded);
    point.fio_bytes_per_s = Some(fio.bytes_per_s());
    point.other_bytes_per_s = Some(audit.other_bytes_per_s());
    point.iops = rounded(bytes_per_s / point.workload.block_bytes as f64);
    point.seconds = rounded(fio.runtime.as_secs_f64());
    fio.latency.store_in(point);
    point.cpu_percent = Some(fio.cpu_percent);
    point.written_bytes = fio.written_bytes;
}
