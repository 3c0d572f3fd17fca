//! Dates as people and programs write them. One without an offset is taken as UTC.

use std::fmt;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::Offset;

/// Stands for ISO 8601 in all its forms.
const ISO: &str = "ISO 8601";
#[rustfmt::skip]
const DAYS: [&str; 20] = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d-%m-%Y", "%m-%d-%Y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %d %b %Y",
];
const MONTHS: [&str; 6] = ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y"];
/// Days without a year, and no day at all. They count only beside a time of day.
const PARTIAL_DAYS: [&str; 8] = [
    "%d-%m", "%m-%d", "%d/%m", "%m/%d", "%d.%m.", "%b %d", "%d %b", "",
];
const CLOCKS: [&str; 8] = [
    "",
    " %H:%M",
    " %H:%M:%S%.f",
    " %I:%M %p",
    " %I:%M:%S %p",
    ", %H:%M:%S",
    ", %I:%M:%S %p",
    " %H:%M:%S %z",
];
const DAY: i64 = 86_400_000_000_000;
/// Stands in for a missing year, since it has a 29 February.
const LEAP_YEAR: i16 = 1972;
/// Neither it nor its neighbours have one.
const COMMON_YEAR: i16 = 1974;

/// What the times in some format do not tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missing {
    /// They are a day, a month and a time of day.
    Year,
    /// They are only a time of day.
    Date,
}

/// One way to write dates.
#[derive(Clone, Debug)]
pub struct DateFormat {
    /// The usual one first. A spreadsheet drops the time at midnight, so the rows of one column may differ in their
    /// clocks.
    spellings: Vec<String>,
    /// What [`Missing::fill_in`] must add to its times.
    pub missing: Option<Missing>,
}

impl DateFormat {
    /// The formats that read furthest into `texts`: two, if day and month could be swapped, and
    /// none if the first text is no date. `given` is a format as for strptime.
    pub fn fitting(texts: &[impl AsRef<str>], given: Option<&str>) -> Vec<Self> {
        let families = match given.map(str::to_owned) {
            Some(given) => {
                let known = families().find(|family| family.contains(&given));
                vec![known.unwrap_or(vec![given])]
            }
            None => families().collect(),
        };
        let fit = |mut spellings: Vec<String>| {
            let first = texts.first()?.as_ref();
            let missing = spellings
                .iter()
                .find_map(|spelling| parse(first, spelling))?
                .1;
            let reads = |text: &&str| {
                let index = spellings
                    .iter()
                    .position(|spelling| parse(text, spelling).is_some());
                index.map(|index| spellings.swap(0, index)).is_some()
            };
            let count = texts.iter().map(AsRef::as_ref).take_while(reads).count();
            Some((count, Self { spellings, missing }))
        };
        let best = families
            .into_iter()
            .filter_map(fit)
            .max_set_by_key(|fit| fit.0);
        best.into_iter().map(|(_, format)| format).collect()
    }

    /// Nanoseconds since 1970.
    pub fn parse(&self, text: &str) -> Option<i64> {
        let mut times = self
            .spellings
            .iter()
            .filter_map(|spelling| parse(text, spelling));
        Some(times.next()?.0)
    }
}

impl fmt::Display for DateFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spellings[0].fmt(f)
    }
}

impl Missing {
    /// Moves each of `times` to the day or the year that is nearest to the time before it, so
    /// that they go on past midnight or New Year. The first is put near to `start`.
    pub fn fill_in(self, times: &mut [i64], mut start: i64) {
        for time in times {
            start = match self {
                Self::Date => *time + (start - *time + DAY / 2).div_euclid(DAY) * DAY,
                Self::Year => {
                    let year = civil(start).year();
                    let near = (year - 1..=year + 1).filter_map(|year| in_year(*time, year));
                    near.min_by_key(|near| near.abs_diff(start))
                        .unwrap_or(*time)
                }
            };
            *time = start;
        }
    }

    /// A `start` for [`Self::fill_in`] where nothing tells the real one. `first` is the first of `times`.
    pub fn assumed_start(self, first: i64, mut times: impl Iterator<Item = i64>) -> i64 {
        match self == Self::Year && times.all(|time| in_year(time, COMMON_YEAR).is_some()) {
            true => in_year(first, COMMON_YEAR).unwrap_or(first),
            false => first,
        }
    }
}

