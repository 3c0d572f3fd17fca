//! Numbers with either decimal mark, and with grouped digits.

use std::borrow::Cow;

use anyhow::{Result, anyhow, bail};

/// Marks that only ever group digits.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The character between a table's whole numbers and their fractions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// The mark that `cell` proves, if it is a number under one mark only.
    pub(crate) fn shown_by(cell: &str) -> Option<Self> {
        // A number may carry a unit, as in `1.5 MB/s`.
        let cell = cell.trim_end_matches(|c: char| c.is_alphabetic() || " /%".contains(c));
        cell.bytes().find(|byte| matches!(byte, b'.' | b','))?;
        match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    fn parse(self, cell: &str) -> Option<f64> {
        let (decimal, grouping) = match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let finite = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
        if let (Self::Point, Some(plain)) = (self, finite(cell)) {
            return Some(plain);
        }
        let cell = cell.replace('−', "-");
        let (whole, fraction) = match cell.split_once(decimal) {
            Some((whole, fraction)) => (whole, format!(".{fraction}")),
            None => (cell.as_str(), String::new()),
        };
        finite(&format!("{}{fraction}", ungrouped(whole, grouping)?))
    }
}

/// `whole` without its grouping marks, provided that they stand between thousands.
fn ungrouped(whole: &str, grouping: char) -> Option<Cow<'_, str>> {
    let is_mark = |c| c == grouping || SPACERS.contains(&c);
    let Some((first, rest)) = whole.split_once(is_mark) else {
        return Some(whole.into());
    };
    let first = first.trim_start_matches(['-', '+']);
    let is_thousands = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
    let grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(is_mark).all(is_thousands);
    grouped.then(|| whole.replace(is_mark, "").into())
}

/// How a table writes numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct NumberStyle {
    pub(crate) mark: Option<DecimalMark>,
    pub(crate) commas_separate: bool,
}

impl NumberStyle {
    /// As programs write them.
    pub const PLAIN: Self = Self {
        mark: Some(DecimalMark::Point),
        commas_separate: false,
    };

    /// Parses a finite number.
    pub fn parse(self, text: &str) -> Result<f64> {
        if let Ok(whole) = text.parse::<u64>() {
            return Ok(whole as f64);
        }
        // With commas between the cells, nobody groups digits by points.
        let by_separator =
            || (self.commas_separate && text.contains('.')).then_some(DecimalMark::Point);
        parse(text, self.mark.or_else(by_separator))
    }
}

/// Without a known `mark`, only a number that reads the same under both.
fn parse(cell: &str, mark: Option<DecimalMark>) -> Result<f64> {
    let value = match mark {
        Some(mark) => mark.parse(cell),
        None => match [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.parse(cell)) {
            [Some(a), Some(b)] if a != b => bail!(
                "`{cell}` could be {a} or {b}: save the table without thousands separators, \
                 and with decimal points"
            ),
            [a, b] => a.or(b),
        },
    };
    value.ok_or_else(|| match (cell, DecimalMark::shown_by(cell)) {
        ("", _) => anyhow!("the cell is empty, where a number is needed"),
        (_, Some(shown)) if shown.parse(cell).is_some() => {
            anyhow!("`{cell}` has another decimal mark than the rest of the table")
        }
        _ => anyhow!("`{cell:.60}` is not a number"),
    })
}
