//! Rows on standard output, printed as they come.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use ssdwall_table::{Align, Writer, aligned};

/// How rows are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Aligned columns, for people
    Table,
    /// With a header row
    Csv,
    /// One object a line
    Json,
}

/// A heading, and the room that later rows may need. The first row widens it if need be.
#[derive(Clone, Copy, Debug)]
pub enum Column {
    /// Set against the left edge.
    Text(&'static str, usize),
    /// Set against the right edge.
    Number(&'static str, usize),
}

/// What is printed. Its fields are the columns of CSV and the keys of JSON.
pub trait Row: Serialize + Default {
    /// The columns that people see.
    const COLUMNS: &[Column];

    /// Its text under each of those.
    fn cells(&self) -> Vec<String>;
}

/// Prints rows, with the header before the first.
pub struct Printer {
    format: Format,
    text: BufWriter<StdoutLock<'static>>,
    csv: Writer<StdoutLock<'static>>,
    /// Set when the header is printed.
    columns: Option<Vec<Align>>,
}

impl Printer {
    /// A printer that has printed nothing yet.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            text: BufWriter::new(io::stdout().lock()),
            csv: Writer::new(io::stdout().lock()),
            columns: None,
        }
    }

    /// Adds one row.
    pub fn print<T: Row>(&mut self, row: &T) -> Result<()> {
        let columns = match &self.columns {
            Some(columns) => columns,
            None => {
                let columns = self.begin(row)?;
                self.columns.insert(columns)
            }
        };
        match self.format {
            Format::Table => writeln!(self.text, "{}", aligned(columns, &row.cells()))?,
            Format::Csv => self.csv.push(row)?,
            Format::Json => writeln!(self.text, "{}", serde_json::to_string(row)?)?,
        }
        Ok(())
    }

    fn begin<T: Row>(&mut self, first: &T) -> Result<Vec<Align>> {
        let (mut columns, mut headings) = (Vec::new(), Vec::new());
        for (column, cell) in T::COLUMNS.iter().zip(first.cells()) {
            let (Column::Text(heading, room) | Column::Number(heading, room)) = *column;
            let width = room.max(heading.len()).max(cell.chars().count());
            columns.push(match column {
                Column::Text(..) => Align::Left(width),
                Column::Number(..) => Align::Right(width),
            });
            headings.push(heading.to_owned());
        }
        match self.format {
            Format::Table => writeln!(self.text, "{}", aligned(&columns, &headings))?,
            Format::Csv => _ = self.csv.header::<T>()?,
            Format::Json => {}
        }
        Ok(columns)
    }

    /// Sends on all that is buffered. Call it last, to see any error.
    pub fn flush(&mut self) -> Result<()> {
        self.text.flush()?;
        self.csv.flush()
    }
}
