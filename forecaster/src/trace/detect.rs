//! Tells a trace's format and separator from its first lines.

use anyhow::{Result, bail};
use clap::ValueEnum;
use itertools::{Itertools, iproduct};

use super::cursor::Cursor;
use super::format::{Field, Format};
use super::parser::Parser;
use crate::time::{self, TimeUnit};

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
                let flags = several
                    .iter()
                    .filter_map(|dialect| dialect.format.to_possible_value())
                    .map(|format| format!("--format {}", format.get_name()))
                    .join(" or ");
                bail!("the trace fits several formats, which differ in units; give {flags}")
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
        let formats = match format {
            Format::Fio => &[Format::Fio, Format::FioBoth][..],
            _ => &[format],
        };
        Self::candidates(formats, titles.len())
            .find(|dialect| dialect.reads(records))
            .unwrap_or(native)
    }

    /// What it is, with the unit of its times, for the user.
    pub fn describe(&self, time_unit: Option<TimeUnit>) -> String {
        let layout = self.format.layout();
        let columns = layout.columns.iter().map(|(name, _)| name).join(", ");
        let tick = time_unit.map(TimeUnit::nanoseconds).or(layout.tick);
        let tick = time::span(tick.unwrap_or_default());
        format!(
            "a trace in the {} format ({columns}), with times in units of {tick}",
            layout.name
        )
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
            match parser.line_slowly(&mut cursor) {
                Ok(record) => good += usize::from(record.is_some()),
                Err(_) => {
                    cursor.finish_line();
                    bad += 1;
                }
            }
        }
        good > 4 * bad
    }

    /// Other tables have columns of the same kinds, in other units. So a header must agree with the format's.
    fn may_follow(&self, titles: &[u8]) -> bool {
        let layout = self.format.layout();
        let titles = String::from_utf8_lossy(titles).to_lowercase();
        let Some(header) = titles
            .split(['\r', '\n'])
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
        let has_letters = layout.has(Field::Letter) || layout.has(Field::LetterOrNone);
        let agrees = |(&(name, field), heading): (&(&str, Field), &str)| {
            let heading = heading.trim_matches([' ', '"']);
            let other_names: &[&str] = match field {
                Field::Time => &["time", "timestamp", "ts"],
                Field::Bytes => &["size", "length", "bytes"],
                _ if has_letters => return true,
                _ => &[],
            };
            heading.eq_ignore_ascii_case(name) || other_names.contains(&heading)
        };
        let mut columns = layout.columns.iter().zip(header.split(separators));
        !is_header || layout.has(Field::Event) || columns.all(agrees)
    }
}

/// Every record starts with a digit. A line that is mostly digits is a damaged one, and no title.
fn split_preamble(head: &[u8]) -> (&[u8], &[u8]) {
    let mut cursor = Cursor::new(head);
    for _ in 0..MAX_PREAMBLE {
        let start = cursor.at;
        cursor.skip_padding();
        let (first, line) = (cursor.peek(), cursor.finish_line());
        let digits = line.iter().filter(|byte| byte.is_ascii_digit()).count();
        if first.is_ascii_digit() || (first != b'#' && 3 * digits > 2 * line.len()) {
            return head.split_at(start);
        }
        if cursor.is_done() {
            break;
        }
    }
    (&[], head)
}
