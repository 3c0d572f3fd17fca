//! A table for a terminal, which a page can show too.

use std::fmt;

use ssdwall_table::{Align, aligned};

use crate::Page;

/// Rows of text under a header. It displays in aligned columns, those of numbers to the right.
#[derive(Clone, Debug)]
pub struct TextTable {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// A row may stop short of the last headings.
    pub fn new(
        header: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let header: Vec<_> = header.into_iter().map(|name| name.to_string()).collect();
        let mut rows: Vec<_> = rows.into_iter().collect();
        for row in &mut rows {
            row.resize(header.len(), String::new());
        }
        Self { header, rows }
    }

    /// Puts it on `page`.
    pub fn add_to(&self, page: &mut Page) {
        page.table(&self.header, &self.rows);
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let is_number =
            |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c));
        let align = |column: usize| {
            let widths = lines().map(|line| line[column].chars().count());
            let width = widths.max().unwrap_or(0);
            match self.rows.iter().any(|row| is_number(&row[column])) {
                true => Align::Right(width),
                false => Align::Left(width),
            }
        };
        let columns: Vec<_> = (0..self.header.len()).map(align).collect();
        lines().try_for_each(|line| writeln!(f, "{}", aligned(&columns, line)))
    }
}
