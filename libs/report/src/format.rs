//! Numbers and text for people.

use std::time::Duration;

/// `text` with a blank for each character that XML cannot hold, not even escaped.
pub fn fit_for_xml(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() && c != '\n' || "\u{fffe}\u{ffff}".contains(c);
    text.replace(is_forbidden, " ")
}

/// `value` to three significant digits, with all its whole digits and without trailing zeros.
pub fn significant(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0);
    trimmed(value, decimals as usize)
}

fn trimmed(value: f64, decimals: usize) -> String {
    let rounded: f64 = format!("{value:.decimals$}").parse().unwrap_or(value);
    // Adding zero turns -0 into 0.
    (rounded + 0.0).to_string()
}

/// A bandwidth in decimal units, as drives are sold: `33.1 MB/s`, `3.19 GB/s`.
pub fn bandwidth(bytes_per_s: f64) -> String {
    let (scale, prefix) = prefix(bytes_per_s);
    format!("{} {prefix}B/s", significant(bytes_per_s / scale))
}

/// A rate of requests to three significant digits, grouped in thousands: `7.5`, `852`, `1,230,000`.
pub fn count(value: f64) -> String {
    let step = 10_f64.powi((value.max(100.0).log10() as i32 - 2).min(300));
    let mut text = significant(if step > 1.0 {
        (value / step).round() * step
    } else {
        value
    });
    for at in (1..text.len().saturating_sub(2))
        .rev()
        .step_by(3)
        .filter(|_| value >= 999.5)
    {
        text.insert(at, ',');
    }
    text
}

/// A share from 0 to 1 as a percentage with one decimal.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A length of time, such as `5m`, `1h 30m` or `60 days`.
pub fn duration(length: Duration) -> String {
    const DAY_SECONDS: u64 = 86_400;
    let days = length.as_secs() / DAY_SECONDS;
    let rest = length - Duration::from_secs(days * DAY_SECONDS);
    let (within_day, plural) = (
        humantime::format_duration(rest),
        if days == 1 { "" } else { "s" },
    );
    match (days, rest.is_zero()) {
        (0, _) => within_day.to_string(),
        (_, true) => format!("{days} day{plural}"),
        _ => format!("{days} day{plural} {within_day}"),
    }
}

/// A short axis label: `0.25`, `4096`, `20k`, `1.5G`.
pub(crate) fn tick(value: f64) -> String {
    let (scale, prefix) = prefix(if value.abs() < 1e4 { 0.0 } else { value });
    format!("{}{prefix}", trimmed(value / scale, 6))
}

fn prefix(value: f64) -> (f64, &'static str) {
    [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(scale, _)| value.abs() >= *scale)
        .unwrap_or((1.0, ""))
}
