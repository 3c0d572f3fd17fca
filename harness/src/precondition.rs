//! Brings a drive to the state that it will be in after long use.
//!
//! A filled drive keeps its speed until random writes have used up its spare flash, however flat
//! that looks. Garbage collection then starts on blocks that are nearly full, so the speed drops too
//! far, overshoots, and settles once every block has been written again. All of that goes by bytes
//! and not by time, so the rounds are shares of the drive's capacity.

use ssdwall_dataset::{Pattern, Preconditioning, Round, size_name};
use ssdwall_report::bandwidth;

use crate::plan::{Plan, Precondition};
use crate::progress::{Progress, duration_name, say};
use crate::testbed::{Setup, WriteBatch};

const ROUNDS_PER_CAPACITY: u64 = 4;
/// No drive has half as much flash again as it offers, so these rounds have written all of it.
const LEAST_ROUNDS: usize = 6;
const MOST_ROUNDS: usize = 8;
/// The speed has settled when two rounds in a row differ by less than this share.
const STEADY_TOLERANCE: f64 = 0.05;
/// Every batch is a multiple of this, and so is every target.
const MIB: u64 = 1 << 20;
const FIRST_BATCH_BYTES: u64 = 256 * MIB;
const FILL_BLOCK_BYTES: u64 = 128 << 10;
const RANDOM_LOAD: u32 = 256;
/// The fastest and slowest speeds that the printed duration reckons with.
const FILL_BYTES_PER_S: [f64; 2] = [3e9, 3e8];
const RANDOM_BYTES_PER_S: [f64; 2] = [1e9, 1e8];

/// Whether the target is enough of its drive for writing it to condition the drive.
fn covers_drive(setup: &Setup) -> bool {
    4 * setup.target_bytes >= setup.drive_bytes
}

/// A small target's rounds go by its own size, since it must not cost the whole drive's wear.
fn round_bytes(setup: &Setup) -> u64 {
    let capacity = match covers_drive(setup) {
        true => setup.drive_bytes.max(setup.target_bytes),
        false => setup.target_bytes,
    };
    (capacity / ROUNDS_PER_CAPACITY / MIB).max(1) * MIB
}

/// What `plan` writes in order, and the least and the most that it writes at random.
fn planned_bytes(plan: &Plan, setup: &Setup) -> (u64, [u64; 2]) {
    let rounds = [LEAST_ROUNDS, MOST_ROUNDS].map(|rounds| rounds as u64 * round_bytes(setup));
    match plan.precondition {
        Precondition::None => (0, [0; 2]),
        Precondition::Fill => (setup.target_bytes, [0; 2]),
        Precondition::Steady => (setup.target_bytes, rounds),
    }
}

pub(crate) fn most_written(plan: &Plan, setup: &Setup) -> u64 {
    let (filled, [_, random]) = planned_bytes(plan, setup);
    filled + random
}

/// How long it takes on a fast drive and on a slow one.
pub(crate) fn seconds(plan: &Plan, setup: &Setup) -> [f64; 2] {
    let (filled, random) = planned_bytes(plan, setup);
    [0, 1].map(|i| filled as f64 / FILL_BYTES_PER_S[i] + random[i] as f64 / RANDOM_BYTES_PER_S[i])
}

/// Hands out a drive's preconditioning in batches, from wherever an earlier run stopped.
pub(crate) struct Preconditioner<'a> {
    plan: &'a Plan,
    setup: &'a Setup,
    seed: u64,
    pub(crate) done: Preconditioning,
    batch_bytes: u64,
    progress: Option<Progress>,
}

impl<'a> Preconditioner<'a> {
    pub(crate) fn new(plan: &'a Plan, setup: &'a Setup, seed: u64, done: Preconditioning) -> Self {
        Self {
            plan,
            setup,
            seed,
            done,
            batch_bytes: FIRST_BATCH_BYTES,
            progress: None,
        }
    }

