//! A table's columns, from text or from Parquet, and the series in them.

use std::cmp::Ordering;
use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssdwall_table::column_key;

use super::regular::Track;
use super::times::Times;
use super::{InputOptions, columns};
use crate::series::{Meaning, Unit};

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
    /// The unit of each column, where it is known.
    pub units: Vec<Option<Unit>>,
    pub rows: usize,
    /// What messages call a row.
    pub place: Box<dyn Fn(usize) -> String>,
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
        for name in &options.table.series_column {
            self.find(name)?;
        }
        let mut by = columns::series(&self.keys, &options.table);
        if let (Some(&first), []) = (by.first(), &options.table.series_column[..]) {
            // Beside a column of names, one of numbers called `disk` or `volume` is a load.
            by.retain(|&column| {
                column == first || matches!(self.columns[column], Column::Texts(_))
            });
        }
        let groups = self.groups(&by, &times)?;
        used.extend(&by);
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
                let label = match (by.len(), value_columns.len()) {
                    (0, _) => self.keys[column].clone(),
                    (_, 1) => group.clone(),
                    _ => format!("{group}/{}", self.keys[column]),
                };
                let points = rows
                    .iter()
                    .map(|&row| (times[row], values[row]))
                    .collect_vec();
                let is_wanted = options.series.is_empty() || options.series.contains(&label);
                ensure!(
                    !is_wanted || !is_counter(&self.keys[column], &points),
                    "{}: column `{}` only rises, so it is a counter and no load; export its rate instead",
                    self.source,
                    self.keys[column]
                );
                tracks.push(Track {
                    label,
                    points,
                    as_dates,
                    meaning: Meaning {
                        unit: self.units[column],
                        ..Meaning::default()
                    },
                });
            }
        }
        Ok(tracks)
    }

    pub(super) fn find(&self, name: &str) -> Result<usize> {
        let found = columns::position(&self.keys, &[&column_key(name)]);
        found.with_context(|| {
            format!(
                "{}: there is no column `{name}` (found: {:.300})",
                self.source,
                self.keys.join(", ")
            )
        })
    }

    pub(super) fn at(&self, row: usize, column: usize) -> String {
        format!("{}: column `{}`", (self.place)(row), self.keys[column])
    }

    pub(super) fn numbers(&self, column: usize) -> Result<&[f64]> {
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
            .position(|value| !value.is_nan() && !(0.0..=MAX_VALUE).contains(value))
        {
            Some(row) => bail!(
                "{}: {:.40} cannot be a load, which is from 0 to 1e30; leave the cell empty for a gap",
                self.at(row, column),
                values[row].to_string()
            ),
            None => Ok(values),
        }
    }

    pub(super) fn texts(&self, column: usize) -> Result<Vec<String>> {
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

    /// The rows of each series, in the order in which the series first appear. A later column adds to
    /// their names only if it parts rows of one time, as `host` does for two devices called `sda`.
    fn groups(&self, by: &[usize], times: &[i64]) -> Result<Vec<(String, Vec<usize>)>> {
        let grouped = |names: Vec<String>| names.into_iter().zip(0..).into_group_map();
        let first = by.first().map(|&column| self.texts(column)).transpose()?;
        let mut groups = first.map_or_else(
            || [(String::new(), (0..self.rows).collect())].into(),
            grouped,
        );
        for &column in by.iter().skip(1) {
            let mut names = self.texts(column)?;
            for (name, rows) in &groups {
                rows.iter()
                    .for_each(|&row| names[row] += &format!("/{name}"));
            }
            let finer = grouped(names);
            let points = |groups: &HashMap<String, Vec<usize>>| -> usize {
                groups
                    .values()
                    .map(|rows| rows.iter().unique_by(|&&row| times[row]).count())
                    .sum()
            };
            if points(&finer) > points(&groups) {
                groups = finer;
            }
        }
        Ok(groups
            .into_iter()
            .sorted_by_key(|(_, rows)| rows[0])
            .collect())
    }
}

/// Prometheus calls its counters `..._total`. They fall only at a restart.
fn is_counter(key: &str, points: &[(i64, f64)]) -> bool {
    let steps = || points.iter().sorted_by_key(|point| point.0).tuple_windows();
    let count = |order| {
        steps()
            .filter(|(a, b)| b.1.partial_cmp(&a.1) == Some(order))
            .count()
    };
    let name = key.split_once('{').map_or(key, |(name, _labels)| name);
    name.ends_with("_total")
        && !name.contains('(')
        && count(Ordering::Greater) > 10 + 20 * count(Ordering::Less)
}
