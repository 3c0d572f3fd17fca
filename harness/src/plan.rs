//! What a sweep is to run. `fio-jobs/quick.toml` explains each key.

use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Deserializer, Serialize};
use ssdwall_dataset::{LatencyTarget, Pattern, Workload, size_name};
use ssdwall_input::units::parse_size;

use crate::testbed::Setup;

const QUICK: &str = include_str!("../../fio-jobs/quick.toml");
const FULL: &str = include_str!("../../fio-jobs/full.toml");
const EXPORT: &str = include_str!("../../fio-jobs/export.toml");
const PAPER: &str = include_str!("../../fio-jobs/paper.toml");

pub(crate) const MAX_LOAD: u32 = 4096;
const MAX_BLOCK_BYTES: u64 = 64 << 20;
const MAX_CURVES: usize = 10_000;
const MAX_PLAN_BYTES: u64 = 1 << 20;
/// fio allocates a buffer for every request outstanding.
const MAX_BUFFER_BYTES: u64 = 4 << 30;

/// A sweep's plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plan {
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) read_percents: Vec<u8>,
    pub(crate) block_sizes: Vec<Size>,
    pub(crate) loads: Vec<u32>,
    pub(crate) max_load: u32,
    pub(crate) load_by: LoadBy,
    pub(crate) curve_seconds: f64,
    pub(crate) hold_seconds: f64,
    pub(crate) ramp_seconds: f64,
    pub(crate) sample_seconds: f64,
    pub(crate) min_seconds: f64,
    pub(crate) max_seconds: f64,
    pub(crate) open_loop_shares: Vec<f64>,
    pub(crate) open_loop_sample_seconds: f64,
    pub(crate) open_loop_seconds: f64,
    pub(crate) open_loop_only_to_train: bool,
    pub(crate) latency: Vec<LatencyTarget>,
    pub(crate) latency_seconds: f64,
    pub(crate) precondition: Precondition,
    pub(crate) steady_round_seconds: f64,
    pub(crate) scratch_size: Size,
    pub(crate) write_limit: Size,
}

/// How a load is made.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LoadBy {
    Depth,
    Threads,
}

/// What is written before the sweep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Precondition {
    /// Nothing (a scratch file is still filled)
    None,
    /// The whole target, once
    Fill,
    /// The whole target, then 1.5 to 2 times the drive's capacity at random
    Steady,
}

/// A number of bytes, written as `4096` or `"4k"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Size(pub(crate) u64);

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(parse_size(text)?))
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let text = value.as_str().map_or(value.to_string(), str::to_owned);
        text.parse().map_err(serde::de::Error::custom)
    }
}

impl Plan {
    /// The built-in plan called `name`, or else the plan in the file at that path.
    pub(crate) fn load(name: &Path) -> Result<Self> {
        let text = match name.to_string_lossy().to_lowercase().as_str() {
            "quick" => QUICK.to_owned(),
            "full" => FULL.to_owned(),
            "export" => EXPORT.to_owned(),
            "paper" => PAPER.to_owned(),
            _ => {
                let is_small = name.metadata().map_or(0, |file| file.len()) <= MAX_PLAN_BYTES;
                ensure!(is_small, "{}: a plan is at most 1 MiB", name.display());
                let text = ssdwall_input::read_text(name)
                    .context("--plan takes quick, full, paper, export or a TOML file")?;
                ensure!(
                    text.contains('='),
                    "the plan {} sets no key",
                    name.display()
                );
                text
            }
        };
        Self::parse(&text).with_context(|| format!("the plan {}", name.display()))
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut keys: toml::Table = QUICK.parse()?;
        // No key or value of a plan depends on its case.
        keys.extend(text.to_lowercase().parse::<toml::Table>()?);
        Ok(keys.try_into()?)
    }

    /// Refuses what cannot be run.
    pub(crate) fn check(&self) -> Result<()> {
        fn within<T: PartialOrd + std::fmt::Debug>(
            key: &str,
            values: &[T],
            allowed: RangeInclusive<T>,
        ) -> Result<()> {
            let (low, high) = (allowed.start(), allowed.end());
            match values.iter().find(|value| !allowed.contains(value)) {
                Some(value) => anyhow::bail!("{key}: {value:?} is not from {low:?} to {high:?}"),
                None => Ok(()),
            }
        }
        let sizes = self.block_sizes.iter().map(|size| size.0).collect_vec();
        let curves = (self.patterns.len() * self.read_percents.len()).saturating_mul(sizes.len());
        within(
            "patterns x read_percents x block_sizes",
            &[curves],
            1..=MAX_CURVES,
        )?;
        within("read_percents", &self.read_percents, 0..=100)?;
        within("block_sizes", &sizes, 512..=MAX_BLOCK_BYTES)?;
        within("loads", &self.loads, 1..=MAX_LOAD)?;
        within("max_load", &[self.max_load], 2..=MAX_LOAD)?;
        within("open_loop_shares", &self.open_loop_shares, 0.01..=10.0)?;
        within("scratch_size", &[self.scratch_size.0], 1 << 20..=u64::MAX)?;
        let (sample, open_sample) = (self.sample_seconds, self.open_loop_sample_seconds);
        for (key, seconds, least) in [
            ("curve_seconds", self.curve_seconds, 0.0),
            ("hold_seconds", self.hold_seconds, 0.0),
            ("ramp_seconds", self.ramp_seconds, 0.0),
            ("sample_seconds", sample, 0.02),
            ("min_seconds", self.min_seconds, 0.0),
            (
                "max_seconds",
                self.max_seconds,
                sample.max(self.min_seconds),
            ),
            ("open_loop_sample_seconds", open_sample, 0.02),
            ("open_loop_seconds", self.open_loop_seconds, open_sample),
            ("latency_seconds", self.latency_seconds, 1.0),
            ("steady_round_seconds", self.steady_round_seconds, 0.1),
        ] {
            within(key, &[seconds], least..=86_400.0)?;
        }
        let (load, size) = (self.loads.iter().max(), sizes.iter().max());
        if let (Some(&load), Some(&size)) = (load, size) {
            ensure!(
                u64::from(load) * size <= MAX_BUFFER_BYTES,
                "load {load} at {} needs more than the limit of 4 GiB of buffers",
                size_name(size)
            );
        }
        Ok(())
    }