/// A format, and the nanoseconds since 1970 that it makes of each text.
pub type Parsed = (String, Vec<i64>);

/// Whether `text` is a date, with its year, in any known format.
pub fn is_date(text: &str) -> bool {
    parse_all(&[text], None).is_ok()
}

/// Each different way to read all of `texts` as dates with a year: two, if day and month could be swapped.
///
/// The error is the position of the first text that the best-fitting format cannot read.
pub fn parse_all(texts: &[impl AsRef<str>], format: Option<&str>) -> Result<Vec<Parsed>, usize> {
    let read = |format: DateFormat| {
        let times = texts.iter().map_while(|text| format.parse(text.as_ref()));
        (format.to_string(), times.collect_vec())
    };
    let formats = DateFormat::fitting(texts, format).into_iter();
    let found = formats.filter(|format| format.missing.is_none()).map(read);
    let found = found.unique_by(|(_, times)| times.clone()).collect_vec();
    match found.first().map_or(0, |(_, times)| times.len()) {
        count if count < texts.len() => Err(count),
        _ => Ok(found),
    }
}

fn families() -> impl Iterator<Item = Vec<String>> {
    let with_clocks = |day: &str, clocks: &[&str]| {
        let iso = (day == DAYS[0]).then(|| ISO.to_owned());
        let spellings = clocks
            .iter()
            .map(|clock| format!("{day}{clock}").trim_start().to_owned());
        iso.into_iter().chain(spellings).collect_vec()
    };
    itertools::chain!(
        DAYS.map(|day| with_clocks(day, &CLOCKS)),
        MONTHS.map(|month| vec![month.to_owned()]),
        PARTIAL_DAYS.map(|day| with_clocks(day, &CLOCKS[1..])),
    )
}

fn parse(text: &str, format: &str) -> Option<(i64, Option<Missing>)> {
    let text = text
        .strip_suffix(" UTC")
        .or(text.strip_suffix(" GMT"))
        .unwrap_or(text);
    let (instant, missing) = if format == ISO {
        let instant = text
            .parse()
            .or_else(|_| Offset::UTC.to_timestamp(text.parse()?));
        (instant, None)
    } else {
        let mut parts = strtime::parse(format, text).ok()?;
        let missing = complete(&mut parts).ok()?;
        let as_utc = |_| Offset::UTC.to_timestamp(parts.to_datetime()?);
        (parts.to_timestamp().or_else(as_utc), missing)
    };
    // This also turns away a year of two digits that `%Y` took for the first century.
    Some((instant.ok()?.as_nanosecond().try_into().ok()?, missing))
}

/// Gives `parts` a whole date, and says what it lacked. A month stands for its first day.
fn complete(parts: &mut BrokenDownTime) -> Result<Option<Missing>, jiff::Error> {
    let missing = match (parts.year(), parts.month()) {
        _ if parts.timestamp().is_some() => return Ok(None),
        (Some(_), None) => return Ok(None),
        (Some(_), Some(_)) => None,
        (None, Some(_)) => Some(Missing::Year),
        (None, None) => Some(Missing::Date),
    };
    parts.set_year(parts.year().or(Some(LEAP_YEAR)))?;
    parts.set_month(parts.month().or(Some(1)))?;
    parts.set_day(parts.day().or(Some(1)))?;
    Ok(missing)
}

/// The date and time in UTC at some nanoseconds since 1970.
pub fn civil(time: i64) -> jiff::civil::DateTime {
    let instant = Timestamp::from_nanosecond(time.into());
    Offset::UTC.to_datetime(instant.expect("64 bits of nanoseconds span under 600 years"))
}

/// The inverse of [`civil`].
pub fn nanoseconds(date: jiff::civil::DateTime) -> Option<i64> {
    let instant = Offset::UTC.to_timestamp(date).ok()?;
    instant.as_nanosecond().try_into().ok()
}

fn in_year(time: i64, year: i16) -> Option<i64> {
    nanoseconds(civil(time).with().year(year).build().ok()?)
}
