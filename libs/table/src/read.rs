//! Finds a table's separator and header, and walks its rows.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use csv::StringRecord;

use crate::number::{self, DecimalMark};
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

/// A table in memory, with its header found.
#[derive(Debug)]
pub struct Table {
    source: String,
    text: String,
    separator: u8,
    header: StringRecord,
    keys: Vec<String>,
    mark: Option<DecimalMark>,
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
        let keys_of = |row: &StringRecord| row.iter().map(column_key).collect::<Vec<_>>();
        let start = &text[..text.floor_char_boundary(1 << 20)];
        let (separator, header) = SEPARATORS
            .into_iter()
            .flat_map(|separator| {
                let rows = records(start, separator).take(MAX_TITLE_ROWS);
                rows.map(move |row| (separator, row))
            })
            .min_by_key(|(_, row)| (std::cmp::Reverse(header_score(&keys_of(row))), offset(row)))
            .with_context(|| format!("{source} is empty"))?;
        let mut table = Self {
            source: source.to_owned(),
            keys: keys_of(&header),
            text,
            separator,
            header,
            mark: None,
        };
        let shown = table.body().find_map(|row| table.mark_shown_by(&row));
        table.mark = shown;
        Ok(table)
    }

    /// Numbers are searched from the right, since names, which may look like one, come first.
    fn mark_shown_by(&self, row: &StringRecord) -> Option<DecimalMark> {
        let mut cells = row.iter().rev();
        cells.find_map(|cell| DecimalMark::shown_by(cell.trim()))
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

    fn body(&self) -> impl Iterator<Item = StringRecord> {
        records(&self.text, self.separator)
            .filter(|row| offset(row) > offset(&self.header) && *row != self.header)
    }

    /// The rows under the header, without empty ones and repeats of the header.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>>> {
        self.body().map(|cells| {
            let row = Row { table: self, cells };
            ensure!(
                (self.keys.len()..row.cells.len()).all(|column| row.raw(column).is_empty()),
                "{}: the row has {} cells, and the header {}; is a separator inside a value?",
                row.place(),
                row.cells.len(),
                self.keys.len()
            );
            Ok(row)
        })
    }
}

/// The rows of `text` that hold something and are not `#` comments.
fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let is_comment = |row: &StringRecord| row.len() == 1 && row[0].starts_with('#');
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
        // Valid UTF-8 in memory, with rows of any length, cannot fail to parse.
        .flatten()
        .filter(move |row| !row.as_slice().trim().is_empty() && !is_comment(row))
}

fn offset(row: &StringRecord) -> usize {
    row.position().map_or(0, |at| at.byte() as usize)
}

/// One row of a [`Table`].
#[derive(Debug)]
pub struct Row<'a> {
    table: &'a Table,
    cells: StringRecord,
}

impl Row<'_> {
    /// The file and line, for error messages.
    pub fn place(&self) -> String {
        // The reader's own position lies before any empty lines that it skipped.
        let text = &self.table.text;
        let rest = text[offset(&self.cells)..].trim_start_matches(['\r', '\n']);
        let before = &text[..text.len() - rest.len()];
        let line = 1 + before
            .matches('\n')
            .count()
            .max(before.matches('\r').count());
        format!("{}, line {line}", self.table.source)
    }

    fn raw(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    /// The text of a cell, trimmed; empty where the row is short.
    pub fn text(&self, column: usize) -> &str {
        without_guard(self.raw(column))
    }

    /// Whether its first cell says that it sums up the others.
    pub fn is_summary(&self) -> bool {
        let words = ["total", "sum", "average", "mean", "max"];
        words
            .iter()
            .any(|word| self.raw(0).eq_ignore_ascii_case(word))
    }

    /// The finite number in a cell.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.parse_number(self.raw(column))
            .with_context(|| format!("{}: column `{}`", self.place(), self.name(column)))
    }

    /// Parses `text`, such as a cell without its unit, as this table writes numbers.
    pub fn parse_number(&self, text: &str) -> Result<f64> {
        // With commas between the cells, nobody groups digits by points.
        let by_separator = self.table.separator == b',' && text.contains('.');
        let mark = by_separator.then_some(DecimalMark::Point);
        number::parse(text, self.table.mark.or(mark))
    }

    pub(crate) fn name(&self, column: usize) -> &str {
        &self.table.keys[column]
    }
}
