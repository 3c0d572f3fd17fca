//! Puts timed values on an even grid, and reports what that took.

use anyhow::{Context, Result, ensure};
use forecaster_models::stats;
use itertools::Itertools;
use ssdwall_input::dates;

use super::options::{InputOptions, Repeats};
use crate::selection::{Directions, Selection};
use crate::series::{LoadProfile, MAX_POINTS, Series, StoredReading};
use crate::time::{self, DAY, Grid, MILLISECOND, MONTH, SECOND};

/// The most points in all the series of one file.
pub(super) const MAX_TABLE_POINTS: usize = 50_000_000;

/// Values with their times, as they were read.
pub(super) struct TimedValues {
    /// Its name within its file.
    pub label: String,
    pub points: Vec<(i64, f64)>,
    pub as_dates: bool,
    pub profile: LoadProfile,
    /// Whether it is only the reads or the writes of a disk whose other half the file holds too.
    pub half: Option<Directions>,
    /// Becomes [`Series::readings`].
    pub readings: Vec<StoredReading>,
}

impl TimedValues {
    pub(super) fn into_series(self, name: &str, options: &InputOptions) -> Result<Series> {
        let Self {
            mut points,
            as_dates,
            profile,
            half,
            readings,
            ..
        } = self;
        let mut notes = Vec::new();
        let unsorted = points
            .windows(2)
            .filter(|pair| pair[1].0 < pair[0].0)
            .count();
        if unsorted > 0 {
            notes.push(format!(
                "sorted by time: {unsorted} rows were earlier than the row before"
            ));
            points.sort_by_key(|point| point.0);
        }
        let interval = usual_step(&points)
            .or(options.interval)
            .context("it needs at least two different times")?;
        points.retain(|point| !point.1.is_nan());
        let conflicts = points
            .windows(2)
            .filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
            .count();
        ensure!(
            options.table.repeats.is_some() || conflicts * 3 <= points.len(),
            "{conflicts} of {} rows repeat a time with another value; give --series-column if they are several \
             series, or else --repeats",
            points.len()
        );

        let (first, last) = points
            .first()
            .zip(points.last())
            .context("it has no values")?;
        let even = Grid {
            start: first.0,
            interval,
            as_dates,
        };
        let grid = months(&points, even).unwrap_or(even);
        let interval = grid.interval;
        let length = grid.nearest(last.0) as usize + 1;
        ensure!(
            length <= MAX_POINTS,
            "from {} to {} in steps of {} is more than the limit of {MAX_POINTS} points; look for a row with a wrong \
             time, or split the table",
            grid.label(0),
            grid.label(length - 1),
            time::span(interval)
        );
        let repeats = options.table.repeats.unwrap_or(Repeats::Mean);
        let mut values = vec![f64::NAN; length];
        for rows in points.chunk_by(|a, b| grid.nearest(a.0) == grid.nearest(b.0)) {
            let numbers = rows.iter().map(|row| row.1);
            values[grid.nearest(rows[0].0) as usize] = match repeats {
                Repeats::Mean => stats::mean(numbers),
                Repeats::Sum => numbers.sum(),
                Repeats::Last => rows[rows.len() - 1].1,
            };
        }
        let repeated = points.len() - stats::observed(&values).count();
        let gaps = length - (points.len() - repeated);
        ensure!(
            options.table.repeats.is_some()
                || repeated * 5 <= points.len()
                || gaps * 4 <= length
                || conflicts * 2 > repeated,
            "its rows are not evenly spaced in time; give --size-column if each is one request, --series-column if \
             they are several series, or else --repeats mean"
        );
        if repeated > 0 {
            notes.push(format!(
                "{repeated} rows repeat a time; took the {} of each",
                format!("{repeats:?}").to_lowercase()
            ));
        }

        let mut series = Series {
            profile: profile.with(options.profile),
            selection: half.map(Selection::from),
            readings,
            notes,
            ..Series::new(name, grid, values)
        };
        if let Some(longer) = options.interval.filter(|&longer| longer != interval) {
            coarsen(&mut series, longer)?;
        }
        series.notes.extend(describe_gaps(&series));
        Ok(series)
    }
}