    /// Every curve, in the order of measuring: neighbours in size follow one another.
    pub(crate) fn workloads(&self) -> Vec<Workload> {
        let sizes = self.block_sizes.iter().map(|size| size.0).sorted();
        iproduct!(&self.read_percents, &self.patterns, sizes)
            .map(|(&read_percent, &pattern, block_bytes)| Workload {
                pattern,
                read_percent,
                block_bytes,
            })
            .unique()
            .collect()
    }

    /// The highest load that a search of `workload` may try.
    pub(crate) fn highest_load(&self, workload: Workload) -> u32 {
        u64::from(self.max_load).min(MAX_BUFFER_BYTES / 4 / workload.block_bytes) as u32
    }

    /// The most jobs that any point may have, on a machine with this many cores.
    pub(crate) fn most_jobs(&self, cores: u32) -> u32 {
        match self.load_by {
            LoadBy::Depth => 1 << cores.ilog2(),
            LoadBy::Threads => self.loads.iter().copied().max().unwrap_or(self.max_load),
        }
    }

    /// The mixes that are held at their wall: the one with most writes, and pure reads.
    pub(crate) fn held_read_percents(&self) -> Vec<u8> {
        let most_writes = self.read_percents.iter().copied().min();
        let only_reads = self.read_percents.contains(&100).then_some(100);
        most_writes.into_iter().chain(only_reads).dedup().collect()
    }

    /// Refuses block sizes that the target cannot take.
    pub(crate) fn check_fits(&self, setup: &Setup) -> Result<()> {
        let sector = setup.sector_bytes;
        let most_jobs = self.most_jobs(setup.cores).max(1 << setup.cores.ilog2());
        for &Size(bytes) in &self.block_sizes {
            let name = size_name(bytes);
            ensure!(
                bytes.is_multiple_of(sector),
                "block size {name} is no multiple of its {sector}-byte blocks"
            );
            ensure!(
                bytes * u64::from(most_jobs) <= setup.target_bytes,
                "it offers {}: too little for {most_jobs} jobs at block size {name}",
                size_name(setup.target_bytes)
            );
        }
        Ok(())
    }

    pub(crate) fn writes(&self) -> bool {
        self.read_percents.iter().any(|&percent| percent < 100)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn checked(text: &str) -> Result<Plan, String> {
        let plan = Plan::parse(text).and_then(|plan| plan.check().map(|()| plan));
        plan.map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn the_built_in_plans_have_their_curves() {
        let curves = [QUICK, PAPER, FULL].map(|text| checked(text).unwrap().workloads().len());
        assert_eq!(curves, [9, 48, 80]);
    }

    #[test]
    fn a_plan_reads_the_same_however_it_is_typed() {
        assert_eq!(
            checked("Patterns = ['Sequential']\r\nblock_sizes = ['4 KiB', \"1MB\"]\r\n"),
            checked("patterns = [\"sequential\"]\nblock_sizes = [4096, \"1m\"]")
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("block_size = ['4k']", "unknown field `block_size`"),
            ("block_sizes = ['4q']", "`4q` is not a size"),
            ("read_percents = [101]", "read_percents: 101"),
            ("patterns = []", "patterns x"),
            ("\nloads = [1, 2", "line 2"),
            ("loads = [0]", "loads: 0"),
            ("loads = [4096]\nblock_sizes = ['4m']", "4 GiB of buffers"),
            ("ramp_seconds = nan", "ramp_seconds: NaN"),
            ("min_seconds = 5", "max_seconds: 0.72 is not from 5.0"),
        ] {
            let error = checked(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_size_reads_back_from_its_name(amount in 1..1024_u64, power in 0..5_u32) {
            let bytes = amount << (10 * power);
            prop_assert_eq!(size_name(bytes).parse::<Size>().unwrap(), Size(bytes));
        }

        #[test]
        fn any_size_is_in_range_or_refused(text in "[0-9e.,kKmMiIbBé -]{0,6}") {
            match checked(&format!("block_sizes = ['{text}']")) {
                Ok(plan) => prop_assert!((512..=MAX_BLOCK_BYTES).contains(&plan.block_sizes[0].0)),
                Err(error) => prop_assert!(error.contains("block_sizes"), "{}", error),
            }
        }
    }
}
