//! A table's columns, from text or from Parquet.

use anyhow::{Context, Result, bail};
use ssdwall_table::column_key;

use super::columns;
use crate::series::ValueUnit;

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
    pub units: Vec<Option<ValueUnit>>,
    pub rows: usize,
    /// What messages call a row.
    pub place: Box<dyn Fn(usize) -> String>,
}

impl Frame {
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

    pub(super) fn loads(&self, column: usize) -> Result<&[f64]> {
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
}
