//! What the columns of a table of curves mean.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use ssdwall_input::units;

use super::description::Description;

/// What a column holds.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Load,
    Depth,
    Jobs,
    /// Part of the drive's name.
    Name,
    /// Words on the workload.
    Workload,
    /// fio's `rw` option, where `read` alone is sequential.
    FioMode,
    ReadPercent,
    WritePercent,
    /// With the bytes in its unit.
    BlockSize(u64),
    Rate(Rate),
}

/// A column of results.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rate {
    pub unit: Unit,
    /// The rest of its heading, which tells it from other such columns.
    pub label: String,
}

/// From the most to the least telling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    BytesPerS(f64),
    Unstated,
    /// With the requests per second that 1 stands for.
    Iops(f64),
}

/// Headings that mark a statistic of the results, and not another curve.
const STATISTICS: [&str; 14] = [
    "min", "max", "std", "stddev", "stdev", "sd", "dev", "error", "err", "low", "high", "offered",
    "percent", "%",
];
const BANDWIDTH_WORDS: [&str; 5] = ["bandwidth", "bw", "throughput", "speed", "rate"];

/// The role of the column whose key is `key`.
pub(super) fn role(key: &str) -> Option<Role> {
    let words = key
        .split(|c: char| "_()[]（）,:".contains(c))
        .filter(|w| !w.is_empty())
        .collect_vec();
    // A remark in brackets, as in `Load (depth x jobs)`, changes no role.
    let head = key.split(['(', '[', '（']).next()?.replace('_', "");
    Some(match head.as_str() {
        "load" | "outstanding" | "outstandingio" | "outstandingios" | "oio" | "concurrency" => {
            Role::Load
        }
        "depth" | "iodepth" | "queuedepth" | "qd" | "qdepth" => Role::Depth,
        "jobs" | "numjobs" | "threads" | "workers" => Role::Jobs,
        "drive" | "device" | "disk" | "ssd" | "model" | "serial" | "firmware" | "host" | "name"
        | "curve" | "series" | "label" => Role::Name,
        "workload" | "pattern" | "access" | "accesspattern" | "type" | "iotype" | "operation"
        | "direction" | "test" | "mode" => Role::Workload,
        "rw" => Role::FioMode,
        "readpercent" | "readpct" | "read%" | "%read" | "rwmixread" => Role::ReadPercent,
        "writepercent" | "writepct" | "write%" | "%write" | "rwmixwrite" => Role::WritePercent,
        "blockkib" | "blockkb" | "blocksizekib" | "blocksizekb" | "bskib" | "bskb" => {
            Role::BlockSize(1024)
        }
        "blockbytes" | "blocksize" | "blocksizebytes" | "block" | "bs" | "iosize"
        | "requestsize" | "size" => {
            let in_kib = words.iter().any(|word| ["k", "kb", "kib"].contains(word));
            Role::BlockSize(if in_kib { 1024 } else { 1 })
        }
        _ => Role::Rate(rate(words)?),
    })
}

fn rate(mut words: Vec<&str>) -> Option<Rate> {
    if words.iter().any(|word| STATISTICS.contains(word)) {
        return None;
    }
    // A unit may span words, as in `mb_per_s`.
    let spans = itertools::iproduct!(0..words.len(), [3, 2, 1]);
    let mut spans = spans.map(|(at, length)| at..at + length);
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
    let fillers = ["in", "bytes", "mean", "avg", "average", "total"];
    words.retain(|word| !BANDWIDTH_WORDS.contains(word) && !fillers.contains(word));
    Some(Rate {
        unit,
        label: words.join(" "),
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

/// The columns that are read, by position.
pub(super) struct Columns {
    /// All but the results.
    pub settings: Vec<(usize, Role)>,
    /// One for each curve that a row adds to.
    pub rates: Vec<(usize, Rate)>,
    /// Whether those are one column of reads and one of writes.
    pub are_reads_and_writes: bool,
}

impl Columns {
    pub(super) fn new(keys: &[String]) -> Result<Self> {
        let roles = keys
            .iter()
            .enumerate()
            .filter_map(|(at, key)| Some((at, role(key)?)));
        let (mut rates, mut settings): (Vec<_>, Vec<_>) =
            roles.partition_map(|(at, role)| match role {
                Role::Rate(rate) => itertools::Either::Left((at, rate)),
                setting => itertools::Either::Right((at, setting)),
            });
        if settings.iter().any(|(_, role)| *role == Role::ReadPercent) {
            settings.retain(|(_, role)| *role != Role::WritePercent);
        }
        let is_load =
            |(_, role): &(usize, Role)| matches!(role, Role::Load | Role::Depth | Role::Jobs);
        if rates.is_empty() || !settings.iter().any(is_load) {
            bail!(
                "a table of curves needs a heading for load (`load`, `iodepth` or `threads`) and \
                 one for bandwidth (`MB/s`, `bytes_per_s` or `IOPS`); found: {:.300}",
                keys.join(", ")
            );
        }
        if let Some(key) = keys
            .iter()
            .filter(|key| role(key).is_some())
            .duplicates()
            .next()
        {
            bail!("two columns are called `{key}`: name each for its curve");
        }
        for [(first, role), (second, other)] in settings.iter().array_combinations() {
            ensure!(
                role != other || matches!(role, Role::Name | Role::Workload),
                "the columns `{}` and `{}` mean the same: remove one",
                keys[*first],
                keys[*second]
            );
        }
        // The same results often stand in several units, or as a total beside its parts.
        let rank = |(_, rate): &(usize, Rate)| {
            let is_iops = matches!(rate.unit, Unit::Iops(_));
            (is_iops, rate.unit == Unit::Unstated, !rate.label.is_empty())
        };
        let best = rates.iter().map(rank).min();
        rates.retain(|rate| Some(rank(rate)) == best);
        let rates = rates
            .into_iter()
            .unique_by(|(_, rate)| rate.label.clone())
            .collect_vec();
        Ok(Self {
            settings,
            are_reads_and_writes: are_reads_and_writes(&rates),
            rates,
        })
    }
}

fn are_reads_and_writes(rates: &[(usize, Rate)]) -> bool {
    let reads = |rate: &Rate| Description::of(&rate.label).read_percent;
    let shares = rates.iter().map(|(_, rate)| reads(rate));
    shares.sorted().eq([Some(0), Some(100)])
}
