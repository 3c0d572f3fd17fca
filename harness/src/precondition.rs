//! Brings a drive to the state that it will be in after long use.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ssdwall_dataset::{Finding, Pattern, Preconditioning, Workload, size_name};

use crate::fio::job::JobFile;
use crate::fio::process::FioProcess;
use crate::interrupt::pause;
use crate::plan::{LoadBy, Plan, Precondition};
use crate::progress::Progress;
use crate::runner::PointRunner;
use crate::safety::Target;
use crate::sampler::SamplingRule;
use crate::step::{LoadMode, Step};

// The steady state is modelled on SNIA's Solid State Storage Performance Test Specification.
const WINDOW_ROUNDS: usize = 5;
const MAX_ROUNDS: u32 = 25;
/// SearchSpace a round's writes. No drive sustains 4 KiB random writes much faster.
const ROUND_BYTES_PER_S: f64 = (2_u64 << 30) as f64;

/// The most that `plan`'s preconditioning writes to a target of `bytes`.
pub(crate) fn most_written(plan: &Plan, bytes: u64) -> u64 {
    match plan.precondition {
        Precondition::None => 0,
        Precondition::Fill => bytes,
        Precondition::Steady => 2 * bytes + u64::from(MAX_ROUNDS) * round_allowance(plan),
    }
}

/// The least and the most time that the rounds of a steady state take.
pub(crate) fn round_seconds(plan: &Plan) -> [f64; 2] {
    [WINDOW_ROUNDS as f64, f64::from(MAX_ROUNDS)].map(|rounds| rounds * plan.steady_round_seconds)
}

fn round_allowance(plan: &Plan) -> u64 {
    (ROUND_BYTES_PER_S * plan.steady_round_seconds) as u64
}

/// Does what the plan asks.
pub(crate) fn run(runner: &PointRunner) -> Result<Preconditioning> {
    let mut done = Preconditioning::default();
    let method = runner.plan.precondition;
    let fills = match method {
        Precondition::None => 0,
        Precondition::Fill => 1,
        Precondition::Steady => 2,
    };
    for pass in 0..fills {
        done.written_bytes += fill(runner.target, runner.seed ^ pass)
            .with_context(|| format!("cannot fill {}", runner.target.path.display()))?;
        done.fills += 1;
    }
    if method == Precondition::Steady {
        settle(runner, &mut done)?;
    }
    Ok(done)
}

fn fill(target: &Target, seed: u64) -> Result<u64> {
    eprintln!("Filling {}", size_name(target.bytes));
    let bar = Progress::new(target.bytes, 0.0, 0.0);
    let before = target.device.snapshot()?;
    let counted = || -> Result<u64> {
        let total = target.device.snapshot()?.since(&before);
        Ok(total.map_or(0, |total| total.written_bytes()))
    };
    let fio = FioProcess::start(&JobFile::fill(target.bytes, seed), target)?;
    while !fio.has_ended()? {
        pause(Duration::from_millis(20))?;
        bar.set_position(counted()?);
    }
    let (written, counted) = (fio.finish()?.1?.written_bytes, counted()?);
    let [all, by_fio, by_kernel] = [target.bytes, written, counted].map(size_name);
    ensure!(
        written == target.bytes && counted >= written,
        "of {all}, fio wrote {by_fio} and the kernel counted {by_kernel} on {}",
        target.device.name
    );
    Ok(written)
}

/// Runs rounds of 4 KiB random writes until their speed settles.
fn settle(runner: &PointRunner, done: &mut Preconditioning) -> Result<()> {
    let plan = &Plan {
        load_by: LoadBy::Depth,
        ..runner.plan.clone()
    };
    let runner = PointRunner { plan, ..*runner };
    let workload = Workload {
        pattern: Pattern::Random,
        read_percent: 0,
        block_bytes: runner.target.logical_block_bytes().max(4096),
    };
    let step = Step {
        workload,
        load: 128,
        jobs: 4,
        pass: 0,
        mode: LoadMode::Closed {
            min_seconds: plan.steady_round_seconds,
            saturated_from: 0.0,
        },
    };
    let rule = SamplingRule {
        sample_seconds: plan.steady_round_seconds / 10.0,
        max_seconds: plan.steady_round_seconds,
        ..runner.rule(&step, round_allowance(plan))
    };
    let mut speeds = Vec::new();
    while !done.is_steady && done.rounds < MAX_ROUNDS {
        done.rounds += 1;
        let round = runner.run(&step, &rule, u32::MAX - done.rounds)?;
        ensure!(!round.point.has(Finding::FioFailed), round.reason);
        done.written_bytes += round.point.written_bytes;
        if round.point.is_excluded() {
            eprintln!("Steady state, round {}: {}", done.rounds, round.reason);
            continue;
        }
        speeds.push(round.point.bytes_per_s);
        done.is_steady = speeds.last_chunk().is_some_and(is_steady);
        let speed = ssdwall_report::bandwidth(round.point.bytes_per_s);
        eprintln!("Steady state, round {}: {speed}", done.rounds);
    }
    Ok(())
}

/// The range is within 20% of the mean, and the least-squares line moves by at most 10% of it.
fn is_steady(speeds: &[f64; WINDOW_ROUNDS]) -> bool {
    let mean = speeds.iter().sum::<f64>() / WINDOW_ROUNDS as f64;
    let range = speeds.iter().copied().fold(0.0, f64::max)
        - speeds.iter().copied().fold(f64::INFINITY, f64::min);
    let slope = (2.0 * (speeds[4] - speeds[0]) + speeds[3] - speeds[1]) / 10.0;
    range <= 0.2 * mean && 4.0 * slope.abs() <= 0.1 * mean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_needs_both_a_small_range_and_a_small_slope() {
        assert!(is_steady(&[100.0, 108.0, 92.0, 105.0, 98.0]));
        assert!(is_steady(&[104.8, 102.4, 100.0, 97.6, 95.2]));
        assert!(!is_steady(&[105.2, 102.6, 100.0, 97.4, 94.8]));
        assert!(!is_steady(&[100.0, 110.0, 85.0, 110.0, 100.0]));
    }
}
