//! Tells a trace's format and separator from its first lines.

use anyhow::{Result, bail};
use clap::ValueEnum;
use itertools::{Itertools, iproduct};

use super::cursor::Cursor;
use super::format::{Field, Format};
use super::parser::Parser;

/// Titles and a header may take this many lines.
const MAX_PREAMBLE: usize = 20;
/// How many records are tried.
const SAMPLE: usize = 50;

/// How a trace is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub(super) format: Format,
    pub(super) separator: u8,
    /// Bytes before the first record.
    pub(super) preamble: usize,
}

impl Dialect {
    /// Recognises the trace that starts with `head`; `None` if it is no trace.
    pub fn detect(head: &[u8]) -> Result<Option<Self>> {
        let (titles, records) = split_preamble(head);
        let first_line = Cursor::new(records).finish_line();
        let fits = |dialect: &Self| dialect.reads(records) && dialect.may_follow(titles);
        let fitting = Self::candidates(Format::value_variants(), titles.len())
            .filter(fits)
            .unique_by(|dialect| dialect.format as u8)
            .collect_vec();
        let native = fitting.iter().find(|dialect| {
            memchr::memmem::find(first_line, dialect.format.layout().separator.as_bytes()).is_some()
        });
        match (native, fitting.as_slice()) {
            (Some(&dialect), _) | (None, &[dialect]) => Ok(Some(dialect)),
            (None, []) => Ok(None),
            (None, several) => {
                let names = several
                    .iter()
                    .map(|dialect| dialect.format.layout().name)
                    .join(" or ");
                bail!("the trace could be {names}, which differ in units; say which with --format")
            }
        }
    }

    /// The dialect of a trace that is said to be in `format`.
    pub fn of(format: Format, head: &[u8]) -> Self {
        let (titles, records) = split_preamble(head);
        let native = Self {
            format,
            separator: format.layout().separator.as_bytes()[0],
            preamble: titles.len(),
        };
        Self::candidates(&[format], titles.len())
            .find(|dialect| dialect.reads(records))
            .unwrap_or(native)
    }

    fn candidates(formats: &[Format], preamble: usize) -> impl Iterator<Item = Self> {
        iproduct!(formats, *b", ;|").map(move |(&format, separator)| Self {
            format,
            separator,
            preamble,
        })
    }

    /// Whether most of the first lines are records. A few bad ones are for the reader to report.
    fn reads(&self, records: &[u8]) -> bool {
        let parser = Parser {
            format: self.format,
            separator: self.separator,
            tick: 1,
            action: b'Q',
        };
        let (mut cursor, mut good, mut bad) = (Cursor::new(records), 0, 0);
        while !cursor.is_done() && good + bad < SAMPLE {
            match parser.line(&mut cursor) {
                Ok(record) => good += usize::from(record.is_some()),
                Err(_) => {
                    cursor.finish_line();
                    bad += 1;
                }
            }
        }
        good > 4 * bad
    }

    /// Any table of numbers may look like a format without words. So a header must be the format's own.
    fn may_follow(&self, titles: &[u8]) -> bool {
        let layout = self.format.layout();
        let titles = String::from_utf8_lossy(titles).to_lowercase();
        let Some(header) = titles
            .lines()
            .rfind(|line| line.contains(char::is_alphabetic) && !line.starts_with('#'))
        else {
            return true;
        };
        let separators = if self.separator == b' ' {
            '\t'
        } else {
            self.separator.into()
        };
        let is_header = header
            .split(separators)
            .filter(|name| !name.trim().is_empty())
            .count()
            >= layout.columns.len();
        let is_own = layout
            .columns
            .iter()
            .all(|(name, _)| header.contains(&name.to_lowercase()));
        layout.has(Field::Letter) || layout.has(Field::Event) || !is_header || is_own
    }
}

/// Every record starts with a digit.
fn split_preamble(head: &[u8]) -> (&[u8], &[u8]) {
    let mut cursor = Cursor::new(head);
    for _ in 0..MAX_PREAMBLE {
        let start = cursor.at;
        cursor.skip_padding();
        if cursor.peek().is_ascii_digit() {
            return head.split_at(start);
        }
        cursor.finish_line();
        if cursor.is_done() {
            break;
        }
    }
    (&[], head)
}
