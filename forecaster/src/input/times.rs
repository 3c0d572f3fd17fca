//! Finds the time of each row of a table.

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use ssdwall_input::dates;

use super::columns;
use super::frame::{Column, Frame};
use super::options::InputOptions;
use crate::time::{SECOND, TimeUnit};

/// The day numbers that spreadsheets give to the years 2000 to 2063, and to the first day of 1970.
const SHEET_DAYS: std::ops::Range<f64> = 36_526.0..59_902.0;
const SHEET_1970: f64 = 25_569.0;

/// The time of each row, and the columns that told it.
pub(super) struct Times {
    pub times: Vec<i64>,
    pub as_dates: bool,
    pub used: Vec<usize>,
}

impl Frame {
    pub(super) fn times(&self, options: &InputOptions) -> Result<Times> {
        let named = |name| columns::position(&self.keys, &[name]);
        let parts = columns::DATE_PARTS
            .into_iter()
            .map_while(named)
            .collect_vec();
        let is_dated = |column: &Column| {
            matches!(column, Column::Instants(_))
                || matches!(column, Column::Texts(texts) if dates::is_date(&texts[0]))
        };
        let column = match (&options.table.time_column, named("date").zip(named("time"))) {
            (Some(name), _) => self.find(name)?,
            (None, Some((date, time)))
                if matches!(self.columns[time], Column::Texts(_))
                    && !is_dated(&self.columns[time]) =>
            {
                let texts = self
                    .texts(date)?
                    .iter()
                    .zip(self.texts(time)?)
                    .map(|(date, time)| format!("{date} {time}"))
                    .collect_vec();
                return self.dated(
                    &texts,
                    vec![date, time],
                    options.table.time_format.as_deref(),
                );
            }
            (None, _)
                if parts.len() >= 3
                    && columns::time(&self.keys).is_some_and(|time| parts.contains(&time)) =>
            {
                let cells: Vec<Vec<String>> =
                    parts.iter().map(|&part| self.texts(part)).try_collect()?;
                let texts = (0..self.rows)
                    .map(|row| cells.iter().map(|part| &part[row]).join(" "))
                    .collect_vec();
                let format = ["%Y", "%m", "%d", "%H", "%M", "%S"][..parts.len()].join(" ");
                return self.dated(&texts, parts, Some(&format));
            }
            (None, _) => {
                match columns::time(&self.keys).or_else(|| self.columns.iter().position(is_dated)) {
                    Some(column) => column,
                    None => return self.untimed(options),
                }
            }
        };
        let is_compact_date = |&number: &f64| {
            (19_700_101.0..21_000_101.0).contains(&number)
                && columns::holds_days(&self.keys[column])
        };
        match (&self.columns[column], options.table.time_format.as_deref()) {
            (Column::Instants(times), _) => Ok(Times {
                times: times.clone(),
                as_dates: true,
                used: vec![column],
            }),
            (Column::Numbers(numbers), None) if numbers.iter().all(is_compact_date) => {
                self.dated(&self.texts(column)?, vec![column], Some("%Y%m%d"))
            }
            (Column::Numbers(_), None) => self.counted(column, options.time_unit),
            (_, format) => self.dated(&self.texts(column)?, vec![column], format),
        }
    }

    /// Rows without times are taken to be one interval apart, if the user says how long that is.
    fn untimed(&self, options: &InputOptions) -> Result<Times> {
        let interval = options.interval.with_context(|| {
            format!(
                "{} is no trace of a known format, and has no column of times (found: {:.300}); give --format or --time-column, or --interval if each row is one interval",
                self.source,
                self.keys.join(", ")
            )
        })?;
        Ok(Times {
            times: (0..self.rows as i64)
                .map(|row| row.saturating_mul(interval))
                .collect(),
            as_dates: false,
            used: Vec::new(),
        })
    }

    fn dated(&self, texts: &[String], used: Vec<usize>, format: Option<&str>) -> Result<Times> {
        let parsed = dates::parse_all(texts, format).map_err(|row| {
            let remedy = format.map_or(
                "is not a date, or not written like those before it; see --time-format".to_owned(),
                |format| format!("is not a date in the format '{format}', which needs a year, a month and a day, and any zone as an offset (%z)"),
            );
            anyhow!("{}: `{:.60}` {remedy}", self.at(row, used[0]), texts[row])
        })?;
        let (_, times) = parsed.into_iter().exactly_one().map_err(|parsed| {
            let formats = parsed
                .map(|(format, _)| format!("--time-format '{format}'"))
                .join(" or ");
            anyhow!(
                "{}: in `{}`, the day and the month cannot be told apart; give {formats}",
                self.at(0, used[0]),
                texts[0]
            )
        })?;
        Ok(Times {
            times,
            as_dates: true,
            used,
        })
    }

    /// Times that are numbers. The size of a Unix time tells its unit better than a header does.
    fn counted(&self, column: usize, unit: Option<TimeUnit>) -> Result<Times> {
        let numbers = self.numbers(column)?;
        if numbers.iter().all(|number| SHEET_DAYS.contains(number)) {
            let looks_so = columns::holds_days(&self.keys[column])
                || numbers.iter().any(|number| number.fract() != 0.0);
            ensure!(
                unit.is_some() || !looks_so,
                "{}: {} could be a spreadsheet's number for a date; give --time-unit d if it is, or else --time-unit s",
                self.at(0, column),
                numbers[0]
            );
            if unit == Some(TimeUnit::D) {
                let times = numbers
                    .iter()
                    .map(|day| ((day - SHEET_1970) * 86_400.0).round() as i64 * SECOND);
                return Ok(Times {
                    times: times.collect(),
                    as_dates: true,
                    used: vec![column],
                });
            }
        }
        let by_size = [
            (1e18, TimeUnit::Ns),
            (1e15, TimeUnit::Us),
            (1e12, TimeUnit::Ms),
            (1e9, TimeUnit::S),
        ];
        let by_size = by_size
            .into_iter()
            .find(|(year_2001, _)| (0.5..5.0).contains(&(numbers[0] / year_2001)))
            .map(|(_, unit)| unit);
        let tick = unit
            .or(by_size)
            .or(columns::time_unit(&self.keys[column]))
            .unwrap_or(TimeUnit::S)
            .nanoseconds();
        let time = |(row, &number): (usize, &f64)| {
            let fraction = (number.fract() * tick as f64 / 1e3).round() as i64 * 1_000;
            let is_time = (number * tick as f64).abs() < 9e18;
            is_time
                .then(|| number as i64 * tick + fraction)
                .with_context(|| {
                    format!(
                        "{}: the time is missing or too large; see --time-unit",
                        self.at(row, column)
                    )
                })
        };
        Ok(Times {
            times: numbers.iter().enumerate().map(time).try_collect()?,
            as_dates: false,
            used: vec![column],
        })
    }
}
