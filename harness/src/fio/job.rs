//! The job files of `fio-jobs/`, and the values of their variables.

use std::time::Duration;

use ssdwall_dataset::{IoType, Pattern};

use crate::plan::LoadBy;
use crate::step::{LoadMode, Step};

/// A job file with its variables. None holds users' text.
pub(crate) struct JobFile {
    pub(super) file: &'static str,
    pub(super) variables: Vec<(&'static str, String)>,
}

impl JobFile {
    /// Writes the first `bytes` of the target once.
    pub(crate) fn fill(bytes: u64, seed: u64) -> Self {
        Self {
            file: include_str!("../../../fio-jobs/fill.fio"),
            variables: vec![("SIZE_BYTES", bytes.to_string()), ("SEED", fio_seed(seed))],
        }
    }

    /// Runs `step` on the first `bytes` of the target, for at most `runtime`.
    pub(crate) fn point(step: &Step, by: LoadBy, bytes: u64, runtime: Duration, seed: u64) -> Self {
        let workload = step.workload;
        let direction = match workload.io_type() {
            IoType::Read => "read",
            IoType::Write => "write",
            IoType::Mixed => "rw",
        };
        let blocks = bytes / workload.block_bytes;
        let (prefix, [offset, slice, size]) = match workload.pattern {
            Pattern::Random => ("rand", [0, 0, blocks]),
            // Each run starts elsewhere in its slice, where the drive has nothing cached.
            Pattern::Sequential => {
                let slice = blocks / u64::from(step.jobs);
                let offset = fastrand::Rng::with_seed(seed).u64(..=slice / 2);
                ("", [offset, slice, slice - offset])
            }
        };
        let in_bytes = |blocks: u64| (blocks * workload.block_bytes).to_string();
        let (engine, rate) = match (step.mode, by) {
            (LoadMode::Open { rate, .. }, _) => (
                "libaio",
                format!("{},{}", fio_rate(rate.reads), fio_rate(rate.writes)),
            ),
            (_, LoadBy::Depth) => ("libaio", "0".into()),
            (_, LoadBy::Threads) => ("psync", "0".into()),
        };
        Self {
            file: include_str!("../../../fio-jobs/point.fio"),
            variables: vec![
                ("RW", format!("{prefix}{direction}")),
                ("READ_PERCENT", workload.read_percent.to_string()),
                ("BLOCK_BYTES", in_bytes(1)),
                ("ENGINE", engine.into()),
                ("DEPTH", (step.load / step.jobs).to_string()),
                ("JOBS", step.jobs.to_string()),
                ("OFFSET", in_bytes(offset)),
                ("SLICE_BYTES", in_bytes(slice)),
                ("SIZE_BYTES", in_bytes(size)),
                ("RATE_IOPS", rate),
                ("SEED", fio_seed(seed)),
                ("RUNTIME_MS", runtime.as_millis().to_string()),
            ],
        }
    }
}

/// fio cuts each gap between arrivals down to whole microseconds, which would raise a high rate.
fn fio_rate(iops: u64) -> f64 {
    (1.0 / (1.0 / iops as f64 + 0.5e-6)).round()
}

fn fio_seed(seed: u64) -> String {
    fastrand::Rng::with_seed(seed).i32(1..).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use ssdwall_dataset::Workload;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// fio replaces a file that its jobs overrun.
        #[test]
        fn sequential_jobs_have_their_own_regions_within_the_target(
            sectors in 1..2048_u64,
            jobs in 1..64_u32,
            mib in 64..9999_u64,
            seed: u64,
        ) {
            let pattern = Pattern::Sequential;
            let workload = Workload { pattern, read_percent: 100, block_bytes: sectors * 512 };
            let step = Step { workload, load: jobs, jobs, pass: 0, mode: LoadMode::Closed { min_seconds: 0.0, saturated_from: 0.0 } };
            let job = JobFile::point(&step, LoadBy::Depth, mib << 20, Duration::ZERO, seed);
            let [offset, slice, size] = ["OFFSET", "SLICE_BYTES", "SIZE_BYTES"].map(|name| {
                let (_, value) = job.variables.iter().find(|v| v.0 == name).unwrap();
                value.parse::<u64>().unwrap()
            });
            prop_assert!(size >= workload.block_bytes && offset + size <= slice);
            prop_assert!(slice * u64::from(jobs) <= mib << 20);
        }
    }
}
