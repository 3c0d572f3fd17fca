//! What is known of some tools' tables, and what their headers do not say.

use std::collections::HashMap;

use ssdwall_input::dates;

use super::sample::Sample;
use crate::series::{Measure, ValueUnit};
use crate::time::{SECOND, TimeUnit};

/// Flags outrank all of this.
#[derive(Default)]
pub(super) struct Export {
    pub name: Option<&'static str>,
    pub time_unit: Option<TimeUnit>,
    pub time_format: Option<&'static str>,
    /// The day on which the recording started.
    pub start: Option<i64>,
    /// The columns that hold disks' loads.
    pub values: Vec<usize>,
    pub units: HashMap<usize, ValueUnit>,
}

/// Whether `text` starts as the CSV of dstat does, or of its successors pcp-dstat and dool.
pub(super) fn is_dstat(text: &str) -> bool {
    let is_title = |line: String| {
        (line.contains("dstat ") || line.contains("dool ")) && line.contains(" csv output")
    };
    text.lines().take(5).map(str::to_lowercase).any(is_title)
}

/// From version 1.3, dool writes bandwidths in bits, unless it was run with `--bytes`.
fn is_in_bits(titles: &[Vec<String>]) -> bool {
    let words = || titles.iter().flatten().flat_map(|cell| cell.split(' '));
    let version = words()
        .skip_while(|word| !word.eq_ignore_ascii_case("dool"))
        .nth(1);
    let numbers = version
        .into_iter()
        .flat_map(|version| version.split('.'))
        .map_while(|number| number.parse::<u32>().ok());
    numbers.ge([1, 3]) && words().all(|word| word != "--bytes")
}

/// dstat heads its columns twice: with `dsk/total` and the like, and below that with `read` and `writ`.
pub(super) fn dstat_header_score(keys: &[String]) -> usize {
    let is_lower = |key: &&String| {
        ["read", "writ", "time", "usr"]
            .iter()
            .any(|name| key.ends_with(name))
    };
    keys.iter().filter(is_lower).count()
}

impl Export {
    /// Recognises `sample`, and gives its columns their full names.
    pub(super) fn of(sample: &mut Sample) -> Self {
        if sample.titles.iter().flatten().any(|title| is_dstat(title)) {
            return Self::dstat(sample);
        }
        let bitbrains = [
            "timestamp_[ms]",
            "cpu_cores",
            "cpu_capacity_provisioned_[mhz]",
        ];
        // A copy whose times were put right has twelve digits or more.
        let are_seconds = || sample.numbers_in(0).iter().all(|&time| time < 1e11);
        match sample.keys.iter().take(3).eq(bitbrains) && are_seconds() {
            true => Self {
                name: Some("a Bitbrains trace, whose times are seconds despite their heading"),
                time_unit: Some(TimeUnit::S),
                ..Self::default()
            },
            false => Self::default(),
        }
    }

    fn dstat(sample: &mut Sample) -> Self {
        let groups = sample.titles.last().cloned().unwrap_or_default();
        let size = if is_in_bits(&sample.titles) {
            0.125
        } else {
            1.0
        };
        let (mut group, mut units) = ("", HashMap::new());
        for (column, heading) in sample.headings.iter_mut().enumerate() {
            group = groups
                .get(column)
                .filter(|name| !name.is_empty())
                .map_or(group, String::as_str);
            let name = heading
                .rsplit(':')
                .next()
                .unwrap_or_default()
                .replace("writ", "write");
            // pcp-dstat's upper row can slip against the lower, which then names the group again.
            let own = heading
                .rsplit_once(':')
                .map_or(group, |(own, _)| own)
                .to_owned();
            if ["time", "epoch"].contains(&name.as_str()) {
                continue;
            }
            *heading = format!("{own}:{name}");
            if own.starts_with("dsk/") {
                units.insert(
                    column,
                    ValueUnit {
                        size,
                        ..Measure::Bytes.per(SECOND)
                    },
                );
            } else if own.starts_with("io/") {
                units.insert(column, Measure::Requests.per(SECOND));
            }
        }
        sample.name_columns();
        let columns_of = |measure| {
            let columns = (0..sample.keys.len()).filter(|column| {
                units
                    .get(column)
                    .is_some_and(|unit| unit.measure == measure)
            });
            Some(columns.collect::<Vec<_>>()).filter(|columns| !columns.is_empty())
        };
        let mut date = sample
            .titles
            .iter()
            .flatten()
            .skip_while(|cell| *cell != "Date:");
        let day = date
            .nth(1)
            .and_then(|date| dates::parse_all(&[date.get(..11)?], None).ok());
        let mut cells = sample.rows.iter().take(1).flatten();
        let names_months =
            cells.any(|cell| cell.starts_with(char::is_alphabetic) && cell.contains(':'));
        Self {
            name: Some("dstat's output"),
            time_unit: None,
            time_format: Some(if names_months {
                "%b-%d %H:%M:%S%.f"
            } else {
                "%d-%m %H:%M:%S%.f"
            }),
            start: day.map(|parsed| parsed[0].1[0]),
            values: columns_of(Measure::Bytes)
                .or_else(|| columns_of(Measure::Requests))
                .unwrap_or_default(),
            units,
        }
    }
}
