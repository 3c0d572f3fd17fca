//! Units of bandwidth, as people write them.

/// The bytes per second in one `unit`: `MB/s`, `kib_per_s`, `GBps`, `bytes/sec`, `Gbit/s`.
///
/// Prefixes are decimal, as on a data sheet, unless they have an `i`. Case is ignored.
pub(super) fn bytes_per_s(unit: &str) -> Option<f64> {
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
pub(super) fn multiplier(word: &str) -> Option<f64> {
    match word.to_lowercase().trim_start_matches(['x', '×']) {
        "" => Some(1.0),
        "k" | "1000" | "1000s" | "000s" | "'000" | "thousand" | "thousands" => Some(1e3),
        "m" | "million" | "millions" => Some(1e6),
        _ => None,
    }
}

/// `Mb/s` is megabits by the book, and megabytes from many a keyboard.
pub(super) fn refuse_ambiguous(text: &str) -> anyhow::Result<()> {
    let units = ["Kb/s", "Mb/s", "Gb/s", "Kbps", "Mbps", "Gbps"];
    match units.iter().find(|unit| text.contains(*unit)) {
        Some(unit) => anyhow::bail!(
            "`{unit}` could be bits or bytes: write {0}bit/s or {0}B/s",
            &unit[..1]
        ),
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
    let power = ["", "k", "m", "g"]
        .iter()
        .position(|known| *known == letter)?;
    Some(base * step.powi(power as i32))
}

#[cfg(test)]
mod tests {
    use super::bytes_per_s;

    #[test]
    fn units_are_read_however_they_are_spelt() {
        for unit in ["MB/s", "mb_per_s", "MBps", "(MB / sec)", "MBytes/second"] {
            assert_eq!(bytes_per_s(unit), Some(1e6), "{unit}");
        }
        assert_eq!(bytes_per_s("KiB/s"), Some(1024.0));
        assert_eq!(bytes_per_s("bytes_per_s"), Some(1.0));
        assert_eq!(bytes_per_s("Gbit/s"), Some(1.25e8));
        for other in ["", "jobs", "ms", "iops", "bytes", "MB"] {
            assert_eq!(bytes_per_s(other), None, "{other}");
        }
    }
}
