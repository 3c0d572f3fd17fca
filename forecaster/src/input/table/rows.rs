//! The rows of one name, once they are numbers.

use itertools::Itertools;

/// Each row has one line, a time for each format that its date could be in, and a value for each column.
#[derive(Default)]
pub(super) struct Rows {
    pub lines: Vec<u32>,
    pub times: Vec<i64>,
    pub values: Vec<f64>,
}

impl Rows {
    /// All the rows of `parts`, in the order of their file.
    pub(super) fn merged(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| !part.lines.is_empty());
        if parts.len() <= 1 {
            return parts.pop().unwrap_or_default();
        }
        let count: usize = parts.iter().map(|part| part.lines.len()).sum();
        let (times, values) = parts[0].widths();
        let mut all = Self {
            lines: Vec::with_capacity(count),
            times: Vec::with_capacity(count * times),
            values: Vec::with_capacity(count * values),
        };
        let rows = parts.iter().flat_map(|part| {
            part.lines
                .iter()
                .enumerate()
                .map(move |(row, line)| (*line, part, row))
        });
        for (line, part, row) in rows.sorted_by_key(|row| row.0) {
            all.lines.push(line);
            all.times.extend(&part.times[row * times..][..times]);
            all.values.extend(&part.values[row * values..][..values]);
        }
        all
    }

    /// Each row's time in one of the formats.
    pub(super) fn times(&self, format: usize) -> impl Iterator<Item = i64> {
        self.times
            .iter()
            .skip(format)
            .step_by(self.widths().0)
            .copied()
    }

    /// Each row's value in one of the columns.
    pub(super) fn values(&self, column: usize) -> impl Iterator<Item = f64> {
        self.values
            .iter()
            .skip(column)
            .step_by(self.widths().1)
            .copied()
    }

    fn widths(&self) -> (usize, usize) {
        let each = |count: usize| count.checked_div(self.lines.len()).unwrap_or(1);
        (each(self.times.len()), each(self.values.len()))
    }
}