    /// The next part of the fill, or of the random writes after it.
    pub(crate) fn next_batch(&mut self, pattern: Pattern) -> Option<WriteBatch> {
        let (to_fill, [_, most_random]) = planned_bytes(self.plan, self.setup);
        let (written, seed) = (self.done.written_bytes, self.seed ^ self.done.written_bytes);
        let batch = match pattern {
            Pattern::Sequential if written < to_fill => {
                let bytes = self.batch_bytes.min(to_fill - written);
                let region = written..written + bytes;
                WriteBatch {
                    pattern,
                    block_bytes: FILL_BLOCK_BYTES,
                    region,
                    bytes,
                    jobs: 1,
                    depth: 32,
                    seed,
                }
            }
            Pattern::Random if written < to_fill + most_random && !self.done.is_steady => {
                let round = round_bytes(self.setup);
                let jobs = 1 << self.setup.cores.min(8).ilog2();
                WriteBatch {
                    pattern,
                    block_bytes: self.setup.sector_bytes.max(4096),
                    region: 0..self.setup.target_bytes,
                    bytes: self.batch_bytes.min(round - (written - to_fill) % round),
                    jobs,
                    depth: RANDOM_LOAD / jobs,
                    seed,
                }
            }
            _ => {
                self.progress = None;
                return None;
            }
        };
        if self.progress.is_none() {
            self.announce(pattern, to_fill, most_random);
        }
        Some(batch)
    }

    fn announce(&mut self, pattern: Pattern, to_fill: u64, most_random: u64) {
        let (action, end) = match pattern {
            Pattern::Sequential => ("Filling:", to_fill),
            Pattern::Random => ("Writing at random: at most", to_fill + most_random),
        };
        let left = end - self.done.written_bytes;
        say(format!("{action} {} to go", size_name(left)));
        self.progress = Some(Progress::new(left, 0.0, 0.0));
    }

    /// Counts a `batch` that took `seconds`.
    pub(crate) fn count(&mut self, batch: &WriteBatch, seconds: f64) {
        let in_time = batch.bytes as f64 / seconds * self.plan.steady_round_seconds;
        // The speed may drop several times over, so batches grow by steps.
        self.batch_bytes = (in_time as u64 / MIB * MIB).clamp(MIB, 4 * self.batch_bytes);
        self.progress
            .iter()
            .for_each(|progress| progress.add(batch.bytes));
        self.done.written_bytes += batch.bytes;
        match batch.pattern {
            Pattern::Sequential => {
                self.done.fills = u32::from(batch.region.end == self.setup.target_bytes)
            }
            Pattern::Random => self.count_random(batch.bytes, seconds),
        }
    }

