//! The start of a table, from which the meaning of its columns is learned.

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use ssdwall_table::{NumberStyle, column_key, is_blank};

use super::{cells, columns};

/// How many rows are looked at.
pub(super) const SAMPLE_ROWS: usize = 200;
/// What a spreadsheet's last rows are called.
const SUMMARIES: [&str; 6] = ["total", "sum", "average", "mean", "max", "min"];

/// What most of a column's filled cells hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Nothing,
    Numbers,
    Text,
}

#[derive(Default)]
pub(super) struct Sample {
    /// What messages call the table.
    pub source: String,
    /// What they call a row of it: `line` or `row`.
    pub row_word: &'static str,
    /// The rows above the header.
    pub titles: Vec<Vec<String>>,
    pub headings: Vec<String>,
    /// Each heading's [`column_key`], with a number if an earlier one is the same.
    pub keys: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The nanoseconds in one count of each column that Parquet stores as dates.
    pub ticks: HashMap<usize, i64>,
    pub numbers: NumberStyle,
    /// How the rows start that sum up others, or repeat a title.
    pub labels: Vec<String>,
}

impl Sample {
    /// Fills in what follows from the titles, the headings and the rows.
    pub(super) fn completed(mut self) -> Self {
        self.name_columns();
        let above = self
            .titles
            .iter()
            .chain([&self.headings])
            .filter_map(|row| row.first());
        let labels = SUMMARIES.into_iter().chain(above.map(|cell| cell.trim()));
        self.labels = labels
            .filter(|label| !label.is_empty())
            .map(str::to_owned)
            .collect();
        let readings = self
            .rows
            .iter()
            .filter(|row| !row.iter().take(2).any(|cell| self.is_label(cell)));
        let readings = readings.cloned().collect_vec();
        if !readings.is_empty() {
            self.rows = readings;
        }
        self
    }

    /// Makes the keys from the headings.
    pub(super) fn name_columns(&mut self) {
        let mut seen = HashMap::new();
        let key = |heading: &String| {
            let key = column_key(heading);
            match *seen
                .entry(key.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                count @ 2.. if !key.is_empty() => format!("{key}_{count}"),
                _ => key,
            }
        };
        self.keys = self.headings.iter().map(key).collect();
    }

    pub(super) fn is_label(&self, cell: &str) -> bool {
        self.labels
            .iter()
            .any(|label| label.eq_ignore_ascii_case(cell))
    }

    /// The column that a flag names.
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

    pub(super) fn find_all(&self, names: &[String]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.find(name)).collect()
    }

    pub(super) fn filled(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.rows.iter().map(move |row| row[column].as_str());
        cells.filter(|cell| !is_blank(cell))
    }

    /// The plain numbers in a column.
    pub(super) fn numbers_in(&self, column: usize) -> Vec<f64> {
        self.filled(column)
            .filter_map(|cell| self.numbers.parse(cell).ok())
            .collect()
    }

    pub(super) fn content(&self, column: usize) -> Content {
        let cells = self.filled(column).take(9).collect_vec();
        let numbers = cells
            .iter()
            .filter(|cell| cells::looks_like_a_load(cell, self.numbers));
        match cells.len() {
            0 => Content::Nothing,
            count if 2 * numbers.count() >= count && !self.ticks.contains_key(&column) => {
                Content::Numbers
            }
            _ => Content::Text,
        }
    }

    /// A cell's place, for a message.
    pub(super) fn at(&self, line: u32, column: usize) -> String {
        format!(
            "{}, {} {line}: column `{}`",
            self.source, self.row_word, self.keys[column]
        )
    }
}
