//! Writes rows so that they survive a spreadsheet.

use std::borrow::Borrow;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::encode::RowEncoder;
use crate::file::write_atomically;

/// A row's columns and their values, in order.
pub(crate) fn fields(row: &impl Serialize) -> Result<Map<String, Value>> {
    match serde_json::to_value(row)? {
        Value::Object(fields) => Ok(fields),
        other => bail!("a table's row must be a struct, not {other}"),
    }
}

/// Streams rows as CSV. Text is guarded ([`crate::as_text`]), numbers are [`crate::rounded`], truth is 1 or 0,
/// and `None` and NaN are empty.
#[derive(Debug)]
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    encoder: RowEncoder,
}

impl<W: Write> Writer<W> {
    /// A writer that has written nothing yet.
    pub fn new(out: W) -> Self {
        Self {
            csv: csv::Writer::from_writer(out),
            encoder: RowEncoder::default(),
        }
    }

    /// Adds the header for rows of `T`.
    pub fn header<T: Serialize + Default>(&mut self) -> Result<&mut Self> {
        self.csv.write_record(fields(&T::default())?.keys())?;
        Ok(self)
    }

    /// Adds one row.
    pub fn push(&mut self, row: &impl Serialize) -> Result<()> {
        Ok(self.csv.write_byte_record(self.encoder.of(row)?)?)
    }

    /// Sends on all that is buffered. Call it last, to see any error.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.csv.flush()?)
    }

    /// Adds `rows`, and flushes.
    pub fn finish(&mut self, rows: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
        rows.into_iter().try_for_each(|row| self.push(&row))?;
        self.flush()
    }
}

/// Replaces the table at `path`, atomically.
pub fn write<T: Serialize + Default>(
    path: &Path,
    rows: impl IntoIterator<Item = impl Borrow<T> + Serialize>,
) -> Result<()> {
    write_atomically(path, |out| Writer::new(out).header::<T>()?.finish(rows))
}

/// Adds rows to a table that [`write()`] made. If the disk is full, it adds none of them.
pub fn append(path: &Path, rows: &[impl Serialize]) -> Result<()> {
    let append = || -> Result<()> {
        let mut text = Vec::new();
        Writer::new(&mut text).finish(rows)?;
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
