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

type Out = StdoutLock<'static>;

/// Prints rows, with the header before the first.
pub struct Printer(Sink);

enum Sink {
    Table {
        out: BufWriter<Out>,
        columns: Vec<Align>,
    },
    Csv {
        out: Box<Writer<Out>>,
        has_begun: bool,
    },
    Json(BufWriter<Out>),
}

impl Printer {
    /// A printer that has printed nothing yet.
    pub fn new(format: Format) -> Self {
        let out = io::stdout().lock();
        Self(match format {
            Format::Table => Sink::Table {
                out: BufWriter::new(out),
                columns: Vec::new(),
            },
            Format::Csv => Sink::Csv {
                out: Box::new(Writer::new(out)),
                has_begun: false,
            },
            Format::Json => Sink::Json(BufWriter::new(out)),
        })
    }

    /// Adds one row.
    pub fn print<T: Row>(&mut self, row: &T) -> Result<()> {
        match &mut self.0 {
            Sink::Json(out) => Ok(writeln!(out, "{}", serde_json::to_string(row)?)?),
            Sink::Csv { out, has_begun } => {
                if !std::mem::replace(has_begun, true) {
                    out.header::<T>()?;
                }
                out.push(row)
            }
            Sink::Table { out, columns } => {
                let cells = row.cells();
                if columns.is_empty() {
                    let mut headings = Vec::new();
                    for (column, cell) in T::COLUMNS.iter().zip(&cells) {
                        let (Column::Text(heading, room) | Column::Number(heading, room)) = *column;
                        let width = room.max(heading.len()).max(cell.chars().count());
                        columns.push(match column {
                            Column::Text(..) => Align::Left(width),
                            Column::Number(..) => Align::Right(width),
                        });
                        headings.push(heading.to_owned());
                    }
                    writeln!(out, "{}", aligned(columns, &headings))?;
                }
                Ok(writeln!(out, "{}", aligned(columns, &cells))?)
            }
        }
    }

    /// Sends on all that is buffered. Call it last, to see any error.
    pub fn flush(&mut self) -> Result<()> {
        match &mut self.0 {
            Sink::Csv { out, .. } => out.flush(),
            Sink::Table { out, .. } | Sink::Json(out) => Ok(out.flush()?),
        }
    }
}
