//! Durations, sizes and rates, as people write them.

use std::time::Duration;

/// Why a text is no duration, size or rate.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum UnitError {
    #[error("`{0:.60}` is not a time such as 500ms, 5min or 90d")]
    Duration(String),
    #[error("`{0:.60}` is not a size such as 4096, 4k or 1GiB")]
    Size(String),
    #[error("`{prefix}b{per}` could be bits or bytes: write {prefix}bit/s or {prefix}B/s")]
    BitsOrBytes {
        prefix: &'static str,
        per: &'static str,
    },
}

/// Parses a time such as `500ms` or `5min`. As with iostat and fio, a bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, UnitError> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    duration.ok_or_else(|| UnitError::Duration(text.to_owned()))
}

/// The bytes in `4096`, `4k`, `4KB` or `4 KiB`. Storage tools mean powers of 1024 by all of them.
pub fn parse_size(text: &str) -> Result<u64, UnitError> {
    let lower = text.trim().to_lowercase();
    let (amount, unit) = lower.split_at(lower.trim_end_matches(char::is_alphabetic).len());
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b'));
    (amount.trim().parse::<f64>().ok())
        .zip(power(prefix.unwrap_or(unit)))
        .map(|(amount, power)| amount * 1024_f64.powi(power))
        .filter(|&bytes| bytes == (bytes as u64) as f64)
        .map(|bytes| bytes as u64)
        .ok_or_else(|| UnitError::Size(text.to_owned()))
}

/// The bytes per second in one `unit`: `MB/s`, `kib_per_s`, `GBps`, `bytes/sec`, `Gbit/s`.
///
/// Prefixes are decimal, as on a data sheet, unless they have an `i`. Case is ignored, so
/// [`refuse_ambiguous`] must see the text as it was typed.
pub fn bytes_per_s(unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase().replace("per", "");
    if unit.ends_with("bytes") || unit.ends_with("bits") {
        return None;
    }
    let unit: String = unit.chars().filter(|c| c.is_alphanumeric()).collect();
    let amounts = ["second", "sec", "ps", "s"]
        .iter()
        .filter_map(|time| unit.strip_suffix(time));
    amounts.filter_map(bytes).next()
}

/// What a count is to be multiplied by for the `k` of `38k` or `kIOPS`, or a heading's `x1000`.
pub fn multiplier(word: &str) -> Option<f64> {
    match word.to_lowercase().trim_start_matches(['x', '×']) {
        "" => Some(1.0),
        "k" | "1000" | "1000s" | "000s" | "'000" | "thousand" | "thousands" => Some(1e3),
        "m" | "million" | "millions" => Some(1e6),
        _ => None,
    }
}

/// Fails if `text` holds a rate such as `Mb/s`: megabits by the book, but megabytes from many a keyboard.
pub fn refuse_ambiguous(text: &str) -> Result<(), UnitError> {
    let prefixes = ["K", "M", "G", "Ki", "Mi", "Gi"];
    match itertools::iproduct!(prefixes, ["/s", "ps"])
        .find(|(prefix, per)| text.contains('b') && text.contains(&format!("{prefix}b{per}")))
    {
        Some((prefix, per)) => Err(UnitError::BitsOrBytes { prefix, per }),
        None => Ok(()),
    }
}

fn bytes(unit: &str) -> Option<f64> {
    let bases = [
        ("bytes", 1.0),
        ("byte", 1.0),
        ("bits", 0.125),
        ("bit", 0.125),
        ("b", 1.0),
    ];
    let (prefix, base) = bases
        .iter()
        .find_map(|(name, size)| Some((unit.strip_suffix(name)?, size)))?;
    let (letter, step) = prefix
        .strip_suffix('i')
        .map_or((prefix, 1e3), |letter| (letter, 1024_f64));
    Some(base * step.powi(power(letter)?))
}

fn power(prefix: &str) -> Option<i32> {
    let mut known = (0..).zip(["", "k", "m", "g", "t"]);
    known.find_map(|(power, name)| (name == prefix).then_some(power))
}
