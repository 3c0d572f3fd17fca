//! Recognises a table's columns by their names.

use ssdwall_table::column_key;

use super::options::TableOptions;
use crate::time::TimeUnit;

const TIMES: [&str; 11] = [
    "timestamp",
    "datetime",
    "time",
    "date",
    "ds",
    "ts",
    "t",
    "second",
    "seconds",
    "epoch",
    "day",
];
pub(super) const VALUES: [&str; 2] = ["value", "y"];
const SERIES: [&str; 13] = [
    "series",
    "unique_id",
    "series_id",
    "item_id",
    "device",
    "disk",
    "drive",
    "volume",
    "host",
    "hostname",
    "#_hostname",
    "instance",
    "name",
];
/// A date may be spread over the first three or more of these.
pub(super) const DATE_PARTS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];

fn words(key: &str) -> impl Iterator<Item = &str> {
    key.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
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
    position(keys, &TIMES).or_else(|| keys.iter().position(starts_so))
}

pub(super) fn holds_days(key: &str) -> bool {
    ["date", "day", "ds"].contains(&key)
}

/// The columns that may name a row's series.
pub(super) fn series(keys: &[String], options: &TableOptions) -> Vec<usize> {
    let given = options.series_column.iter().map(|name| column_key(name));
    // Outside sar's tables, `dev` may be a deviation.
    let sars = position(keys, &["tps"]).map(|_| "dev");
    let usual = sars
        .into_iter()
        .chain(SERIES)
        .filter(|_| options.series_column.is_empty())
        .map(str::to_owned);
    given
        .chain(usual)
        .filter_map(|name| position(keys, &[&name]))
        .collect()
}

/// The unit that a name such as `time_ms` states.
pub(super) fn time_unit(key: &str) -> Option<TimeUnit> {
    words(key).find_map(|word| match word {
        "ns" => Some(TimeUnit::Ns),
        "us" | "µs" => Some(TimeUnit::Us),
        "ms" | "msec" => Some(TimeUnit::Ms),
        "min" | "minute" | "minutes" => Some(TimeUnit::Min),
        "h" | "hour" | "hours" => Some(TimeUnit::H),
        "day" | "days" => Some(TimeUnit::D),
        _ => None,
    })
}

/// How much a row looks like a header: by the names that are looked for, then by its number of words.
pub(super) fn header_score(keys: &[String], options: &TableOptions) -> usize {
    let given = options
        .value_column
        .iter()
        .chain(&options.time_column)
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
