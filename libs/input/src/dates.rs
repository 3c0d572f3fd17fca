//! Dates as people and programs write them. One without an offset is taken as UTC.

use itertools::Itertools;
use jiff::fmt::strtime;
use jiff::tz::Offset;

/// Stands for ISO 8601 in all its forms.
const ISO: &str = "ISO 8601";
#[rustfmt::skip]
const DAYS: [&str; 20] = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d-%m-%Y", "%m-%d-%Y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %d %b %Y",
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

/// A format, and the nanoseconds since 1970 that it makes of each text.
pub type Parsed = (String, Vec<i64>);

/// Whether `text` is a date in any known format.
pub fn is_date(text: &str) -> bool {
    parse_all(&[text], None).is_ok()
}

/// Each different way to read all of `texts`: two, if day and month could be swapped.
///
/// The error is the position of the first text that the best-fitting format cannot read.
pub fn parse_all(texts: &[impl AsRef<str>], format: Option<&str>) -> Result<Vec<Parsed>, usize> {
    let families: Vec<Vec<String>> = match format {
        Some(format) => vec![vec![format.to_owned()]],
        None if texts.iter().all(|text| parse(text.as_ref(), ISO).is_some()) => {
            vec![vec![ISO.to_owned()]]
        }
        // A spreadsheet drops the time at midnight, so the rows of one column may differ in their clocks.
        None => DAYS
            .map(|day| CLOCKS.map(|clock| format!("{day}{clock}")).to_vec())
            .into_iter()
            .chain([vec![ISO.to_owned()]])
            .collect(),
    };
    let read = |mut family: Vec<String>| {
        let time = |(row, text): (usize, &_)| {
            let (index, time) = family
                .iter()
                .enumerate()
                .find_map(|(index, format)| Some((index, parse(AsRef::as_ref(text), format)?)))
                .ok_or(row)?;
            family.swap(0, index);
            Ok(time)
        };
        let times: Vec<i64> = texts
            .iter()
            .enumerate()
            .map(time)
            .collect::<Result<_, usize>>()?;
        Ok::<_, usize>((family.swap_remove(0), times))
    };
    let (found, failures): (Vec<Parsed>, Vec<usize>) =
        families.into_iter().map(read).partition_result();
    if found.is_empty() {
        return Err(failures.into_iter().max().unwrap_or(0));
    }
    Ok(found
        .into_iter()
        .unique_by(|(_, times)| times.clone())
        .collect())
}

fn parse(text: &str, format: &str) -> Option<i64> {
    let text = text
        .strip_suffix(" UTC")
        .or(text.strip_suffix(" GMT"))
        .unwrap_or(text);
    let instant = if format == ISO {
        text.parse()
            .or_else(|_| Offset::UTC.to_timestamp(text.parse()?))
            .ok()?
    } else {
        let parts = strtime::parse(format, text).ok()?;
        parts
            .to_timestamp()
            .or_else(|_| Offset::UTC.to_timestamp(parts.to_datetime()?))
            .ok()?
    };
    // This also turns away a year of two digits that `%Y` took for the first century.
    instant.as_nanosecond().try_into().ok()
}
