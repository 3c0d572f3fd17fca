//! The options that a result does not record: from flags, or worked out from its figures.
//!
//! fio's text names a job's mode, size, engine and depth. Its terse output, and its JSON before
//! version 2.3, name nothing.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_dataset::Point;

use super::job::measured_depth;
use crate::audit::BUSY_CORE_PERCENT;
use crate::fio::output::{Format, Group, Options};

/// A job that does nothing but I/O keeps at least this share of its depth outstanding.
const LEAST_DEPTH_SHARE: f64 = 0.6;
/// A job that has a rate to keep, and that fills this share of its depth, has fallen behind.
const FULL_DEPTH_SHARE: f64 = 0.9;

/// What the user knows of runs whose output does not tell. What the output does tell always wins.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "What text and terse output do not record")]
pub(super) struct Flags {
    /// fio's mode, such as randread, for terse output [default: by the job's name, if that holds
    /// `rand` or `seq`]
    #[arg(long, value_name = "MODE", ignore_case = true,
        value_parser = ["read", "write", "rw", "readwrite", "randread", "randwrite", "randrw"])]
    rw: Option<String>,
    /// Each job's queue depth in terse output: one for all runs, or one for each in turn, such as
    /// 1,2,4 [default: from IOPS and latency]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    iodepth: Vec<u32>,
    /// The jobs behind each line of terse output with group_reporting, listed in the same way
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    numjobs: Vec<u32>,
    /// How many lines of terse output each invocation of fio wrote, if the lines do not show it
    #[arg(long, value_name = "N")]
    pub lines_per_run: Option<NonZeroUsize>,
    /// Runs that did not fill their queue were held to a rate (fio's rate or rate_iops)
    #[arg(long)]
    rate_limited: bool,
    /// The runs used direct I/O, even if the disk statistics do not show their requests
    #[arg(long)]
    pub direct: bool,
}

/// The flags as they apply to each run without options, in turn.
pub(super) struct Stated<'a> {
    pub flags: &'a Flags,
    next_run: usize,
}

impl<'a> Stated<'a> {
    /// Fails unless the lists in `flags` fit this many runs.
    pub(super) fn new(flags: &'a Flags, runs: usize) -> Result<Self> {
        for (flag, list) in [("--iodepth", &flags.iodepth), ("--numjobs", &flags.numjobs)] {
            ensure!(
                list.len() <= 1 || list.len() == runs,
                "{flag} has {} values for {runs} runs that record none: give one for all, or one for each",
                list.len()
            );
        }
        Ok(Self { flags, next_run: 0 })
    }

    /// Gives `group` the options that JSON would have recorded.
    pub(super) fn complete(&mut self, group: &mut Group, format: Format) -> Result<()> {
        if group.options.is_empty() {
            let run = self.next_run;
            self.next_run += 1;
            let of_run = |list: &[u32]| list.get(run).or(list.first()).copied();
            if group.jobs == 1 {
                group.jobs = of_run(&self.flags.numjobs).unwrap_or(1);
            }
            group.options = vec![self.options(group, of_run(&self.flags.iodepth))?];
        } else if format == Format::Json {
            return Ok(());
        }
        let read_percent = read_percent(group).to_string();
        for options in &mut group.options {
            options.insert("rwmixread".into(), read_percent.clone());
            // Buffered I/O gives itself away in the disk's counters, and in blocked submissions.
            options.insert("direct".into(), "1".into());
        }
        Ok(())
    }

