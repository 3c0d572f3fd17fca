//! How a table tells the time of each row.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssdwall_input::dates::{self, DateFormat};
use ssdwall_table::NumberStyle;

use super::cells::Cell;
use super::columns;
use super::exports::Export;
use super::sample::{Content, Sample};
use crate::input::options::InputOptions;
use crate::time::{self, DAY, SECOND, TimeUnit};

/// The day numbers that spreadsheets give to the years 2000 to 2063, and to the first day of 1970.
const SHEET_DAYS: std::ops::Range<f64> = 36_526.0..59_902.0;
const SHEET_1970: f64 = 25_569.0;
/// The time of a date in a format that cannot read it.
pub(super) const UNREAD: i64 = i64::MIN;

pub(super) struct Clock {
    /// The columns that tell the time.
    pub columns: Vec<usize>,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// There are no times, and each row is so many nanoseconds after the one before.
    Steps(i64),
    /// Numbers of so many nanoseconds.
    Count {
        tick: i64,
        as_dates: bool,
    },
    SheetDays,
    /// Each format that the first rows fit. Later rows may rule some out.
    Dates(Vec<DateFormat>),
}

impl Clock {
    /// `keys` are the sample's, but empty for each column that a flag has given another meaning.
    pub(super) fn find(
        sample: &Sample,
        keys: &[String],
        export: &Export,
        options: &InputOptions,
    ) -> Result<Self> {
        let given = options.table.time_format.as_deref();
        let named = |name| columns::position(keys, &[name]);
        let first = |column| sample.filled(column).next().unwrap_or_default();
        let is_dated = |&column: &usize| {
            let is_text = sample.content(column) == Content::Text;
            sample.ticks.contains_key(&column) || (is_text && dates::is_date(first(column)))
        };
        let dated = || {
            (0..keys.len())
                .filter(|&column| !keys[column].is_empty() || sample.keys[column].is_empty())
                .find(is_dated)
        };
        let parts = columns::DATE_PARTS
            .into_iter()
            .map_while(named)
            .collect_vec();
        let by_name = columns::time(keys);
        let columns = match (
            &options.table.time_column[..],
            named("date").zip(named("time")),
        ) {
            ([_, ..], _) => sample.find_all(&options.table.time_column)?,
            (_, Some((date, time)))
                if sample.content(time) == Content::Text && !is_dated(&time) =>
            {
                vec![date, time]
            }
            _ if parts.len() >= 2 && by_name.is_some_and(|time| parts.contains(&time)) => {
                let format = ["%Y", "%m", "%d", "%H", "%M", "%S"][..parts.len()].join(" ");
                return Ok(Self::dated(sample, parts, given.or(Some(&format))));
            }
            _ => match (by_name, dated()) {
                (Some(time), Some(date))
                    if sample.content(time) == Content::Numbers
                        && unix_unit(sample, time).is_none() =>
                {
                    bail!(
                        "{}: two columns could hold the times; give --time-column '{}' or --time-column '{}'",
                        sample.source,
                        keys[date],
                        keys[time]
                    )
                }
                (Some(column), _) | (None, Some(column)) => vec![column],
                (None, None) => return Self::untimed(sample, options),
            },
        };
        match (&columns[..], given) {
            (&[column], _) if let Some(&tick) = sample.ticks.get(&column) => Ok(Self {
                columns,
                kind: Kind::Count {
                    tick,
                    as_dates: true,
                },
            }),
            (&[column], None) if sample.numbers.parse(first(column)).is_ok() => {
                Self::counted(sample, column, options.time_unit.or(export.time_unit))
            }
            (_, None)
                if !DateFormat::fitting(&[first(columns[0])], export.time_format).is_empty() =>
            {
                Ok(Self::dated(sample, columns, export.time_format))
            }
            _ => Ok(Self::dated(sample, columns, given)),
        }
    }

    /// Rows without times are taken to be one interval apart, if the user says how long that is.
    fn untimed(sample: &Sample, options: &InputOptions) -> Result<Self> {
        let interval = options.interval.with_context(|| {
            format!(
                "{} is no trace of a known format, and has no column of times (found: {:.300}); give --format or \
                 --time-column, or --interval if each row is one interval",
                sample.source,
                sample.keys.join(", ")
            )
        })?;
        Ok(Self {
            columns: Vec::new(),
            kind: Kind::Steps(interval),
        })
    }

    fn dated(sample: &Sample, columns: Vec<usize>, format: Option<&str>) -> Self {
        let texts = sample
            .rows
            .iter()
            .map(|row| joined(&columns, &|column| Cell::Text(&row[column])))
            .filter(|text| !ssdwall_table::is_blank(text.trim()));
        let kind = Kind::Dates(DateFormat::fitting(&texts.collect_vec(), format));
        Self { columns, kind }
    }

