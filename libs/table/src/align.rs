//! Columns for a terminal.

/// The edge that a column is set against, and its width.
#[derive(Clone, Copy, Debug)]
pub enum Align {
    /// For text.
    Left(usize),
    /// For numbers.
    Right(usize),
}

/// One line of `cells`, each set as its column says.
pub fn aligned(columns: &[Align], cells: &[String]) -> String {
    let padded = |(&column, cell)| match column {
        Align::Left(width) => format!("{cell:<width$}  "),
        Align::Right(width) => format!("{cell:>width$}  "),
    };
    let line: String = columns.iter().zip(cells).map(padded).collect();
    line.trim_end().to_owned()
}
