//! What a group of fio jobs was asked to do, by its options and fio's defaults.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssdwall_dataset::{Pattern, Workload};
use ssdwall_input::units::{parse_duration, parse_size};

use crate::fio::output::{Group, Options};

/// These keep one request outstanding, whatever `iodepth` says.
const SYNCHRONOUS_ENGINES: [&str; 7] = [
    "sync", "psync", "vsync", "pvsync", "pvsync2", "mmap", "splice",
];
/// These go through the page cache unless `direct` is set.
const FILE_ENGINES: [&str; 4] = ["libaio", "io_uring", "posixaio", "windowsaio"];
/// These spin, so that a busy core is no sign of a limit.
const POLLING_ENGINES: [&str; 3] = ["spdk", "xnvme", "libblkio"];
/// These never touch a drive's data.
const IDLE_ENGINES: [&str; 6] = ["null", "cpuio", "net", "filecreate", "filestat", "falloc"];
/// The first fio whose io_uring engine does not round `iodepth` up to a power of two.
const EXACT_URING_DEPTH: (u32, u32) = (3, 39);

/// One job's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Job {
    pub workload: Workload,
    /// The requests that it kept outstanding.
    pub depth: u32,
    /// The rate that it was held to.
    pub bytes_per_s: Option<f64>,
    pub ramp_s: f64,
    /// How long it was to run, if only time could end it.
    pub duration_s: Option<f64>,
    /// Its `numjobs`.
    pub clones: u32,
    /// Whether it names a file, which may have holes, and not a device.
    pub is_on_file: bool,
    pub is_buffered: bool,
    pub is_polled: bool,
}

/// The settings of each job that `group` lists.
pub(super) fn jobs(group: &Group, fio_version: &str) -> Result<Vec<Job>> {
    let jobs = group
        .options
        .iter()
        .map(|options| Typed(options).job(group, fio_version));
    jobs.collect()
}

/// The mean number of requests outstanding in each job, by Little's law.
pub(super) fn measured_depth(group: &Group) -> Option<f64> {
    Some(group.iops() * group.latency.mean_ms? / 1e3 / f64::from(group.jobs))
}

struct Typed<'a>(&'a Options);

