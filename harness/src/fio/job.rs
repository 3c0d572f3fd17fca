//! The job files of `fio-jobs/`, with their variables filled in. None gets users' text.

use std::path::Path;

use ssdwall_dataset::{IoType, Pattern};

use crate::safety::Target;
use crate::testbed::{FioLoad, WriteBatch};

/// How fio submits requests.
#[derive(Clone, Copy, Debug)]
pub(super) enum Engine {
    Psync,
    Libaio,
    Uring,
}

fn filled_in(template: &str, target: &Target, variables: &[(&str, String)]) -> String {
    let target = ("TARGET", target.fio_path().display().to_string());
    let fill =
        |text: String, (name, value): &(&str, String)| text.replace(&format!("${{{name}}}"), value);
    variables
        .iter()
        .chain([&target])
        .fold(template.to_owned(), fill)
}

/// One read that shows whether fio has io_uring, and whether the kernel allows it.
pub(super) fn uring_probe(target: &Target) -> String {
    filled_in(include_str!("../../../fio-jobs/probe.fio"), target, &[])
}

pub(super) fn write_batch(batch: &WriteBatch, target: &Target) -> String {
    let rw = match batch.pattern {
        Pattern::Sequential => "write",
        Pattern::Random => "randwrite",
    };
    let variables = [
        ("RW", rw.into()),
        ("BLOCK_BYTES", batch.block_bytes.to_string()),
        ("DEPTH", batch.depth.to_string()),
        ("JOBS", batch.jobs.to_string()),
        ("OFFSET", batch.region.start.to_string()),
        (
            "SIZE_BYTES",
            (batch.region.end - batch.region.start).to_string(),
        ),
        (
            "JOB_BYTES",
            (batch.bytes / u64::from(batch.jobs)).to_string(),
        ),
        ("SEED", fio_seed(batch.seed)),
    ];
    filled_in(
        include_str!("../../../fio-jobs/fill.fio"),
        target,
        &variables,
    )
}

/// Runs `load`, and logs each request's latency in `log_dir` if there is one.
pub(super) fn point(
    load: &FioLoad,
    engine: Engine,
    target: &Target,
    log_dir: Option<&Path>,
) -> String {
    let workload = load.workload;
    let rw = match (workload.pattern, workload.io_type()) {
        (Pattern::Random, IoType::Read) => "randread",
        (Pattern::Random, IoType::Write) => "randwrite",
        (Pattern::Random, IoType::Mixed) => "randrw",
        (Pattern::Sequential, IoType::Read) => "read",
        (Pattern::Sequential, IoType::Write) => "write",
        // With plain `rw`, reads follow the writes over the same blocks and find them in the drive's
        // buffer. This sends one direction elsewhere at the start, and keeps both in order after that.
        (Pattern::Sequential, IoType::Mixed) => "randrw:1000000",
    };
    let engine = match engine {
        Engine::Psync => "psync",
        Engine::Libaio => "libaio",
        Engine::Uring => "io_uring",
    };
    let [offset, slice, size] = regions(load, target.bytes).map(|bytes| bytes.to_string());
    let rate = load
        .arrivals
        .map(|rate| format!("{},{}", rate.reads, rate.writes));
    // The harness ends the run. fio's own limit is for when the counters stand still.
    let runtime_ms = (1200.0 * load.max_seconds) as u64 + 1000;
    let variables = [
        ("RW", rw.into()),
        ("READ_PERCENT", workload.read_percent.to_string()),
        ("BLOCK_BYTES", workload.block_bytes.to_string()),
        ("ENGINE", engine.into()),
        ("DEPTH", load.depth.to_string()),
        ("JOBS", load.jobs.to_string()),
        ("OFFSET", offset),
        ("SLICE_BYTES", slice),
        ("SIZE_BYTES", size),
        ("RATE_IOPS", rate.unwrap_or("0".into())),
        ("SEED", fio_seed(load.seed)),
        ("RUNTIME_MS", runtime_ms.to_string()),
    ];
    let log = log_dir.map(|dir| format!("write_lat_log={}/requests\n", dir.display()));
    filled_in(
        include_str!("../../../fio-jobs/point.fio"),
        target,
        &variables,
    ) + &log.unwrap_or_default()
}

/// Where the first job starts, how far apart the jobs are, and how much each covers, in bytes.
fn regions(load: &FioLoad, target_bytes: u64) -> [u64; 3] {
    let blocks = target_bytes / load.workload.block_bytes;
    let in_blocks = match load.workload.pattern {
        Pattern::Random => [0, 0, blocks],
        // Each run starts elsewhere in its slice, where the drive has nothing cached.
        Pattern::Sequential => {
            let slice = blocks / u64::from(load.jobs);
            let offset = fastrand::Rng::with_seed(load.seed).u64(..=slice / 2);
            [offset, slice, slice - offset]
        }
    };
    in_blocks.map(|blocks| blocks * load.workload.block_bytes)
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
            let load = FioLoad { workload, jobs, seed, ..FioLoad::default() };
            let [offset, slice, size] = regions(&load, mib << 20);
            prop_assert!(size >= workload.block_bytes && offset + size <= slice);
            prop_assert!(slice * u64::from(jobs) <= mib << 20);
        }
    }
}