    /// Times that are numbers, in the unit that a flag or else the heading states.
    fn counted(sample: &Sample, column: usize, unit: Option<TimeUnit>) -> Result<Self> {
        let (key, numbers) = (&sample.keys[column], sample.numbers_in(column));
        let all_in =
            |range: std::ops::Range<f64>| numbers.iter().all(|number| range.contains(number));
        if unit.is_none() && columns::holds_days(key) && all_in(19_700_101.0..21_000_101.0) {
            return Ok(Self::dated(sample, vec![column], Some("%Y%m%d")));
        }
        // A column called `day` or `hour` may hold the Unix time at which each starts.
        let is_possible = |unit: &TimeUnit| numbers[0].abs() * (unit.nanoseconds() as f64) < 9e18;
        let stated = columns::time_unit(key).filter(is_possible);
        let has_fractions = numbers.iter().any(|number| number.fract() != 0.0);
        ensure!(
            unit.is_some()
                || !all_in(SHEET_DAYS)
                || !(columns::holds_days(key) || (has_fractions && stated.is_none())),
            "{}: {} in column `{key}` could be a spreadsheet's number for a date; give --time-unit d if it is, or \
             else --time-unit s",
            sample.source,
            numbers[0]
        );
        let unit = unit.or(stated).or(unix_unit(sample, column));
        ensure!(
            unit.is_some() || !["month", "year"].contains(&key.as_str()),
            "{}: column `{key}` holds numbers and no dates; give --ignore-column {key} --interval 1{key} if each row \
             is one {key}",
            sample.source
        );
        let kind = match unit.unwrap_or(TimeUnit::S).nanoseconds() {
            DAY if all_in(SHEET_DAYS) => Kind::SheetDays,
            tick => Kind::Count {
                tick,
                as_dates: false,
            },
        };
        Ok(Self {
            columns: vec![column],
            kind,
        })
    }

    /// How many times [`Self::read`] gives for each row.
    pub(super) fn width(&self) -> usize {
        match &self.kind {
            Kind::Dates(formats) => formats.len().max(1),
            _ => 1,
        }
    }

    /// Adds a row's time to `times`, once for each format.
    #[inline]
    pub(super) fn read<'c>(
        &self,
        cell: &impl Fn(usize) -> Cell<'c>,
        numbers: NumberStyle,
        times: &mut Vec<i64>,
    ) -> Result<()> {
        let count = || match cell(self.columns[0]) {
            Cell::Text(text) if let Ok(whole) = text.parse() => Ok((whole, 0.0)),
            Cell::Text(text) => numbers
                .parse(text)
                .map(|number| (number as i64, number.fract())),
            Cell::Whole(whole) => Ok((whole, 0.0)),
            Cell::Number(number) if number.is_nan() => bail!("the time is missing"),
            Cell::Number(number) => Ok((number as i64, number.fract())),
        };
        match self.kind {
            Kind::Steps(_) => times.push(0),
            Kind::Count { tick, .. } => {
                let (whole, fraction): (i64, f64) = count()?;
                let time = whole
                    .checked_mul(tick)
                    .filter(|time| time.unsigned_abs() < 9e18 as u64);
                let time = time.context("the time is too large; see --time-unit")?;
                times.push(time + (fraction * tick as f64 / 1e3).round() as i64 * 1_000);
            }
            Kind::SheetDays => {
                let day = count().map(|(whole, fraction)| whole as f64 + fraction)?;
                ensure!(
                    SHEET_DAYS.contains(&day),
                    "{day} is no spreadsheet's number for a date, as those above it are"
                );
                times.push(((day - SHEET_1970) * 86_400.0).round() as i64 * SECOND);
            }
            Kind::Dates(ref formats) => {
                let (text, known) = (joined(&self.columns, cell), times.len());
                times.extend(
                    formats
                        .iter()
                        .map(|format| format.parse(&text).unwrap_or(UNREAD)),
                );
                if times[known..].iter().all(|&time| time == UNREAD) {
                    times.truncate(known);
                    ensure!(!text.trim().is_empty(), "the time is missing");
                    match formats.first() {
                        Some(_) => {
                            bail!("`{text:.60}` is not a date, or not written like those before it")
                        }
                        None => bail!(
                            "`{text:.60}` is not a date that is understood; give --time-format, as for strptime, with \
                             any zone as an offset (%z)"
                        ),
                    }
                }
            }
        }
        Ok(())
    }

    /// For the user, if the dates were read in the format at `chosen`.
    pub(super) fn describe(&self, sample: &Sample, chosen: usize) -> String {
        let how = match &self.kind {
            Kind::Steps(step) => return format!("no times, with rows {} apart", time::span(*step)),
            Kind::Count { as_dates: true, .. } => "dates".to_owned(),
            Kind::Count { tick, .. } => format!("in units of {}", time::span(*tick)),
            Kind::SheetDays => "a spreadsheet's day numbers".to_owned(),
            Kind::Dates(formats) => formats
                .get(chosen)
                .map(DateFormat::to_string)
                .unwrap_or_default(),
        };
        let names = self
            .columns
            .iter()
            .map(|&column| format!("`{}`", sample.keys[column]))
            .join(" and ");
        format!("times from {names} ({how})")
    }
}

/// The unit in which a column's first number is a Unix time between 1985 and 2128.
pub(super) fn unix_unit(sample: &Sample, column: usize) -> Option<TimeUnit> {
    let first = *sample.numbers_in(column).first()?;
    let units = [TimeUnit::S, TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns];
    units
        .into_iter()
        .find(|unit| (0.5e18..5e18).contains(&(first * unit.nanoseconds() as f64)))
}

/// The text of a date, which may be spread over several columns.
#[inline]
pub(super) fn joined<'c>(columns: &[usize], cell: &impl Fn(usize) -> Cell<'c>) -> Cow<'c, str> {
    // Data frames write whole numbers so.
    let part = |&column: &usize| cell(column).text().trim_end_matches(".0").to_owned();
    match columns {
        &[column] => cell(column).text(),
        _ => columns.iter().map(part).join(" ").into(),
    }
}
