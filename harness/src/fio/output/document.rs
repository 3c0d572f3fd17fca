//! The fields of fio's JSON that we use. Only those that some version lacks are optional.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

/// fio's options, as the strings that were typed.
pub type Options = std::collections::BTreeMap<String, String>;

/// The form in which fio reported.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    /// `--output-format=json`, the only one that echoes the options that were typed.
    #[default]
    Json,
    /// The default.
    Text,
    /// `--minimal`.
    Terse,
}

#[derive(Default, Deserialize)]
pub(super) struct Document {
    #[serde(skip)]
    pub format: Format,
    #[serde(rename = "fio version")]
    pub version: String,
    pub timestamp_ms: Option<u64>,
    /// An object, or from some clients a list with one object for each host.
    #[serde(rename = "global options", default)]
    pub global_options: Value,
    #[serde(alias = "client_stats")]
    pub jobs: Vec<Entry>,
    #[serde(default)]
    pub disk_util: Vec<Disk>,
}

impl Document {
    /// The bytes in one unit of `io_bytes`, which held KiB until `io_kbytes` was added.
    pub(super) fn io_bytes_unit(&self) -> u64 {
        let has_kbytes =
            (self.jobs.iter()).any(|e| e.read.io_kbytes.or(e.write.io_kbytes).is_some());
        let in_bytes = has_kbytes || self.format == Format::Text;
        if in_bytes { 1 } else { 1024 }
    }

    /// Moves what `unified_rw_reporting` calls mixed to the one direction that its job had.
    pub(super) fn assign_unified(&mut self) -> Result<()> {
        for at in 0..self.jobs.len() {
            let entry = &mut self.jobs[at];
            let is_apart = entry.read.runtime > 0 || entry.write.runtime > 0;
            let Some(mixed) = entry.mixed.take().filter(|d| d.runtime > 0 && !is_apart) else {
                continue;
            };
            let options = self.options_of(&self.jobs[at]).unwrap_or_default();
            let mode = options.get("rw").or(options.get("readwrite"));
            let entry = &mut self.jobs[at];
            // A group shows the options of its first section alone.
            let is_one_section =
                entry.summed_jobs(Some(&options), mixed.runtime) == typed_jobs(Some(&options));
            match mode
                .filter(|_| is_one_section)
                .map(|mode| mode.trim_start_matches("rand"))
            {
                Some("read") => entry.read = mixed,
                Some("write") => entry.write = mixed,
                _ => bail!(
                    "job `{}` reports reads and writes together: run fio with unified_rw_reporting=both, or without it",
                    entry.jobname
                ),
            }
        }
        Ok(())
    }

    /// The global options overlaid with the entry's own, if this fio echoes them.
    pub(super) fn options_of(&self, entry: &Entry) -> Option<Options> {
        let global = match &self.global_options {
            Value::Array(hosts) => {
                (hosts.iter()).find(|host| host["hostname"].as_str() == entry.hostname.as_deref())
            }
            shared => Some(shared),
        };
        let typed = [global, entry.options.as_ref()].into_iter().flatten();
        let options: Options = typed
            .filter_map(Value::as_object)
            .flatten()
            .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
            .collect();
        (!options.is_empty() || entry.options.is_some()).then_some(options)
    }
}

/// One job, or with `group_reporting` one group.
#[derive(Default, Deserialize)]
pub(super) struct Entry {
    pub jobname: String,
    pub groupid: i64,
    pub hostname: Option<String>,
    pub error: i64,
    #[serde(rename = "job options")]
    pub options: Option<Value>,
    #[serde(default)]
    pub read: Direction,
    #[serde(default)]
    pub write: Direction,
    /// All directions together, with `unified_rw_reporting`.
    pub mixed: Option<Direction>,
    /// Whole seconds since fio started.
    pub elapsed: Option<u64>,
    pub job_runtime: Option<u64>,
    pub usr_cpu: f64,
    pub sys_cpu: f64,
}

impl Entry {
    /// The jobs behind it. `group_reporting` shows only the first section's `numjobs`, so the summed time of all
    /// jobs counts too.
    pub(super) fn summed_jobs(&self, options: Option<&Options>, runtime_ms: u64) -> u32 {
        let timed = (self.job_runtime.unwrap_or(0) as f64 / runtime_ms.max(1) as f64).round();
        typed_jobs(options).max(timed as u32)
    }
}

fn typed_jobs(options: Option<&Options>) -> u32 {
    let typed = options.and_then(|options| options.get("numjobs")?.parse().ok());
    typed.unwrap_or(1).max(1)
}

#[derive(Default, Deserialize)]
pub(super) struct Direction {
    pub io_bytes: u64,
    pub io_kbytes: Option<u64>,
    pub iops: f64,
    /// Milliseconds.
    pub runtime: u64,
    pub total_ios: Option<u64>,
    pub slat_ns: Option<Times>,
    pub lat_ns: Option<Times>,
    pub clat_ns: Option<Times>,
    /// Microseconds, before fio 2.99.
    pub lat: Option<Times>,
    pub clat: Option<Times>,
    pub slat: Option<Times>,
}

impl Direction {
    pub(super) fn ios(&self) -> u64 {
        let from_rate = (self.iops * self.runtime as f64 / 1e3).round() as u64;
        self.total_ios.unwrap_or(from_rate)
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Times {
    pub mean: f64,
    #[serde(default)]
    pub max: f64,
    #[serde(default)]
    pub percentile: BTreeMap<String, f64>,
}

/// One device's counters, as fio's `disk_util` gives them. Times are in milliseconds.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Disk {
    /// The kernel's name for it.
    pub name: String,
    /// Its server, in client/server mode.
    pub hostname: Option<String>,
    /// Reads completed.
    pub read_ios: u64,
    /// Writes completed.
    pub write_ios: u64,
    /// Reads merged.
    pub read_merges: u64,
    /// Writes merged.
    pub write_merges: u64,
    /// The summed time of reads. It can be negative, or near 2^64, if the counter wrapped.
    pub read_ticks: i128,
    /// The summed time of writes.
    pub write_ticks: i128,
    /// Percent of the time that it was busy.
    pub util: f64,
}
