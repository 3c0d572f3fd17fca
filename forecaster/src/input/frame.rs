//! A table's columns, from text or from Parquet, and the series in them.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use ssdwall_table::column_key;

use super::regular::Track;
use super::{InputOptions, columns, dates};
use crate::series::Meaning;
use crate::time::TimeUnit;

/// The most series in one table.
const MAX_SERIES: usize = 10_000;
/// Squares of larger values would come near to overflowing.
const MAX_VALUE: f64 = 1e30;

pub(super) enum Column {
    /// NaN where a cell is empty.
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    /// Nanoseconds since 1970.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    Instants(Vec<i64>),
    /// Why the column cannot be used, should it be needed.
    Broken(String),
}

pub(super) struct Frame {
    /// What messages call the table.
    pub source: String,
    pub keys: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    /// What messages call a row.
    pub place: Box<dyn Fn(usize) -> String>,
}

/// The time of each row, and the columns that told it.
struct Times {
    times: Vec<i64>,
    as_dates: bool,
    used: Vec<usize>,
}

impl Frame {
    /// A track for each column of values and each name in the column of series.
    pub(super) fn tracks(&self, options: &InputOptions) -> Result<Vec<Track>> {
        ensure!(
            self.rows > 0,
            "{} is neither a trace of a known format nor a table with rows under its header",
            self.source
        );
        let Times {
            times,
            as_dates,
            mut used,
        } = self.times(options)?;
        let by = match &options.table.series_column {
            Some(name) => Some(self.find(name)?),
            None => columns::series(&self.keys, &options.table),
        };
        used.extend(by);
        let groups = by.map_or_else(
            || Ok(vec![(String::new(), (0..self.rows).collect())]),
            |column| self.groups(column),
        )?;
        let value_columns = self.value_columns(&used, options)?;
        ensure!(
            groups.len() * value_columns.len() <= MAX_SERIES,
            "{} holds more than the limit of {MAX_SERIES} series",
            self.source
        );

        let mut tracks = Vec::new();
        for &column in &value_columns {
            let values = self.loads(column)?;
            for (group, rows) in &groups {
                let label = match (by, value_columns.len()) {
                    (None, _) => self.keys[column].clone(),
                    (_, 1) => group.clone(),
                    _ => format!("{group}/{}", self.keys[column]),
                };
                let points = rows.iter().map(|&row| (times[row], values[row])).collect();
                tracks.push(Track {
                    label,
                    points,
                    as_dates,
                    meaning: Meaning::default(),
                });
            }
        }
        Ok(tracks)
    }

    fn find(&self, name: &str) -> Result<usize> {
        let found = columns::position(&self.keys, &[&column_key(name)]);
        found.with_context(|| {
            format!(
                "{}: there is no column `{name}` (found: {:.300})",
                self.source,
                self.keys.join(", ")
            )
        })
    }

    fn at(&self, row: usize, column: usize) -> String {
        format!("{}: column `{}`", (self.place)(row), self.keys[column])
    }

    fn numbers(&self, column: usize) -> Result<&[f64]> {
        match &self.columns[column] {
            Column::Numbers(numbers) => Ok(numbers),
            Column::Broken(cause) => bail!("{cause}"),
            Column::Texts(texts) => {
                bail!("{}: `{:.60}` is not a number", self.at(0, column), texts[0])
            }
            Column::Instants(_) => bail!("{} holds dates, not numbers", self.at(0, column)),
        }
    }

    fn loads(&self, column: usize) -> Result<&[f64]> {
        let values = self.numbers(column)?;
        match values
            .iter()
            .position(|&value| value < 0.0 || value > MAX_VALUE)
        {
            Some(row) => bail!(
                "{}: {:.40} cannot be a load, which is from 0 to 1e30; leave the cell empty for a gap",
                self.at(row, column),
                values[row].to_string()
            ),
            None => Ok(values),
        }
    }

    fn texts(&self, column: usize) -> Result<Vec<String>> {
        match &self.columns[column] {
            Column::Texts(texts) => Ok(texts.clone()),
            _ => Ok(self.numbers(column)?.iter().map(f64::to_string).collect()),
        }
    }

    fn value_columns(&self, used: &[usize], options: &InputOptions) -> Result<Vec<usize>> {
        if !options.table.value_column.is_empty() {
            return options
                .table
                .value_column
                .iter()
                .map(|name| self.find(name))
                .collect();
        }
        // A column without a name is a spreadsheet's row numbers.
        let rest = (0..self.keys.len())
            .filter(|column| !used.contains(column) && !self.keys[*column].is_empty())
            .collect_vec();
        if let Some(column) = columns::position(&self.keys, &columns::VALUES).or(rest
            .iter()
            .copied()
            .exactly_one()
            .ok())
        {
            return Ok(vec![column]);
        }
        let holds_numbers = |&column: &usize| match &self.columns[column] {
            Column::Numbers(numbers) => numbers.iter().any(|number| !number.is_nan()),
            other => matches!(other, Column::Broken(_)),
        };
        let numeric = rest.into_iter().filter(holds_numbers).collect_vec();
        ensure!(
            !numeric.is_empty(),
            "{}: no column holds numbers (found: {:.300})",
            self.source,
            self.keys.join(", ")
        );
        Ok(numeric)
    }

    /// The rows of each name in a column, in the order in which the names first appear.
    fn groups(&self, column: usize) -> Result<Vec<(String, Vec<usize>)>> {
        let mut rows: HashMap<String, Vec<usize>> = HashMap::new();
        self.texts(column)?
            .into_iter()
            .enumerate()
            .for_each(|(row, name)| rows.entry(name).or_default().push(row));
        Ok(rows
            .into_iter()
            .sorted_by_key(|(_, rows)| rows[0])
            .collect())
    }

    fn times(&self, options: &InputOptions) -> Result<Times> {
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
                && ["date", "day", "ds"].contains(&self.keys[column].as_str())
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
        let readings = dates::readings(texts, format).map_err(|row| {
            anyhow!("{}: `{:.60}` is not a date, or not written like those before it; see --time-format", self.at(row, used[0]), texts[row])
        })?;
        let (_, times) = readings.into_iter().exactly_one().map_err(|readings| {
            let formats = readings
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
