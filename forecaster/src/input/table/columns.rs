//! What the names of a table's columns state.

use itertools::Itertools;
use ssdwall_input::units;
use ssdwall_table::column_key;

use super::cells;
use crate::input::options::TableOptions;
use crate::series::ValueUnit;
use crate::time::TimeUnit;

#[rustfmt::skip]
pub(super) const TIMES: [&str; 12] = [
    "timestamp", "datetime", "time", "date", "ds", "ts", "t", "second", "seconds", "epoch", "day", "month",
];
pub(super) const VALUES: [&str; 2] = ["value", "y"];
#[rustfmt::skip]
const SERIES: [&str; 13] = [
    "series", "unique_id", "series_id", "item_id", "device", "disk", "drive", "volume", "host", "hostname", "#_hostname",
    "instance", "name",
];
/// A date may be spread over the first two or more of these.
pub(super) const DATE_PARTS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];

fn words(key: &str) -> impl DoubleEndedIterator<Item = &str> {
    key.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

pub(super) fn has_word(key: &str, wanted: &[&str]) -> bool {
    words(key).any(|word| wanted.contains(&word))
}

pub(super) fn position(keys: &[String], names: &[&str]) -> Option<usize> {
    names
        .iter()
        .find_map(|name| keys.iter().position(|key| key == name))
}

/// The column called `time` or the like, or else one whose name starts so, such as `Timestamp [ms]`.
pub(super) fn time(keys: &[String]) -> Option<usize> {
    let starts_so = |key: &String| {
        words(key)
            .next()
            .is_some_and(|word| TIMES[..4].contains(&word))
    };
    let by_start = || keys.iter().position(starts_so);
    position(keys, &TIMES[..11])
        .or_else(by_start)
        .or_else(|| position(keys, &TIMES))
}

pub(super) fn holds_days(key: &str) -> bool {
    ["date", "day", "ds"].contains(&key)
}

/// The columns that may name a row's series.
pub(super) fn series(keys: &[String]) -> Vec<usize> {
    // Outside sar's tables, `dev` may be a deviation.
    let sars = position(keys, &["tps"]).map(|_| "dev");
    let names = sars.into_iter().chain(SERIES);
    names.filter_map(|name| position(keys, &[name])).collect()
}

/// The column of sizes, if another holds addresses, so that each row must be a request.
pub(super) fn request_sizes(keys: &[String]) -> Option<usize> {
    let named = |names: &[&str]| keys.iter().position(|key| has_word(key, names));
    named(&["offset", "lba", "lbn", "sector", "address", "blkno"])?;
    named(&["size", "length", "len", "bytes", "sectors"])
}

/// The unit that a name such as `time_ms` states.
pub(super) fn time_unit(key: &str) -> Option<TimeUnit> {
    words(key).find_map(|word| match word {
        "ns" | "nsec" | "nanoseconds" => Some(TimeUnit::Ns),
        "us" | "µs" | "usec" | "microseconds" => Some(TimeUnit::Us),
        "ms" | "msec" | "millis" | "milliseconds" => Some(TimeUnit::Ms),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(TimeUnit::S),
        "min" | "minute" | "minutes" => Some(TimeUnit::Min),
        "h" | "hour" | "hours" => Some(TimeUnit::H),
        "day" | "days" => Some(TimeUnit::D),
        _ => None,
    })
}

/// The last rate in a heading: `read (MB/s)`, `write_iops`, `bytes_per_s`, `IOPS (thousands)`.
pub(super) fn rate(heading: &str) -> Option<ValueUnit> {
    let heading = heading.replace("_per_", "/").replace(" per ", "/");
    let words = heading.split(|c: char| " _()[],:".contains(c));
    let words = words.filter(|word| !word.is_empty()).collect_vec();
    let (at, unit) = (0..words.len())
        .rev()
        .find_map(|at| Some((at, rate_of_word(words[at])?)))?;
    // Any other words after it, as in `IOPS limit`, leave the unit in doubt.
    let times = match words[at + 1..] {
        [] => 1.0,
        [.., last] if let Some(times) = units::multiplier(last) => times,
        [direction]
            if ["read", "writ"]
                .iter()
                .any(|start| direction.to_lowercase().starts_with(start)) =>
        {
            1.0
        }
        _ => return None,
    };
    Some(ValueUnit {
        size: times * unit.size,
        ..unit
    })
}

fn rate_of_word(word: &str) -> Option<ValueUnit> {
    let lower = word.to_lowercase();
    // iostat's own headings, whose kB and MB are binary.
    let as_iostat = match lower.strip_prefix(['r', 'w']) {
        Some("/s") => "iops",
        Some("kb/s") => "KiB/s",
        Some("mb/s") => "MiB/s",
        _ => word,
    };
    // `bps` and `mbps` could be bits, and so state nothing.
    cells::rate(as_iostat)
        .filter(|_| word.contains('/') || word.ends_with("Bps") || lower.ends_with("iops"))
}

/// The amount that a name such as `sectors_read` or `size_kib` states.
pub(super) fn amount(key: &str) -> Option<ValueUnit> {
    words(key)
        .rev()
        .filter(|word| word.len() > 1)
        .find_map(cells::amount)
}

/// How much a row looks like a header: by the names that are looked for, then by its number of words.
pub(super) fn header_score(keys: &[String], options: &TableOptions) -> usize {
    let given = options
        .value_column
        .iter()
        .chain(&options.time_column)
        .chain(&options.size_column)
        .chain(&options.series_column);
    let known = given
        .filter(|name| keys.contains(&column_key(name)))
        .count()
        + [time(keys), position(keys, &VALUES)]
            .iter()
            .flatten()
            .count();
    let named = keys
        .iter()
        .filter(|key| key.starts_with(char::is_alphabetic))
        .count();
    known * 1_000 + named.min(999)
}
