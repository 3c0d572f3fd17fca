//! Splits text into rows of cells, as RFC 4180 says, and counts its lines.
//!
//! Cells are borrowed from the text. The `csv` crate copies each one, which doubles the time to
//! pick one series from a fleet's table.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr3};

/// A place in a table's text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Splitter<'a> {
    pub rest: &'a str,
    pub separator: u8,
    /// The number of the line on which `rest` starts.
    pub line: usize,
}

impl<'a> Splitter<'a> {
    /// Fills `cells` with the next row that holds something and is no `#` comment, and returns its line.
    #[inline]
    pub(crate) fn next_row(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Option<usize> {
        while !self.rest.is_empty() {
            let line = self.line;
            cells.clear();
            loop {
                cells.push(self.cell());
                if !self.passes_separator() {
                    break;
                }
            }
            let is_comment = cells.len() == 1 && cells[0].starts_with('#');
            if !is_comment && cells.iter().any(|cell| !is_empty_or_rule(trimmed(cell))) {
                return Some(line);
            }
        }
        None
    }

    /// Each row that is left, with its line.
    pub(crate) fn rows(mut self) -> impl Iterator<Item = (usize, Vec<Cow<'a, str>>)> {
        let mut width = 0;
        std::iter::from_fn(move || {
            let mut cells = Vec::with_capacity(width);
            let line = self.next_row(&mut cells)?;
            width = cells.len();
            Some((line, cells))
        })
    }

    #[inline(always)]
    fn cell(&mut self) -> Cow<'a, str> {
        let quoted = self.rest.starts_with('"').then(|| self.quoted()).flatten();
        let end = memchr3(self.separator, b'\n', b'\r', self.rest.as_bytes());
        let plain;
        (plain, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        match quoted {
            Some(quoted) => quoted + plain,
            None => plain.into(),
        }
    }

    /// What the quotes at the front hold. A quote that is never closed is ordinary text.
    fn quoted(&mut self) -> Option<Cow<'a, str>> {
        let inside = &self.rest[1..];
        let next_quote = |from: usize| Some(from + memchr(b'"', &inside.as_bytes()[from..])?);
        let first = next_quote(0)?;
        let mut end = first;
        while inside[end + 1..].starts_with('"') {
            end = next_quote(end + 2)?;
        }
        let text = &inside[..end];
        self.rest = &inside[end + 1..];
        self.line += memchr_iter(b'\n', text.as_bytes()).count();
        Some(match end == first {
            true => text.into(),
            false => text.replace("\"\"", "\"").into(),
        })
    }

    /// Steps over what ends a cell, and says whether the row goes on.
    #[inline(always)]
    fn passes_separator(&mut self) -> bool {
        let (length, goes_on) = match *self.rest.as_bytes() {
            [] => (0, false),
            [b'\r', b'\n', ..] => (2, false),
            [byte, ..] => (1, byte == self.separator),
        };
        self.rest = &self.rest[length..];
        self.line += usize::from(!goes_on);
        goes_on
    }
}

/// As [`str::trim`], and quick where there is nothing to trim.
#[inline(always)]
pub(crate) fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => cell,
        _ => cell.trim(),
    }
}

/// Markdown and many programs draw a rule under the header.
#[inline]
fn is_empty_or_rule(cell: &str) -> bool {
    cell.is_empty() || cell.trim_start_matches(':').starts_with("---")
}
