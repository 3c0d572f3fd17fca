//! What a heading says that its column holds.

use itertools::{Itertools, iproduct};
use ssdwall_input::units;

/// What a column holds.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    /// Requests outstanding, over all jobs.
    Load,
    Depth,
    Jobs,
    /// Machines that each ran the jobs.
    Hosts,
    /// Part of the drive's name.
    Name,
    /// Words on the workload.
    Workload,
    /// fio's `rw` option, where `read` alone is sequential.
    FioMode,
    /// Whether offsets are random: 0 or 1, or a percentage.
    Randomness,
    ReadPercent,
    WritePercent,
    /// With the bytes in its unit.
    RequestSize(u64),
    /// A size that may be the request's or the drive's, with the bytes in its unit if that is stated.
    Size(Option<u64>),
    Rate(Rate),
}

/// A column of results.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rate {
    pub unit: Unit,
    /// The rest of its heading, which tells it from other such columns.
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    BytesPerS(f64),
    /// A bandwidth whose heading gives no unit.
    Unstated,
    /// With the requests per second that 1 stands for.
    Iops(f64),
}

impl Unit {
    pub(super) fn parse(text: &str) -> anyhow::Result<Self> {
        units::refuse_ambiguous(text)?;
        let rate = rate(&ssdwall_table::column_key(text));
        let stated = rate.filter(|rate| rate.label.is_empty() && rate.unit != Self::Unstated);
        Ok(anyhow::Context::context(stated, "write a unit such as MB/s, KiB/s or IOPS")?.unit)
    }
}

const BANDWIDTH_WORDS: [&str; 5] = ["bandwidth", "bw", "throughput", "speed", "rate"];

fn words(key: &str) -> Vec<&str> {
    let words = key.split(|c: char| "_()[]（）,:".contains(c));
    words.filter(|word| !word.is_empty()).collect()
}

/// The role of the column whose key is `key`.
pub(super) fn role(key: &str) -> Option<Role> {
    // A remark in brackets, as in `Load (depth x jobs)`, changes no role.
    let head = key.split(['(', '[', '（']).next()?.replace(['_', '#'], "");
    let per_job = [
        "/thread",
        "perthread",
        "/job",
        "perjob",
        "/worker",
        "perworker",
    ];
    let of_one_job = per_job.iter().find_map(|ending| head.strip_suffix(ending));
    Some(match of_one_job.unwrap_or(&head) {
        "depth" | "iodepth" | "queuedepth" | "qd" | "qdepth" => Role::Depth,
        "outstanding" | "outstandingio" | "outstandingios" | "oio" if of_one_job.is_some() => {
            Role::Depth
        }
        _ if of_one_job.is_some() => return None,
        "outstanding" | "outstandingio" | "outstandingios" | "oio" | "load" | "concurrency"
        | "totaldepth" | "totalqueuedepth" | "totalqd" => Role::Load,
        "jobs" | "numjobs" | "threads" | "threadcount" | "workers" | "processes" => Role::Jobs,
        "hosts" | "clients" | "nodes" => Role::Hosts,
        "drive" | "device" | "disk" | "ssd" | "model" | "serial" | "firmware" | "host" | "name"
        | "curve" | "series" | "label" => Role::Name,
        "workload" | "pattern" | "access" | "accesspattern" | "type" | "iotype" | "operation"
        | "direction" | "test" | "mode" => Role::Workload,
        "rw" => Role::FioMode,
        "random" | "random%" | "%random" if rate(key).is_none() => Role::Randomness,
        "readpercent" | "readpct" | "read%" | "%read" | "rwmixread" => Role::ReadPercent,
        "writepercent" | "writepct" | "write%" | "%write" | "rwmixwrite" => Role::WritePercent,
        "size" | "capacity" => Role::Size(stated_size_unit(key)),
        head if is_request_size(head) => Role::RequestSize(stated_size_unit(key).unwrap_or(1)),
        _ => Role::Rate(rate(key)?),
    })
}

fn is_request_size(head: &str) -> bool {
    let names = [
        "block",
        "blocksize",
        "bs",
        "iosize",
        "requestsize",
        "transfersize",
    ];
    let mut endings = names.iter().filter_map(|name| head.strip_prefix(name));
    endings.any(|ending| ending.is_empty() || size_unit(ending).is_some())
}

/// The bytes in the unit that ends a heading, such as `Block size (KiB)`.
pub(super) fn stated_size_unit(key: &str) -> Option<u64> {
    let last = *words(key).last()?;
    size_unit(last).or(["kb", "kib"]
        .iter()
        .any(|unit| last.ends_with(unit))
        .then_some(1024))
}

pub(super) fn size_unit(word: &str) -> Option<u64> {
    let word = if word == "bytes" { "b" } else { word };
    units::parse_size(&format!("1{word}"))
        .ok()
        .filter(|_| word.starts_with(char::is_alphabetic))
}

/// What a heading says of a column of results. `None` if it names neither a rate nor a unit of one.
pub(super) fn rate(key: &str) -> Option<Rate> {
    let mut words = words(key);
    // A unit may span words, as in `mb_per_s`.
    let mut spans = iproduct!(0..words.len(), [3, 2, 1]).map(|(at, length)| at..at + length);
    let stated =
        spans.find_map(|s| Some((units::bytes_per_s(&words.get(s.clone())?.concat())?, s)));
    let unit = match stated {
        Some((scale, span)) => {
            words.drain(span);
            Unit::BytesPerS(scale)
        }
        None if let Some(scale) = take_iops(&mut words) => Unit::Iops(scale),
        None if words.iter().any(|word| BANDWIDTH_WORDS.contains(word)) => Unit::Unstated,
        None => return None,
    };
    // elbencho's `[first]` is the rate while all its threads were running, and so at the stated load.
    let fillers = ["in", "bytes", "mean", "avg", "average", "total"];
    let is_filler =
        |word: &str| fillers.contains(&word) || word == "first" && key.ends_with("[first]");
    let label = words
        .iter()
        .filter(|word| !BANDWIDTH_WORDS.contains(word) && !is_filler(word));
    Some(Rate {
        unit,
        label: label.format(" ").to_string(),
    })
}

/// Takes `IOPS` out of `words`, and gives its multiplier: `kIOPS`, `K IOPS`, `IOPS (K)`, `IOPS x 1000`.
/// Elsewhere, a `K` or a number belongs to a block size or a name.
fn take_iops(words: &mut Vec<&str>) -> Option<f64> {
    words.retain(|word| !["in", "x", "×"].contains(word));
    let at = words.iter().position(|word| word.ends_with("iops"))?;
    let own = units::multiplier(words.remove(at).trim_end_matches("iops"))?;
    let at = if matches!(words[..], ["k" | "m"]) {
        0
    } else {
        at
    };
    let beside = words.get(at).and_then(|word| units::multiplier(word));
    Some(beside.inspect(|_| _ = words.remove(at)).unwrap_or(own))
}
