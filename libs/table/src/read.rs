//! Finds a table's separator and header, and walks its rows.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use unicode_normalization::UnicodeNormalization;

use crate::number::{DecimalMark, NumberStyle};
use crate::split::{Splitter, trimmed};
use crate::spreadsheet::without_guard;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is looked for this far into a file.
const MAX_TITLE_ROWS: usize = 100;

/// A column's name in the form that is compared: `Bytes per s ` is `bytes_per_s`.
pub fn column_key(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '-' || c == '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_").to_lowercase()
}

/// A drive's or a series' name without what a slip of the hand or another keyboard changes: `OLD` and
/// `old.` are `old`, and an accent is the same whether it is one character with its letter or two.
pub fn name_key(name: &str) -> String {
    name.trim_end_matches(['.', ' '])
        .to_lowercase()
        .nfc()
        .collect()
}

/// Whether a cell holds what people and programs write for a missing value.
pub fn is_blank(cell: &str) -> bool {
    const BLANKS: [&str; 11] = [
        "",
        "-",
        "–",
        "—",
        "na",
        "n/a",
        "#n/a",
        "nan",
        "null",
        "none",
        "undefined",
    ];
    BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// A table in memory, or the start of a long one, with its header found.
#[derive(Debug)]
pub struct Table {
    source: String,
    text: String,
    separator: u8,
    header: Vec<String>,
    /// 0 if the table has none.
    header_line: usize,
    keys: Vec<String>,
    numbers: NumberStyle,
}

impl Table {
    /// Reads the file at `path`. Its header is the row, under any separator, whose
    /// [`column_key`]s `header_score` rates highest; of equals, the first.
    pub fn open(path: &Path, header_score: impl Fn(&[String]) -> usize) -> Result<Self> {
        let source = ssdwall_input::Source::open(path)?;
        Self::parse(&source.name.clone(), source.into_text()?, header_score)
    }

    /// As [`Table::open`], for text that errors call `source`.
    pub fn parse(
        source: &str,
        text: String,
        header_score: impl Fn(&[String]) -> usize,
    ) -> Result<Self> {
        let start = &text[..text.floor_char_boundary(1 << 20)];
        let (separator, (line, header)) = SEPARATORS
            .into_iter()
            .flat_map(|separator| {
                let rows = split(start, separator, 1).rows().take(MAX_TITLE_ROWS);
                rows.map(move |row| (separator, row))
            })
            .min_by_key(|(_, (line, cells))| (Reverse(header_score(&keys_of(cells))), *line))
            .with_context(|| format!("{source} is empty"))?;
        let header = header.into_iter().map(Cow::into_owned).collect();
        Ok(Self::new(source, text, separator, header, line))
    }

    /// A table that has no header, with `names` for its columns.
    pub fn headless(source: &str, text: String, separator: u8, names: &[&str]) -> Self {
        let header = names.iter().map(|&name| name.to_owned()).collect();
        Self::new(source, text, separator, header, 0)
    }

    fn new(source: &str, text: String, separator: u8, header: Vec<String>, line: usize) -> Self {
        let body = split(&text, separator, 1).rows().filter(|row| row.0 > line);
        // Numbers are searched from the right, since names, which may look like one, come first.
        let mark = body
            .flat_map(|(_, cells)| cells.into_iter().rev())
            .find_map(|cell| DecimalMark::shown_by(cell.trim()));
        Self {
            source: source.to_owned(),
            keys: keys_of(&header),
            text,
            separator,
            header,
            header_line: line,
            numbers: NumberStyle {
                mark,
                commas_separate: separator == b',',
            },
        }
    }

    /// The rows above the header.
    pub fn titles(&self) -> impl Iterator<Item = Vec<Cow<'_, str>>> {
        let rows = split(&self.text, self.separator, 1).rows();
        rows.map_while(|(line, cells)| (line < self.header_line).then_some(cells))
    }

    /// How it writes numbers.
    pub fn numbers(&self) -> NumberStyle {
        self.numbers
    }

    /// The [`column_key`] of each column.
    pub fn columns(&self) -> &[String] {
        &self.keys
    }

    /// A column's heading as it was typed.
    pub fn heading(&self, column: usize) -> &str {
        &self.header[column]
    }

    /// The position of the column called `name`.
    pub fn column(&self, name: &str) -> Result<usize> {
        let key = column_key(name);
        let mut found = (0..self.keys.len()).filter(|&index| self.keys[index] == key);
        let index = found.next().ok_or_else(|| self.missing(name))?;
        ensure!(
            found.next().is_none(),
            "{}: two columns are called `{name}`",
            self.source
        );
        Ok(index)
    }

    pub(crate) fn missing(&self, name: &str) -> anyhow::Error {
        let (source, found) = (&self.source, self.keys.join(", "));
        anyhow!("{source}: there is no column `{name}` (found: {found:.300})")
    }

    /// The rows under the header, without empty ones and repeats of the header.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>>> {
        let table = self;
        let rows = split(&self.text, self.separator, 1).rows();
        rows.map(move |(line, cells)| Row { table, cells, line })
            .filter(Row::is_in_body)
            .map(|row| row.check_length().map(|()| row))
    }

    /// Hands `visit` the [`Table::rows`] of `text`, which is any part of this table's file, from
    /// `first_line` on. So a long file need not be in memory, and threads can share it.
    pub fn visit(
        &self,
        text: &str,
        first_line: usize,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let mut splitter = split(text, self.separator, first_line);
        let mut row = Row {
            table: self,
            cells: Vec::new(),
            line: 0,
        };
        while let Some(line) = splitter.next_row(&mut row.cells) {
            row.line = line;
            if row.is_in_body() {
                row.check_length()?;
                visit(&row)?;
            }
        }
        Ok(())
    }
}

