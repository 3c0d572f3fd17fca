//! Finds the series in a table's columns.

use std::cmp::Ordering;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::columns;
use super::frame::{Column, Frame};
use super::options::InputOptions;
use super::regular::TimedValues;
use super::times::Times;
use crate::series::LoadProfile;

/// The most series in one table.
const MAX_SERIES: usize = 10_000;
impl Frame {
    /// A track for each column of values and each name in the column of series.
    pub(super) fn tracks(&self, options: &InputOptions) -> Result<Vec<TimedValues>> {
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
                tracks.push(TimedValues {
                    label,
                    points,
                    as_dates,
                    readings: Vec::new(),
                    profile: LoadProfile {
                        unit: self.units[column],
                        ..LoadProfile::default()
                    },
                });
            }
        }
        Ok(tracks)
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
