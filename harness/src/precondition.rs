//! Brings a drive to the state that it will be in after long use.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ssdwall_dataset::{Finding, Pattern, Preconditioning, Workload, size_name};

use crate::fio::job::Job;
use crate::fio::process::Running;
use crate::interrupt::pause;
use crate::meter::Meter;
use crate::plan::{LoadBy, Plan, Precondition};
use crate::progress::Progress;
use crate::sampler::Window;
use crate::step::{Pace, Step};
use crate::target::Target;

// The steady state is modelled on SNIA's Solid State Storage Performance Test Specification.
const WINDOW_ROUNDS: usize = 5;
const MAX_ROUNDS: u32 = 25;
/// Bounds a round's writes. No drive sustains 4 KiB random writes much faster.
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
pub(crate) fn run(meter: &Meter, progress: &Progress) -> Result<Preconditioning> {
    let mut done = Preconditioning::default();
    let method = meter.plan.precondition;
    let fills = match method {
        Precondition::None => 0,
        Precondition::Fill => 1,
        Precondition::Steady => 2,
    };
    for pass in 0..fills {
        done.written_bytes += fill(meter.target, meter.seed ^ pass, progress)
            .with_context(|| format!("cannot fill {}", meter.target.path.display()))?;
        done.fills += 1;
    }
    if method == Precondition::Steady {
        settle(meter, &mut done, progress)?;
    }
    Ok(done)
}

fn fill(target: &Target, seed: u64, progress: &Progress) -> Result<u64> {
    progress.say(format!("Filling {}", size_name(target.bytes)));
    let bar = progress.bytes(target.bytes);
    let before = target.device.snapshot()?;
    let counted = || -> Result<u64> {
        let total = target.device.snapshot()?.since(&before);
        Ok(total.map_or(0, |total| total.written_bytes()))
    };
    let fio = Running::start(&Job::fill(target.bytes, seed), target)?;
    while !fio.has_ended()? {
        pause(Duration::from_millis(20))?;
        bar.set_position(counted()?);
    }
    let (written, counted) = (fio.finish()?.result?.written_bytes, counted()?);
    let [all, by_fio, by_kernel] = [target.bytes, written, counted].map(size_name);
    ensure!(
        written == target.bytes && counted >= written,
        "of {all}, fio wrote {by_fio} and the kernel counted {by_kernel} on {}",
        target.device.name
    );
    Ok(written)
}

/// Runs rounds of 4 KiB random writes until their speed settles.
fn settle(meter: &Meter, done: &mut Preconditioning, progress: &Progress) -> Result<()> {
    let plan = &Plan {
        load_by: LoadBy::Depth,
        ..meter.plan.clone()
    };
    let meter = Meter { plan, ..*meter };
    let workload = Workload {
        pattern: Pattern::Random,
        read_percent: 0,
        block_bytes: meter.target.logical_block_bytes().max(4096),
    };
    let step = Step {
        workload,
        load: 128,
        jobs: 4,
        pass: 0,
        pace: Pace::Rough,
    };
    let window = Window {
        sample_seconds: plan.steady_round_seconds / 10.0,
        min_seconds: plan.steady_round_seconds,
        max_seconds: plan.steady_round_seconds,
        ..meter.window(&step, round_allowance(plan))
    };
    let mut speeds = Vec::new();
    while !done.is_steady && done.rounds < MAX_ROUNDS {
        done.rounds += 1;
        let round = meter.run(&step, &window, u32::MAX - done.rounds)?;
        ensure!(!round.point.has(Finding::FioFailed), round.reason());
        done.written_bytes += round.point.written_bytes;
        if round.point.is_excluded() {
            progress.say(format!(
                "Steady state, round {}: {}",
                done.rounds,
                round.reason()
            ));
            continue;
        }
        speeds.push(round.point.bytes_per_s);
        done.is_steady = speeds.last_chunk().is_some_and(is_steady);
        let speed = ssdwall_report::bandwidth(round.point.bytes_per_s);
        progress.say(format!("Steady state, round {}: {speed}", done.rounds));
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
