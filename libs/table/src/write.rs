//! Writes rows so that they survive a spreadsheet.

use std::borrow::{Borrow, Cow};
use std::fs::OpenOptions;
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Map, Value};

/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' '])
        .starts_with(FORMULA_STARTS)
}

/// `text` as a cell that no spreadsheet takes for a formula. Reading undoes this.
pub fn as_text(text: &str) -> Cow<'_, str> {
    if needs_guard(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

pub(crate) fn without_guard(cell: &str) -> &str {
    let guarded = cell.strip_prefix('\'').filter(|text| needs_guard(text));
    guarded.unwrap_or(cell)
}

/// `value` to nine significant digits, or to a whole number: all that a spreadsheet gives back.
pub fn rounded(value: f64) -> f64 {
    if value.abs() >= 1e8 || value.fract() == 0.0 {
        return value.round();
    }
    format!("{value:.8e}").parse().unwrap_or(value)
}

/// A row's columns and their values, in order.
pub(crate) fn fields(row: &impl Serialize) -> Result<Map<String, Value>> {
    match serde_json::to_value(row)? {
        Value::Object(fields) => Ok(fields),
        other => bail!("a table's row must be a struct, not {other}"),
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(truth) => u8::from(*truth).to_string(),
        Value::String(text) => as_text(text).into_owned(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        Value::Number(n) if n.is_f64() => rounded(n.as_f64().unwrap_or_default()).to_string(),
        other => other.to_string(),
    }
}

/// Streams rows as CSV. Text is guarded ([`as_text`]), numbers are [`rounded`], truth is 1 or 0,
/// and `None` and NaN are empty.
#[derive(Debug)]
pub struct Writer<T, W: Write> {
    csv: csv::Writer<W>,
    rows: PhantomData<T>,
}

impl<T: Serialize + Default, W: Write> Writer<T, W> {
    /// Starts a table on `out` with its header.
    pub fn new(out: W) -> Result<Self> {
        let mut writer = Self::continuing(out);
        writer.csv.write_record(fields(&T::default())?.keys())?;
        Ok(writer)
    }

    /// Goes on with a table that has its header already.
    pub fn continuing(out: W) -> Self {
        Self {
            csv: csv::Writer::from_writer(out),
            rows: PhantomData,
        }
    }

    /// Adds one row.
    pub fn push(&mut self, row: &T) -> Result<()> {
        Ok(self.csv.write_record(fields(row)?.values().map(cell))?)
    }

    /// Sends on all that is buffered. Call it last, to see any error.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.csv.flush()?)
    }

    /// Adds `rows`, and flushes.
    pub fn finish(mut self, rows: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        rows.into_iter()
            .try_for_each(|row| self.push(row.borrow()))?;
        self.flush()
    }
}

/// Replaces the table at `path`, atomically.
pub fn write<T: Serialize + Default>(
    path: &Path,
    rows: impl IntoIterator<Item = impl Borrow<T>>,
) -> Result<()> {
    crate::write_atomically(path, |out| Writer::<T, _>::new(out)?.finish(rows))
}

/// Adds rows to a table that [`write()`] made. If the disk is full, it adds none of them.
pub fn append<T: Serialize + Default>(path: &Path, rows: &[T]) -> Result<()> {
    let append = || -> Result<()> {
        let mut text = Vec::new();
        Writer::<T, _>::continuing(&mut text).finish(rows)?;
        let mut file = OpenOptions::new().append(true).open(path)?;
        let length = file.metadata()?.len();
        if let Err(error) = file.write_all(&text) {
            file.set_len(length)?;
            return Err(error.into());
        }
        Ok(())
    };
    append().with_context(|| format!("cannot write {}", path.display()))
}
