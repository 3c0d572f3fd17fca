//! One timestamp, as sysstat prints it in any locale.
//!
//! Locales differ in their words and separators far more than in the order of their numbers, so only the
//! numbers are read: a date, and then hours, minutes and seconds.

use std::ops::Range;

use itertools::Itertools;
use jiff::civil::{self, Date};

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const MORNING: [&str; 6] = ["am", "a.m", "上午", "午前", "오전", "πμ"];
const AFTERNOON: [&str; 6] = ["pm", "p.m", "下午", "午後", "오후", "μμ"];
/// No timestamp is longer.
const MAX_BYTES: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    /// Days since 1970, in each of the two orders that its numbers could have.
    pub(crate) days: [Option<i64>; 2],
    /// Seconds since midnight.
    pub(crate) clock: i64,
    /// How many seconds the clock is ahead of UTC, where it says so.
    pub(crate) offset: i64,
}

struct Number {
    value: i64,
    place: Range<usize>,
}

impl Stamp {
    /// Whether a line that is no row is a timestamp, even one that cannot be read.
    pub(crate) fn is_meant_by(line: &str) -> bool {
        let has_other_digits = || line.chars().any(|c| c.is_numeric() && !c.is_ascii());
        line.len() <= MAX_BYTES
            && (Self::parse(line).is_some() || has_colons(line) || has_other_digits())
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if (9..=10).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()) {
            let seconds: i64 = text.parse().ok()?;
            return Some(Self {
                days: [Some(seconds / DAY); 2],
                clock: seconds % DAY,
                offset: 0,
            });
        }
        let numbers = numbers(text).filter(|numbers| (3..=9).contains(&numbers.len()))?;
        let between =
            |index: usize| &text[numbers[index].place.end..numbers[index + 1].place.start];
        let is_clock = |&start: &usize| between(start) == ":" && between(start + 1) == ":";
        let start = (0..numbers.len() - 2).find(is_clock).or_else(|| {
            let start = numbers.len() - 3;
            let is_joined = |text: &str| matches!(text, "." | "-") || !text.is_ascii();
            (start <= 3 && is_joined(between(start)) && is_joined(between(start + 1)))
                .then_some(start)
        })?;
        let [hour, minute, second] = [0, 1, 2].map(|index| numbers[start + index].value);
        let words = text.to_lowercase();
        let hour = match [MORNING, AFTERNOON].map(|marks| has_any_word(&words, &marks)) {
            [true, _] if hour <= 12 => hour % 12,
            [_, true] if hour <= 12 => hour % 12 + 12,
            _ => hour,
        };
        let after = &numbers[start + 3..];
        let offset = offset(text, after);
        // `date` prints the year last.
        let year = after.last().filter(|_| start == 1 && offset.is_none());
        let date = numbers[..start].iter().chain(year).collect_vec();
        (hour < 24 && minute < 60 && second <= 60).then(|| Self {
            days: dates(text, &date).map(|date| date.map(days_since_1970)),
            clock: hour * HOUR + minute * 60 + second,
            offset: offset.unwrap_or(0),
        })
    }
}

/// Whether a word holds some of a time of day, in any script.
pub(crate) fn has_clock(word: &str) -> bool {
    let is_numeric = word.starts_with(char::is_numeric);
    has_colons(word) || (is_numeric && (!word.is_ascii() || Stamp::parse(word).is_some()))
}

/// Whether it holds a time of day such as `06:08:07`.
fn has_colons(text: &str) -> bool {
    text.as_bytes()
        .windows(5)
        .any(|part| matches!(part, [b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', b':']))
}

/// Whether a clock that went from `last` to `now` is on the next day. Summer time sets it back an hour.
pub(crate) fn has_passed_midnight(last: i64, now: i64) -> bool {
    last - now > HOUR
}

/// The next day in ISO 8601, if `date` can be read in one way only.
pub(crate) fn day_after(date: &str) -> Option<String> {
    let numbers = numbers(date)?;
    let ways = dates(date, &numbers.iter().collect_vec());
    let date = ways.into_iter().flatten().dedup().exactly_one().ok()?;
    Some(date.tomorrow().ok()?.to_string())
}

fn numbers(text: &str) -> Option<Vec<Number>> {
    let (mut numbers, mut start) = (Vec::new(), 0);
    for run in (text.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let place = start..start + run.len();
        start = place.end;
        if run[0].is_ascii_digit() {
            let value = text[place.clone()].parse::<u32>().ok()?.into();
            numbers.push(Number { value, place });
        }
    }
    Some(numbers)
}

/// The `+0200`, `+02:00` or `+02` among the numbers `after` a clock.
fn offset(text: &str, after: &[Number]) -> Option<i64> {
    let is_signed = |number: &Number| text[..number.place.start].ends_with(['+', '-']);
    let signed = &after[after.iter().position(is_signed)?..];
    let (hours, minutes) = match signed {
        [both] if both.place.len() == 4 => (both.value / 100, both.value % 100),
        [hours, minutes] if minutes.place.len() == 2 => (hours.value, minutes.value),
        _ => (signed[0].value, 0),
    };
    let is_behind = text[..signed[0].place.start].ends_with('-');
    let seconds = hours * HOUR + minutes * 60;
    (hours < 24).then_some(if is_behind { -seconds } else { seconds })
}

/// The date that `numbers` of `text` give with the month before the day, and with the day first.
fn dates(text: &str, numbers: &[&Number]) -> [Option<Date>; 2] {
    let date = |year: i64, month: i64, day: i64| {
        let year = if year < 100 { year + 2000 } else { year };
        let year = i16::try_from(year)
            .ok()
            .filter(|year| (1970..2200).contains(year))?;
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
    };
    match numbers {
        [year, month, day] if year.place.len() == 4 => {
            [date(year.value, month.value, day.value); 2]
        }
        // Only locales with slashes put the month first.
        [first, second, year] if text[first.place.end..].starts_with('/') => [
            date(year.value, first.value, second.value),
            date(year.value, second.value, first.value),
        ],
        // The Dutch write 20-05-25 where Canadians write 25-05-20.
        [first, month, last]
            if last.place.len() == 2 && text[first.place.end..].starts_with('-') =>
        {
            [
                date(first.value, month.value, last.value),
                date(last.value, month.value, first.value),
            ]
        }
        [day, month, year] => [date(year.value, month.value, day.value); 2],
        [day, year] => {
            let words = text.to_lowercase();
            let mut words = words.split(|c: char| !c.is_alphabetic());
            let month = words.find_map(|word| {
                let mut months = (1..).zip(MONTHS);
                months.find_map(|(month, name)| word.starts_with(name).then_some(month))
            });
            [month.and_then(|month| date(year.value, month, day.value)); 2]
        }
        _ => [None; 2],
    }
}

fn days_since_1970(date: Date) -> i64 {
    date.duration_since(civil::date(1970, 1, 1)).as_secs() / DAY
}

fn has_any_word(text: &str, marks: &[&str]) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic() && c != '.');
    words.any(|word| marks.contains(&word.trim_matches('.')))
}
