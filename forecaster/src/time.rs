//! Times, as whole nanoseconds from a trace's start or from 1970.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ssdwall_input::dates;

/// Nanoseconds in a millisecond.
pub const MILLISECOND: i64 = 1_000_000;
/// Nanoseconds in a second.
pub const SECOND: i64 = 1_000 * MILLISECOND;
/// Nanoseconds in a day.
pub const DAY: i64 = 86_400 * SECOND;
/// Nanoseconds in a mean month of 30.44 days, which is what `1month` means in a flag.
pub const MONTH: i64 = 2_630_016 * SECOND;

/// The unit of a time that is a plain number.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[allow(missing_docs, reason = "the names say it")]
pub enum TimeUnit {
    Ns,
    Us,
    Ms,
    S,
    Min,
    H,
    D,
}

impl TimeUnit {
    /// Its length.
    pub fn nanoseconds(self) -> i64 {
        [
            1,
            1_000,
            MILLISECOND,
            SECOND,
            60 * SECOND,
            3_600 * SECOND,
            DAY,
        ][self as usize]
    }
}

/// Whether a time counts from 1970 rather than from the start of a recording.
pub fn is_date(time: i64) -> bool {
    time >= 10 * 365 * DAY
}

/// A length of time for people, such as `5m`, `1h 30m` or `60 days`.
pub fn span(nanoseconds: i64) -> String {
    if nanoseconds > 0 && nanoseconds % MONTH == 0 {
        let months = nanoseconds / MONTH;
        return format!("{months}month{}", if months == 1 { "" } else { "s" });
    }
    ssdwall_report::duration(Duration::from_nanos(nanoseconds.unsigned_abs()))
}

/// A length of time as one word that a flag takes, such as `60d`.
pub fn flag(nanoseconds: i64) -> String {
    span(nanoseconds)
        .replace(" days", "d")
        .replace(" day", "d")
        .replace(' ', "")
}

/// The name and the length of the unit that suits an axis of this length.
pub fn unit_for(length: i64) -> (&'static str, i64) {
    let units = [
        ("days", DAY),
        ("hours", 3_600 * SECOND),
        ("minutes", 60 * SECOND),
    ];
    units
        .into_iter()
        .find(|(_, unit)| length >= 5 * unit)
        .unwrap_or(("seconds", SECOND))
}

/// Parses an interval such as `1s` or `5min`. A bare number is seconds.
pub fn parse_interval(text: &str) -> Result<i64> {
    let nanoseconds =
        (ssdwall_input::units::parse_duration(text)?.as_secs_f64() * 1e6).round() * 1e3;
    ensure!(
        (1e3..=3_660.0 * DAY as f64).contains(&nanoseconds),
        "it must be from 1us to ten years"
    );
    Ok(nanoseconds as i64)
}

/// Evenly spaced times, or calendar months.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The time of the first point.
    #[serde(rename = "start_ns")]
    pub start: i64,
    /// The time from one point to the next. Between dates, a multiple of [`MONTH`] stands for calendar months.
    #[serde(rename = "interval_ns")]
    pub interval: i64,
    /// Whether times are written as dates, because they were read so.
    pub as_dates: bool,
}

impl Grid {
    /// The time of a point.
    pub fn time(&self, index: usize) -> i64 {
        self.time_at(index as i64)
    }

    /// The time of a point, which may lie before the first.
    pub fn time_at(&self, index: i64) -> i64 {
        let offset = self.interval.saturating_mul(index);
        let by_calendar = self
            .is_monthly()
            .then(|| add_months(self.start, offset / MONTH));
        by_calendar
            .flatten()
            .unwrap_or(self.start.saturating_add(offset))
    }

    /// Whether it steps by calendar months.
    pub fn is_monthly(&self) -> bool {
        self.as_dates && self.interval % MONTH == 0
    }

    /// The point nearest to `time`, which may lie before the first.
    pub fn nearest(&self, time: i64) -> i64 {
        time.saturating_sub(self.start)
            .saturating_add(self.interval / 2)
            .div_euclid(self.interval)
    }

    /// The time of a point as it is written in tables: seconds, or a date.
    pub fn label(&self, index: usize) -> String {
        let time = self.time(index);
        match Timestamp::from_nanosecond(time.into()) {
            Ok(date) if self.as_dates => date.to_string(),
            _ if time % SECOND == 0 => (time / SECOND).to_string(),
            _ => {
                let (sign, size) = (if time < 0 { "-" } else { "" }, time.saturating_abs());
                format!("{sign}{}.{:09}", size / SECOND, size % SECOND)
                    .trim_end_matches('0')
                    .into()
            }
        }
    }

    /// The interval in seconds.
    pub fn seconds(&self) -> f64 {
        self.interval as f64 / SECOND as f64
    }

    /// A day and a week, in points.
    pub fn calendar(&self) -> Vec<usize> {
        [DAY, 7 * DAY]
            .map(|cycle| (cycle as f64 / self.interval as f64).round() as usize)
            .into()
    }
}

/// The last day of a month leads to the last day of another.
fn add_months(time: i64, months: i64) -> Option<i64> {
    let date = dates::civil(time);
    let later = date
        .checked_add(jiff::Span::new().try_months(months).ok()?)
        .ok()?;
    let is_last = date.day() == date.days_in_month();
    dates::nanoseconds(if is_last {
        later.last_of_month()
    } else {
        later
    })
}
