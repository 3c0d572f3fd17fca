//! Text and numbers in the forms that a spreadsheet gives back unchanged.

use std::borrow::Cow;

/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' '])
        .starts_with(FORMULA_STARTS)
}

/// `text` as a cell that no spreadsheet takes for a formula. Reading undoes this.
pub fn as_text(text: &str) -> Cow<'_, str> {
    if needs_guard(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

#[inline]
pub(crate) fn without_guard(cell: &str) -> &str {
    let guarded = cell.strip_prefix('\'').filter(|text| needs_guard(text));
    guarded.unwrap_or(cell)
}

/// `value` to nine significant digits, or to a whole number: all that a spreadsheet gives back.
pub fn rounded(value: f64) -> f64 {
    if value.abs() >= 1e8 || value.fract() == 0.0 {
        return value.round();
    }
    // Up to 1e22 a power of ten is exact, so the quotient prints as the digits that were kept.
    match 8 - value.abs().log10().floor() as i32 {
        decimals @ ..=22 => (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals),
        _ => format!("{value:.8e}").parse().unwrap_or(value),
    }
}
