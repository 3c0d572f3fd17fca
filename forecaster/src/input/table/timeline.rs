//! Settles the rows' times, once all of them have been seen.

use anyhow::{Result, bail};
use itertools::Itertools;
use ssdwall_input::dates::{DateFormat, Missing};

use super::cells::Cell;
use super::clock::{self, Kind, UNREAD};
use super::layout::Layout;
use super::remarks::Remarks;
use super::rows::Rows;
use crate::time::{Grid, SECOND};

/// What was settled.
pub(super) struct Timeline {
    pub as_dates: bool,
    /// The position of the dates' format.
    pub format: usize,
}

/// Leaves each row with one time.
pub(super) fn settle(
    layout: &Layout,
    all: &mut [&mut Rows],
    remarks: &mut Remarks,
) -> Result<Timeline> {
    let Layout { sample, clock, .. } = layout;
    let (as_dates, format) = match clock.kind {
        Kind::Steps(step) => {
            for rows in all {
                rows.times
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(time, row)| *time = step.saturating_mul(row));
            }
            (false, 0)
        }
        Kind::SheetDays => (true, 0),
        Kind::Count { tick, as_dates } => {
            let column = clock.columns[0];
            let unix = clock::unix_unit(sample, column).map(|unit| unit.nanoseconds());
            if let Some(unix) = unix.filter(|&unix| unix != tick && !as_dates) {
                let start = sample.numbers_in(column)[0] as i64 * unix;
                let date = Grid {
                    start,
                    interval: SECOND,
                    as_dates: true,
                }
                .label(0);
                let unit = crate::time::span(unix).replace('1', "");
                let remark = format!(
                    "The stated unit of time is used; give --time-unit {unit} if these are Unix times that start at \
                     {date}"
                );
                remarks.add(&remark, &sample.keys[column]);
            }
            (as_dates, 0)
        }
        Kind::Dates(ref formats) => {
            let format = choose(layout, formats, all)?;
            all.iter_mut()
                .for_each(|rows| rows.times = rows.times(format).collect());
            let missing = formats.get(format).and_then(|format| format.missing);
            (
                missing.is_none_or(|missing| fill_in(layout, missing, all, remarks)),
                format,
            )
        }
    };
    Ok(Timeline { as_dates, format })
}

/// The format that reads every row, unless another reads them all differently.
fn choose(layout: &Layout, formats: &[DateFormat], all: &[&mut Rows]) -> Result<usize> {
    let Layout { sample, clock, .. } = layout;
    let first_unread = |format| {
        let rows = all
            .iter()
            .flat_map(|rows| rows.times(format).zip(&rows.lines));
        rows.filter(|(time, _)| *time == UNREAD)
            .map(|(_, line)| *line)
            .min()
    };
    let times = |format| all.iter().flat_map(move |rows| rows.times(format));
    let whole = (0..clock.width()).filter(|&format| first_unread(format).is_none());
    match whole.dedup_by(|&a, &b| times(a).eq(times(b))).collect_vec()[..] {
        [format] => Ok(format),
        [] => {
            let line = (0..formats.len())
                .filter_map(first_unread)
                .max()
                .unwrap_or_default();
            bail!(
                "{}: the date is not written like those before it",
                sample.at(line, clock.columns[0])
            )
        }
        ref several => bail!(
            "{}: in `{}`, the day and the month cannot be told apart; give {}",
            sample.source,
            clock::joined(&clock.columns, &|column| Cell::Text(
                &sample.rows[0][column]
            )),
            several
                .iter()
                .map(|&format| format!("--time-format '{}'", formats[format]))
                .join(" or ")
        ),
    }
}

/// Carries times on past midnight or New Year, and says whether that made real dates of them.
fn fill_in(
    layout: &Layout,
    missing: Missing,
    all: &mut [&mut Rows],
    remarks: &mut Remarks,
) -> bool {
    let times = || all.iter().flat_map(|rows| rows.times(0));
    let assumed = missing.assumed_start(times().next().unwrap_or_default(), times());
    let stated = layout.export.start.map(|day| match missing {
        Missing::Year => day,
        Missing::Date => day + crate::time::DAY / 2,
    });
    all.iter_mut()
        .for_each(|rows| missing.fill_in(&mut rows.times, stated.unwrap_or(assumed)));
    if stated.is_none() {
        let first = all
            .iter()
            .flat_map(|rows| rows.times(0))
            .min()
            .unwrap_or_default();
        all.iter_mut()
            .flat_map(|rows| &mut rows.times)
            .for_each(|time| *time -= first);
        let lacking = if missing == Missing::Year {
            "year"
        } else {
            "date"
        };
        let remark = format!("Times that have no {lacking} are counted from the first");
        remarks.add(&remark, &layout.sample.keys[layout.clock.columns[0]]);
    }
    stated.is_some()
}