/// The median step between different times, rounded to a whole unit if it only jitters round one.
fn usual_step(points: &[(i64, f64)]) -> Option<i64> {
    let steps = points
        .windows(2)
        .map(|pair| pair[1].0.saturating_sub(pair[0].0))
        .filter(|&step| step > 0)
        .sorted_unstable()
        .collect_vec();
    let median = *steps.get(steps.len().checked_sub(1)? / 2)?;
    if steps[steps.len() / 10] == median {
        return Some(median);
    }
    let units = [
        DAY,
        3_600 * SECOND,
        60 * SECOND,
        SECOND,
        100 * MILLISECOND,
        MILLISECOND,
    ];
    let mut rounded = units
        .into_iter()
        .map(|unit| median.saturating_add(unit / 2) / unit * unit);
    Some(
        rounded
            .find(|rounded| (rounded - median).abs() <= median / 100)
            .unwrap_or(median),
    )
}

/// Calendar months, quarters or years, if the points lie as near to those as to the `even` grid.
fn months(points: &[(i64, f64)], even: Grid) -> Option<Grid> {
    let count = even.interval.saturating_add(MONTH / 2) / MONTH;
    let monthly = Grid {
        interval: count * MONTH,
        as_dates: true,
        ..even
    };
    let distance = |grid: Grid| -> u128 {
        let off = |&(time, _): &(i64, f64)| time.abs_diff(grid.time_at(grid.nearest(time)));
        points.iter().map(off).map(u128::from).sum()
    };
    let could_be = (1..=12).contains(&count) && (even.as_dates || time::is_date(even.start));
    (could_be && distance(monthly) <= distance(even)).then_some(monthly)
}

/// The mean of each whole calendar month, or of each few, in a series of shorter intervals.
fn monthly_means(series: &Series, interval: i64) -> Option<(Grid, Vec<f64>)> {
    let own = series.grid;
    let month_before = dates::civil(own.start.checked_sub(own.interval)?)
        .first_of_month()
        .start_of_day();
    let start = month_before.checked_add(jiff::Span::new().months(1)).ok()?;
    let grid = Grid {
        start: dates::nanoseconds(start)?,
        interval,
        as_dates: true,
    };
    let first_point =
        |month| (grid.time(month) - own.start + own.interval - 1).div_euclid(own.interval) as usize;
    let months = (0..).map_while(|month| {
        series
            .values
            .get(first_point(month)..first_point(month + 1))
    });
    Some((
        grid,
        months
            .map(|values| stats::mean(stats::observed(values)))
            .collect(),
    ))
}

/// Averages, so that values keep their unit and a gap does not pass for idle time.
fn coarsen(series: &mut Series, interval: i64) -> Result<()> {
    let own = series.grid.interval;
    let is_dated = series.grid.as_dates || time::is_date(series.grid.start);
    if is_dated && interval % MONTH == 0 && own <= 7 * DAY {
        (series.grid, series.values) =
            monthly_means(series, interval).context("its dates are out of range")?;
        series
            .notes
            .push("each point is the mean of whole calendar months".into());
    } else {
        ensure!(
            interval % own == 0,
            "its rows are {} apart, so --interval must be a multiple of that",
            time::span(own)
        );
        let rows = interval / own;
        let chunks = series.values.chunks_exact(rows as usize);
        series.values = chunks
            .map(|values| stats::mean(stats::observed(values)))
            .collect();
        series.grid.interval = interval;
        series
            .notes
            .push(format!("each point is the mean of {rows} rows"));
    }
    ensure!(
        !series.values.is_empty(),
        "it is shorter than one --interval"
    );
    if let Some(unit) = &mut series.profile.unit {
        unit.per_ns.get_or_insert(own);
    }
    Ok(())
}

fn describe_gaps(series: &Series) -> Option<String> {
    let runs = series.values.chunk_by(|a, b| a.is_nan() == b.is_nan());
    let gaps = runs
        .filter(|run| run[0].is_nan())
        .map(<[f64]>::len)
        .collect_vec();
    let longest = time::span(series.grid.interval * *gaps.iter().max()? as i64);
    let missing: usize = gaps.iter().sum();
    Some(format!(
        "{missing} points are missing, in {} gap(s) of up to {longest}; they are neither zeros nor scored",
        gaps.len()
    ))
}