    fn options(&self, group: &Group, depth: Option<u32>) -> Result<Options> {
        let name = group.name.to_lowercase();
        let named = [("rand", "randrw"), ("seq", "rw")];
        let named = named.into_iter().find(|(word, _)| name.contains(word));
        let mode = (self.flags.rw.as_deref().map(str::to_lowercase))
            .or(named.map(|(_, mode)| mode.to_owned()))
            .context(
                "it does not record whether it was random: pass --rw, such as --rw randread",
            )?;
        let measured = measured_depth(group);
        let depth = (depth.or(measured.map(likeliest_depth)))
            .context("it records neither depth nor latency: pass --iodepth")?;
        ensure!(
            measured.is_none_or(|measured| measured < 1.2 * f64::from(depth) + 0.5),
            "its IOPS and latency show a depth of {:.0} a job, not {depth}: check --iodepth and --numjobs",
            measured.unwrap_or(0.0)
        );
        ensure!(has_one_size(group), "its reads and writes differ in size");
        let options = [
            ("rw", mode),
            ("bs", block_bytes(group).to_string()),
            ("iodepth", depth.to_string()),
            ("numjobs", group.jobs.to_string()),
            // Any engine that keeps the depth will do.
            ("ioengine", "posixaio".to_owned()),
        ];
        Ok(options.map(|(name, value)| (name.to_owned(), value)).into())
    }

    /// Neither format records a rate limit, but by Little's law it leaves the queue partly empty.
    pub(super) fn allow_for_rate(&self, point: &mut Point, group: &Group) -> Result<()> {
        let outstanding = measured_depth(group).map(|depth| depth * f64::from(group.jobs));
        let share = outstanding.map_or(1.0, |outstanding| outstanding / f64::from(point.load));
        if self.flags.rate_limited && share < FULL_DEPTH_SHARE {
            point.offered_bytes_per_s = Some(point.bytes_per_s);
            return Ok(());
        }
        ensure!(
            share >= LEAST_DEPTH_SHARE
                || group.cpu_percent >= LEAST_DEPTH_SHARE * BUSY_CORE_PERCENT,
            "only {:.0}% of its load of {} was outstanding, as with a rate limit, thinktime or \
             fsync: if it was a rate limit, pass --rate-limited",
            100.0 * share,
            point.load
        );
        Ok(())
    }
}

/// A job is a little short of its depth on average, and most depths are powers of two.
fn likeliest_depth(measured: f64) -> u32 {
    let power = (0.98 * measured).log2().ceil().max(0.0).exp2();
    (if measured > 0.9 * power {
        power
    } else {
        measured.round().max(1.0)
    }) as u32
}

/// IOPS are recorded as whole numbers, so the size is only roughly known.
fn block_bytes(group: &Group) -> u64 {
    let size = (group.read_bytes as f64 + group.written_bytes as f64) / group.ios as f64;
    let steps = (9..=30).rev().map(|power| f64::from(1 << power));
    let mut roundest = steps.map(|step| (size / step).round() * step);
    let is_near = |rounded: &f64| (rounded / size - 1.0).abs() < 0.01 + 2.0 / group.iops();
    roundest.find(is_near).unwrap_or(size) as u64
}

/// Whether reads have the same share of the requests as of the bytes, give or take the rounding of IOPS.
fn has_one_size(group: &Group) -> bool {
    let of_requests = group.read_ios as f64 / group.ios as f64;
    let of_bytes = group.read_bytes as f64 / (group.read_bytes as f64 + group.written_bytes as f64);
    (of_requests - of_bytes).abs() < 0.01 + 2.0 * f64::from(group.jobs) / group.iops()
}

/// The roundest share of reads that chance allows, so that one mix stays one curve.
fn read_percent(group: &Group) -> u8 {
    let bytes = group.read_bytes as f64 + group.written_bytes as f64;
    let percent = 100.0 * group.read_bytes as f64 / bytes;
    let chance = 0.3 + 4.0 * (percent * (100.0 - percent) / group.ios as f64).sqrt();
    let roundest = [10.0, 5.0, 1.0].map(|step: f64| (percent / step).round() * step);
    let is_near = |rounded: &f64| (rounded - percent).abs() < chance;
    roundest
        .into_iter()
        .find_or_last(is_near)
        .unwrap_or(percent) as u8
}