    fn count_random(&mut self, bytes: u64, seconds: f64) {
        let (done, round_bytes) = (&mut self.done, round_bytes(self.setup));
        let rounds = &mut done.random_writes;
        let begun = rounds
            .pop_if(|round| round.bytes < round_bytes)
            .unwrap_or_default();
        let round = Round {
            bytes: begun.bytes + bytes,
            seconds: begun.seconds + seconds,
        };
        rounds.push(round);
        if round.bytes < round_bytes {
            return;
        }
        done.rounds += 1;
        done.is_steady = matches!(rounds[..], [.., before, last]
            if rounds.len() >= LEAST_ROUNDS && (last.seconds / before.seconds - 1.0).abs() < STEADY_TOLERANCE);
        done.covers_drive = covers_drive(self.setup);
        let left = if done.is_steady {
            0
        } else {
            MOST_ROUNDS - rounds.len()
        };
        let line = format!(
            "Round {} of {LEAST_ROUNDS} to {MOST_ROUNDS}: {} (up to {} left)",
            rounds.len(),
            bandwidth(round.bytes as f64 / round.seconds),
            duration_name(left as f64 * round.seconds)
        );
        self.progress
            .iter()
            .for_each(|progress| progress.say(&line));
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde::{Deserialize, Serialize};

    use super::*;

    fn setup(target_gb: u64, drive_gb: u64) -> Setup {
        let [target_bytes, drive_bytes] =
            [target_gb, drive_gb].map(|gb| gb * 1_000_000_000 / MIB * MIB);
        Setup {
            target_bytes,
            drive_bytes,
            cores: 4,
            ..Setup::default()
        }
    }

    /// Preconditions a filled drive whose random writes up to so many bytes take so many seconds. It
    /// is stopped and resumed after every batch.
    fn settled(setup: &Setup, seconds_for: impl Fn(u64) -> f64) -> Preconditioning {
        let plan = Plan::parse("precondition = 'steady'").unwrap();
        let mut done = Preconditioning {
            written_bytes: setup.target_bytes,
            ..Default::default()
        };
        loop {
            let written = done.written_bytes - setup.target_bytes;
            let mut resumed = Preconditioner::new(&plan, setup, 0, done);
            resumed.batch_bytes = setup.target_bytes / 10 / MIB * MIB;
            let Some(batch) = resumed.next_batch(Pattern::Random) else {
                return resumed.done;
            };
            resumed.count(
                &batch,
                seconds_for(written + batch.bytes) - seconds_for(written),
            );
            done = resumed.done;
        }
    }

    #[test]
    fn a_drive_that_keeps_slowing_gets_twice_its_capacity_and_is_not_steady() {
        let done = settled(&setup(100, 100), |bytes| (bytes as f64 / 1e9).powi(2));
        assert!(!done.is_steady && done.rounds == 8, "{done:?}");
        assert!(done.written_bytes <= 300_000_000_000);
    }

    #[test]
    fn a_small_target_does_not_cost_the_wear_of_its_whole_drive() {
        let done = settled(&setup(1, 4000), |bytes| bytes as f64 / 1e9);
        assert!(
            !done.covers_drive && done.written_bytes <= 3_000_000_000,
            "{done:?}"
        );
    }

    #[derive(Default, Serialize, Deserialize)]
    struct PublishedRow {
        run: u32,
        drive: String,
        span_gb: u64,
        mb_per_s: f64,
    }

    #[test]
    #[ignore = "needs the published data"]
    fn published_runs_settle_within_five_percent_of_their_lasting_speed() {
        const ROW_SECONDS: f64 = 5.0;
        let data = std::path::PathBuf::from(std::env::var_os("SSDWALL_DATA").unwrap());
        let rows: Vec<PublishedRow> =
            ssdwall_table::read(&data.join("flash/random-writes-after-fill.csv")).unwrap();
        let runs = rows.chunk_by(|a, b| a.run == b.run).collect_vec();
        assert_eq!(runs.len(), 9);
        for run in runs {
            let speeds = run.iter().map(|row| row.mb_per_s * 1e6).collect_vec();
            let mean = |speeds: &[f64]| speeds.iter().sum::<f64>() / speeds.len() as f64;
            let seconds_for = |bytes: u64| {
                let mut left = bytes as f64;
                let row_seconds = |speed: &f64| {
                    let seconds = (left / speed).min(ROW_SECONDS);
                    left -= seconds * speed;
                    seconds
                };
                speeds.iter().map(row_seconds).sum::<f64>()
            };
            let drive_gb = if run[0].drive == "7450-MAX" {
                800
            } else {
                1920
            };
            let setup = setup(run[0].span_gb, drive_gb);
            let done = settled(&setup, seconds_for);
            let written = done.written_bytes - setup.target_bytes;
            let next_minute = &speeds[(seconds_for(written) / ROW_SECONDS) as usize..][..12];
            let share = mean(next_minute) / mean(&speeds[speeds.len() * 3 / 4..]);
            let capacities = written as f64 / setup.drive_bytes as f64;
            println!(
                "run {}: {share:.3} of its speed after {capacities:.2} capacities",
                run[0].run
            );
            assert!(done.is_steady && (share - 1.0).abs() < 0.05 && capacities <= 2.0);
        }
    }
}
