//! A cell, and the load that it holds.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use ssdwall_input::units;
use ssdwall_table::{NumberStyle, is_blank};

use crate::series::{Measure, ValueUnit};
use crate::time::SECOND;

/// Squares of larger values would come near to overflowing.
const MAX_VALUE: f64 = 1e30;
/// How dashboards write requests per second.
const REQUEST_RATES: [&str; 9] = [
    "iops",
    "io/s",
    "ops/s",
    "req/s",
    "requests/s",
    "rd/s",
    "wr/s",
    "reads/s",
    "writes/s",
];
/// How they shorten a count.
const MULTIPLES: [(&str, f64); 7] = [
    ("", 1.0),
    ("K", 1e3),
    ("k", 1e3),
    ("Mil", 1e6),
    ("M", 1e6),
    ("Bil", 1e9),
    ("B", 1e9),
];

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "parquet"), expect(dead_code))]
pub(super) enum Cell<'a> {
    Text(&'a str),
    Whole(i64),
    Number(f64),
}

impl<'a> Cell<'a> {
    #[inline]
    pub(super) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Whole(whole) => whole.to_string().into(),
            Self::Number(number) => number.to_string().into(),
        }
    }
}

/// What follows a cell's number: the factor to bytes or requests, and the unit of the product.
type Suffix = (f64, Option<ValueUnit>);

/// Reads loads such as `1200`, `1.5 MB/s` and `1.20K io/s`.
pub(super) struct LoadParser {
    numbers: NumberStyle,
    suffixes: HashMap<String, Suffix>,
}

impl LoadParser {
    pub(super) fn new(numbers: NumberStyle) -> Self {
        Self {
            numbers,
            suffixes: HashMap::default(),
        }
    }

    /// The load, which is NaN in an empty cell, and its unit if the cell states one.
    #[inline]
    pub(super) fn parse(&mut self, cell: Cell) -> Result<(f64, Option<ValueUnit>)> {
        let (load, unit) = match cell {
            Cell::Whole(whole) => (whole as f64, None),
            Cell::Number(number) => (number, None),
            Cell::Text(text) if text.ends_with(|c: char| c.is_ascii_digit()) => {
                (self.numbers.parse(text)?, None)
            }
            Cell::Text(text) if is_blank(text) => (f64::NAN, None),
            Cell::Text(text) => self.with_suffix(text)?,
        };
        ensure!(
            load.is_nan() || load.abs() <= MAX_VALUE,
            "{load:e} cannot be a load, which is from 0 to 1e30"
        );
        Ok((load, unit))
    }

    fn with_suffix(&mut self, text: &str) -> Result<(f64, Option<ValueUnit>)> {
        let (number, suffix) = split(text);
        if !self.suffixes.contains_key(suffix) {
            units::refuse_ambiguous(suffix)?;
            // Grafana means bits by these.
            ensure!(
                !["b/s", "kb/s"].contains(&suffix),
                "`{suffix}` could be bits or bytes: write bit/s or B/s"
            );
            let known = meaning(suffix).filter(|_| !number.is_empty());
            let known = known.with_context(|| format!("`{text:.60}` is not a number"))?;
            self.suffixes.insert(suffix.to_owned(), known);
        }
        let (factor, unit) = self.suffixes[suffix];
        // The factor is applied to thousandths, so that 1.1K is 1100 and not a hair more.
        let thousandths = self.numbers.parse(number)? * 1e3;
        Ok((ssdwall_table::rounded(thousandths) * factor / 1e3, unit))
    }
}

/// Whether `cell` is a load, or one that is spelt so that it must be asked about, such as `1,234` or `1 Mb/s`.
pub(super) fn looks_like_a_load(cell: &str, numbers: NumberStyle) -> bool {
    let (number, suffix) = split(cell);
    let is_number =
        numbers.parse(number).is_ok() || number.replacen([',', '.'], "", 1).parse::<u64>().is_ok();
    is_number
        && suffix != "%"
        && (meaning(suffix).is_some() || units::refuse_ambiguous(suffix).is_err())
}

/// The rate that a word of a heading or a cell states.
pub(super) fn rate(word: &str) -> Option<ValueUnit> {
    let counts_requests = REQUEST_RATES
        .iter()
        .any(|rate| word.eq_ignore_ascii_case(rate));
    ValueUnit::stated(word).or(counts_requests.then(|| Measure::Requests.per(SECOND)))
}

/// The amount that a word such as `MiB` or `sectors` states.
pub(super) fn amount(word: &str) -> Option<ValueUnit> {
    let rate = ValueUnit::stated(&format!("{word}/s"))?;
    Some(ValueUnit {
        per_ns: None,
        ..rate
    })
}

fn split(cell: &str) -> (&str, &str) {
    let number =
        cell.trim_end_matches(|c: char| c.is_alphabetic() || c.is_whitespace() || "/%".contains(c));
    (number, cell[number.len()..].trim_start())
}

fn meaning(suffix: &str) -> Option<Suffix> {
    if let Some(unit) = rate(suffix).or_else(|| amount(suffix)) {
        return Some((unit.size, Some(ValueUnit { size: 1.0, ..unit })));
    }
    MULTIPLES.iter().find_map(|&(multiple, factor)| {
        match suffix.strip_prefix(multiple)?.trim_start() {
            "" | "%" => Some((factor, None)),
            rest => Some((
                factor,
                Some(rate(rest).filter(|unit| unit.measure == Measure::Requests)?),
            )),
        }
    })
}