fn split(rest: &str, separator: u8, line: usize) -> Splitter<'_> {
    Splitter {
        rest,
        separator,
        line,
    }
}

fn keys_of(cells: &[impl AsRef<str>]) -> Vec<String> {
    cells.iter().map(|cell| column_key(cell.as_ref())).collect()
}

/// One row of a [`Table`].
#[derive(Debug)]
pub struct Row<'a> {
    table: &'a Table,
    cells: Vec<Cow<'a, str>>,
    line: usize,
}

impl Row<'_> {
    #[inline]
    fn is_in_body(&self) -> bool {
        self.line > self.table.header_line
            && self.cells != self.table.header
            && !self.is_wide_title()
    }

    /// A program that appends to its file writes its titles again, and those may be wider than the table.
    #[inline]
    fn is_wide_title(&self) -> bool {
        let is_like =
            |title: Vec<Cow<str>>| title.len() == self.cells.len() && title[0] == self.cells[0];
        self.cells.len() > self.table.keys.len()
            && self.check_length().is_err()
            && self.table.titles().any(is_like)
    }

    #[inline]
    fn check_length(&self) -> Result<()> {
        let (cells, columns) = (self.cells.len(), self.table.keys.len());
        ensure!(
            (columns..cells).all(|column| self.raw(column).is_empty()),
            "{}: the row has {cells} cells, and the header {columns}; is a separator inside a value?",
            self.place()
        );
        Ok(())
    }

    /// The number of the line on which it starts.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The file and line, for error messages.
    pub fn place(&self) -> String {
        format!("{}, line {}", self.table.source, self.line)
    }

    #[inline]
    fn raw(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| trimmed(cell))
    }

    /// The text of a cell, trimmed; empty where the row is short.
    #[inline]
    pub fn text(&self, column: usize) -> &str {
        without_guard(self.raw(column))
    }

    /// The finite number in a cell.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.parse_number(self.raw(column))
            .with_context(|| format!("{}: column `{}`", self.place(), self.name(column)))
    }

    /// Parses `text`, such as a cell without its unit, as this table writes numbers.
    pub fn parse_number(&self, text: &str) -> Result<f64> {
        self.table.numbers.parse(text)
    }

    pub(crate) fn name(&self, column: usize) -> &str {
        &self.table.keys[column]
    }
}