impl Typed<'_> {
    /// The value under any of an option's names.
    fn get(&self, names: &[&str]) -> Option<&str> {
        names
            .iter()
            .find_map(|name| self.0.get(*name))
            .map(|value| value.trim())
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(&[name])
            .is_some_and(|value| !["0", "false"].contains(&value))
    }

    fn read<T>(&self, names: &[&str], parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let read =
            |value| parse(value).with_context(|| format!("cannot read {}={value}", names[0]));
        self.get(names).map(read).transpose()
    }

    fn job(&self, group: &Group, fio_version: &str) -> Result<Job> {
        for varying in [
            "bssplit",
            "bsrange",
            "blocksize_range",
            "read_iolog",
            "thinktime",
            "latency_target",
        ] {
            ensure!(
                !self.is_on(varying),
                "with {varying}, it has no one size and load"
            );
        }
        let workload = self.workload()?;
        let engine = self.get(&["ioengine"]);
        let is_among = |engines: &[&str]| engine.is_none_or(|name| engines.contains(&name));
        if let Some(idle) = engine.filter(|name| IDLE_ENGINES.contains(name)) {
            bail!("ioengine={idle} does no I/O to a drive");
        }
        let is_direct = self.is_on("direct") || self.get(&["buffered"]) == Some("0");
        let typed = self
            .read(&["iodepth"], |value| value.parse::<u32>().ok())?
            .unwrap_or(1)
            .max(1);
        let depth = match engine {
            // The default engine is synchronous, except on Windows.
            None if measured_depth(group).is_some_and(|depth| depth > 1.5) => typed,
            _ if is_among(&SYNCHRONOUS_ENGINES) => 1,
            Some("libaio") if !is_direct => 1,
            Some("io_uring" | "io_uring_cmd") if version(fio_version) < Some(EXACT_URING_DEPTH) => {
                typed.checked_next_power_of_two().unwrap_or(typed)
            }
            _ => typed,
        };
        let reaps_without_waiting =
            self.get(&["iodepth_batch_complete_min", "iodepth_batch_complete"]) == Some("0");
        let runtime_s = self.read(&["runtime", "timeout"], seconds)?;
        Ok(Job {
            workload,
            depth,
            bytes_per_s: self.rate(workload)?,
            ramp_s: self.read(&["ramp_time"], seconds)?.unwrap_or(0.0),
            duration_s: runtime_s
                .filter(|_| self.is_on("time_based") && self.get(&["ss", "steadystate"]).is_none()),
            clones: self
                .read(&["numjobs"], |value| value.parse().ok())?
                .unwrap_or(1),
            is_on_file: self
                .get(&["directory", "filename"])
                .is_some_and(|path| !path.starts_with("/dev")),
            is_buffered: !is_direct && (is_among(&SYNCHRONOUS_ENGINES) || is_among(&FILE_ENGINES)),
            is_polled: self.is_on("hipri")
                || self.is_on("sqthread_poll")
                || reaps_without_waiting
                || engine
                    .is_some_and(|name| POLLING_ENGINES.iter().any(|known| name.contains(known))),
        })
    }

    fn workload(&self) -> Result<Workload> {
        let mode = self.get(&["rw", "readwrite"]).unwrap_or("read");
        // A suffix, as in `randread:8`, only changes how offsets are drawn.
        let mode = mode.split(':').next().unwrap_or(mode);
        let (pattern, direction) = match mode.strip_prefix("rand") {
            Some(direction) => match self.get(&["percentage_random"]) {
                None | Some("100") => (Pattern::Random, direction),
                Some("0") => (Pattern::Sequential, direction),
                Some(share) => bail!("percentage_random={share} is neither random nor sequential"),
            },
            None => (Pattern::Sequential, mode),
        };
        let percent = |value: &str| {
            value
                .trim_end_matches('%')
                .parse()
                .ok()
                .filter(|&n: &u8| n <= 100)
        };
        let writes = self.read(&["rwmixwrite"], percent)?;
        let read_percent = match direction {
            "read" => 100,
            "write" => 0,
            "rw" | "readwrite" => self
                .read(&["rwmixread"], percent)?
                .or(writes.map(|n| 100 - n))
                .unwrap_or(50),
            _ => bail!("rw={mode} is not a workload of reads and writes"),
        };
        let sizes = self
            .read(&["bs", "blocksize"], by_direction)?
            .unwrap_or_default();
        let sizes = used(sizes.map(|size| size.unwrap_or(4096)), read_percent);
        let block_bytes = sizes
            .dedup()
            .exactly_one()
            .ok()
            .context("its reads and writes differ in size")?;
        Ok(Workload {
            pattern,
            read_percent,
            block_bytes,
        })
    }

    /// fio limits each direction on its own.
    fn rate(&self, workload: Workload) -> Result<Option<f64>> {
        let limit = |name, unit: u64| -> Result<Option<f64>> {
            let limits = self.read(&[name], by_direction)?.unwrap_or_default();
            let limits = used(limits, workload.read_percent).map(|limit| limit.filter(|&n| n > 0));
            Ok(limits.map(|limit| Some(limit? as f64 * unit as f64)).sum())
        };
        Ok(limit("rate_iops", workload.block_bytes)?.or(limit("rate", 1)?))
    }
}

/// The values for reads and for writes in `4k`, `4k,8k` or `,8k`.
fn by_direction(text: &str) -> Option<[Option<u64>; 2]> {
    let parts = text.split(',').collect_vec();
    let size = |part: &str| match part.trim() {
        "" => Some(None),
        size => parse_size(size).ok().map(Some),
    };
    Some([size(parts[0])?, size(parts.get(1).unwrap_or(&parts[0]))?])
}

/// Of the values for reads and for writes, those that a workload uses.
fn used<T>([read, write]: [T; 2], read_percent: u8) -> impl Iterator<Item = T> {
    let used = [
        (read_percent > 0).then_some(read),
        (read_percent < 100).then_some(write),
    ];
    used.into_iter().flatten()
}

/// A time, in seconds unless it has a unit.
fn seconds(text: &str) -> Option<f64> {
    Some(parse_duration(&text.to_lowercase()).ok()?.as_secs_f64())
}

/// The first two numbers of `fio-3.33-12-gabc`.
fn version(text: &str) -> Option<(u32, u32)> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok())
        .next_tuple()
}
