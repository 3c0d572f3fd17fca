//! A table for a terminal, which a page can show too.

use std::fmt;

use crate::Page;

/// Rows of text under a header. It displays in aligned columns, those of numbers to the right.
#[derive(Clone, Debug)]
pub struct TextTable {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// Each row has a cell for each heading.
    pub fn new(
        header: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(|name| name.to_string()).collect(),
            rows: rows.into_iter().collect(),
        }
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
        let layout = |column: usize| {
            let width = lines().map(|line| line[column].chars().count()).max();
            (
                width.unwrap_or(0),
                self.rows.iter().any(|row| is_number(&row[column])),
            )
        };
        let layouts: Vec<_> = (0..self.header.len()).map(layout).collect();
        for line in lines() {
            let cells = line
                .iter()
                .zip(&layouts)
                .map(|(cell, layout)| match *layout {
                    (width, true) => format!("{cell:>width$}  "),
                    (width, false) => format!("{cell:<width$}  "),
                });
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}
