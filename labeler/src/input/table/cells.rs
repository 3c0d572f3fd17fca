//! The values in one row of a table of curves.

use anyhow::{Context, Result, ensure};
use ssdwall_dataset::Pattern;
use ssdwall_input::units;
use ssdwall_table::{Row, is_blank};

use super::columns::{Columns, is_count};
use super::description::{Description, MAX_REQUEST_BYTES};
use super::heading::{Role, Unit};

const MAX_LOAD: f64 = 16_777_216.0;
/// A whole number under this may have lost more than 2% to rounding.
const COARSE: f64 = 50.0;

/// A row, with the headings that errors name.
pub(super) struct Cells<'a> {
    pub row: &'a Row<'a>,
    pub keys: &'a [String],
}

/// A bandwidth in bytes per second, or a number of requests per second.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub rate: f64,
    pub is_coarse: bool,
    pub has_unit: bool,
    /// Whether its cell states another unit than its column.
    pub overrules_unit: bool,
}

impl Cells<'_> {
    fn in_column<T>(&self, at: usize, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().with_context(|| format!("column `{}`", self.keys[at]))
    }

    fn whole(&self, text: &str, least: f64, most: f64) -> Result<u32> {
        let number = self.row.parse_number(text)?;
        let is_valid = number.fract() == 0.0 && (least..=most).contains(&number);
        ensure!(
            is_valid,
            "`{text}` is not a whole number from {least} to {most}"
        );
        Ok(number as u32)
    }

    /// Whether it sums up other rows. A drive may be called `MAX` too, but then several rows start
    /// with that, and each has a load.
    pub(super) fn is_total(
        &self,
        columns: &Columns,
        starts_several: impl FnOnce(&str) -> bool,
    ) -> bool {
        let first = self.row.text(0);
        let is_any = |words: &[&str]| words.iter().any(|word| first.eq_ignore_ascii_case(word));
        is_any(&["total"])
            || is_any(&["sum", "average", "avg", "mean", "median", "min", "max"])
                && (self.load_and_jobs(columns).is_err() || !starts_several(first))
    }

    pub(super) fn load_and_jobs(&self, columns: &Columns) -> Result<(u32, u32)> {
        let (mut load, mut depth, mut jobs) = (None, 1, 1_u32);
        for (at, role) in columns.settings.iter().filter(|(_, role)| is_count(role)) {
            let text = self
                .row
                .text(*at)
                .trim_start_matches(['Q', 'q', 'D', 'd', ' ']);
            let count = self.in_column(*at, || self.whole(text, 1.0, MAX_LOAD))?;
            match role {
                Role::Load => load = Some(count),
                Role::Depth => depth = count,
                _ => jobs = jobs.saturating_mul(count),
            }
        }
        Ok((load.unwrap_or(jobs.saturating_mul(depth)), jobs))
    }

    /// What `texts`, one for each of the columns' settings, say of the row's curve.
    pub(super) fn describe(&self, columns: &Columns, texts: &[String]) -> Result<Description> {
        let (mut description, mut read_percent) = (Description::default(), None);
        for ((at, role), text) in columns.settings.iter().zip(texts) {
            let percent = || {
                self.in_column(*at, || {
                    self.whole(text.trim_end_matches('%').trim(), 0.0, 100.0)
                })
            };
            match role {
                _ if text.is_empty() || is_count(role) => {}
                Role::Name => description.name.push(text.clone()),
                _ if is_blank(text) => {}
                Role::RequestSize(unit) => {
                    description.block_bytes =
                        Some(self.in_column(*at, || self.request_size(text, *unit))?);
                }
                Role::ReadPercent => read_percent = Some(percent()? as u8),
                Role::WritePercent => read_percent = Some(100 - percent()? as u8),
                Role::Randomness => {
                    let truth = ["no", "yes", "false", "true"]
                        .iter()
                        .position(|word| text.eq_ignore_ascii_case(word));
                    match truth.map_or_else(percent, |at| Ok(at as u32 % 2))? {
                        0 => description.pattern = Some(Pattern::Sequential),
                        1 | 100 => description.pattern = Some(Pattern::Random),
                        share => description.name.push(format!("{share}% random")),
                    }
                }
                Role::FioMode => {
                    description.pattern.get_or_insert(Pattern::Sequential);
                    description.add(Description::of(text));
                }
                _ => description.add(Description::of(text)),
            }
        }
        // As in fio, a share of reads matters only to a mix.
        if !matches!(description.read_percent, Some(0 | 100)) {
            description.read_percent = read_percent.or(description.read_percent);
        }
        Ok(description)
    }

    fn request_size(&self, text: &str, unit: u64) -> Result<u64> {
        let bytes = match self.row.parse_number(text) {
            Ok(number) => number * unit as f64,
            Err(_) => units::parse_size(text)? as f64,
        };
        ensure!(
            bytes >= 512.0 && bytes.fract() == 0.0,
            "`{text}` is not a request size in bytes: write its unit, as in `4k`, or give --size-unit KiB"
        );
        ensure!(
            bytes <= 16.0 * MAX_REQUEST_BYTES as f64,
            "`{text}` is too large for a request size"
        );
        Ok(bytes as u64)
    }

    /// The result in a column, unless its cell is blank. A unit in the cell wins over the column's.
    pub(super) fn value(&self, column: Option<(usize, Unit)>) -> Result<Option<Value>> {
        let Some((at, unit)) = column.filter(|(at, _)| !is_blank(self.row.text(*at))) else {
            return Ok(None);
        };
        let text = self.row.text(at);
        let number = text.trim_end_matches(|c: char| c.is_alphabetic() || "/ ".contains(c));
        let suffix = text[number.len()..].trim();
        let (own, general) = match unit {
            Unit::BytesPerS(scale) => (units::bytes_per_s(suffix), Some(scale)),
            Unit::Unstated => (units::bytes_per_s(suffix), None),
            Unit::Iops(scale) => (
                units::multiplier(suffix).map(|own| own.max(scale)),
                Some(scale),
            ),
        };
        self.in_column(at, || {
            units::refuse_ambiguous(suffix)?;
            let number = self.row.parse_number(own.map_or(text, |_| number))?;
            let rate = number * own.or(general).unwrap_or(1.0);
            ensure!(
                (0.0..1e18).contains(&rate),
                "`{text}` cannot be a bandwidth"
            );
            Ok(Some(Value {
                rate,
                is_coarse: number < COARSE && number.fract() == 0.0,
                has_unit: own.or(general).is_some(),
                overrules_unit: matches!(unit, Unit::BytesPerS(scale) if own.is_some_and(|own| own != scale)),
            }))
        })
    }
}
