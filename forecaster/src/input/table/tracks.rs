//! Makes the gathered rows of a table into series.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::counters::{self, Likeness};
use super::gather::{Gathered, Group, MAX_SERIES, Seen};
use super::layout::Layout;
use super::remarks::Remarks;
use super::rows::Rows;
use super::{account, columns, names, requests, timeline};
use crate::input::options::{InputOptions, ValueKind};
use crate::input::regular::TimedValues;
use crate::read_write;
use crate::series::{LoadProfile, ValueUnit};
use crate::time::SECOND;

/// How many names that `--series` leaves out are kept, to suggest.
const SUGGESTED: usize = 100;

/// A column that gives series.
struct Loads {
    index: usize,
    /// Its position among each row's values, if it was read.
    position: Option<usize>,
    unit: Option<ValueUnit>,
}

/// A track for each column of values and each name, and an account of them for the user.
pub(super) fn of(
    layout: &Layout,
    mut parts: Vec<Gathered>,
    options: &InputOptions,
) -> Result<(Vec<TimedValues>, String)> {
    let (sample, mut remarks) = (&layout.sample, Remarks::default());
    let columns = load_columns(layout, &mut parts)?;
    let passed_over = parts
        .iter()
        .flat_map(|part| part.passed_over.clone())
        .collect_vec();
    let groups = parts.into_iter().flat_map(|part| part.groups).collect();
    let mut groups = names::resolve(groups, &mut remarks);
    let mut wanted = groups
        .iter_mut()
        .filter_map(|group| group.rows.as_mut())
        .collect_vec();
    let count = wanted.len() * layout.values.len();
    ensure!(
        count <= MAX_SERIES,
        "{} holds more than the limit of {MAX_SERIES} series; choose some with --series",
        sample.source
    );
    let timeline = timeline::settle(layout, &mut wanted, &mut remarks)?;
    let span = wanted
        .iter()
        .flat_map(|rows| rows.times(0))
        .minmax()
        .into_option()
        .unwrap_or_default();

    let keys = sample.keys.iter().map(String::as_str).collect();
    let column_halves = (columns.iter())
        .map(|column| read_write::half(&sample.keys[column.index], &keys))
        .collect_vec();
    let names = groups.iter().map(|group| group.name.clone()).collect_vec();
    let names = names.iter().map(String::as_str).collect();
    let mut tracks = Vec::new();
    for (number, Group { name, rows, .. }) in groups.into_iter().enumerate() {
        if rows.is_none() && number >= SUGGESTED {
            continue;
        }
        let half = read_write::half(&name, &names);
        for (order, column) in columns.iter().enumerate() {
            let key = &sample.keys[column.index];
            let mut track = TimedValues {
                label: match (layout.names.len(), columns.len()) {
                    (0, _) => key.clone(),
                    (_, 1) => name.clone(),
                    _ => format!("{name}/{key}"),
                },
                points: Vec::new(),
                as_dates: timeline.as_dates,
                half: column_halves[order].or(half),
                readings: Vec::new(),
                profile: LoadProfile {
                    unit: column.unit,
                    ..LoadProfile::default()
                },
            };
            let is_wanted = options.wants(&track.label);
            if let (true, Some(rows), Some(position)) = (is_wanted, &rows, column.position) {
                track.points = rows.times(0).zip(rows.values(position)).collect();
                drop_signs(&mut track, rows, &mut remarks).map_err(|(line, cause)| {
                    anyhow::anyhow!("{}: {cause}", sample.at(line, column.index))
                })?;
                let outcome = match options.table.size_column {
                    Some(_) => sum_requests(&mut track, key, span, count, options, &mut remarks),
                    None => undo_counting(&mut track, key, options, &mut remarks),
                };
                outcome.with_context(|| sample.source.clone())?;
            }
            tracks.push((order, track));
        }
    }
    tracks.sort_by_key(|&(order, _)| order);
    let read = tracks.iter().filter(|(_, track)| !track.points.is_empty());
    let read = read
        .map(|(order, track)| (columns[*order].index, track.profile.unit))
        .dedup_by(|a, b| a.0 == b.0)
        .collect_vec();
    let account = account::of(layout, timeline.format, &read, &passed_over) + &remarks.to_string();
    Ok((
        tracks.into_iter().map(|(_, track)| track).collect(),
        account,
    ))
}

/// The columns that hold loads, with what all threads saw of their units.
fn load_columns(layout: &Layout, parts: &mut [Gathered]) -> Result<Vec<Loads>> {
    let mut columns = Vec::new();
    for (position, column) in layout.values.iter().enumerate() {
        let seen = parts
            .iter_mut()
            .map(|part| std::mem::take(&mut part.columns[position]))
            .collect_vec();
        if column.is_unproven && !seen.iter().any(|seen| seen.has_values) {
            continue;
        }
        let mut all = Seen::default();
        for (unit, line) in seen
            .iter()
            .filter_map(|seen| seen.unit)
            .sorted_by_key(|(_, line)| *line)
        {
            all.note(1.0, unit, line).ok().with_context(|| {
                format!(
                    "{}: its unit is not that of the cells above it",
                    layout.sample.at(line, column.index)
                )
            })?;
        }
        if let Some((_, fault)) = seen
            .into_iter()
            .filter_map(|seen| seen.fault)
            .min_by_key(|(line, _)| *line)
        {
            return Err(fault);
        }
        columns.push(Loads {
            index: column.index,
            position: Some(position),
            // Cells that state a unit have been converted.
            unit: all.unit.and_then(|(unit, _)| unit).or(column.unit),
        });
    }
    let unread = |&index: &usize| Loads {
        index,
        position: None,
        unit: None,
    };
    columns.extend(layout.unread.iter().map(unread));
    ensure!(
        !columns.is_empty(),
        "{}: no column holds numbers",
        layout.sample.source
    );
    Ok(columns)
}

/// Netdata and many dashboards draw writes below the axis. Among positive values, a negative one is a fault.
fn drop_signs(
    track: &mut TimedValues,
    rows: &Rows,
    remarks: &mut Remarks,
) -> Result<(), (u32, String)> {
    let points = &mut track.points;
    if let Some(row) = points.iter().position(|point| point.1 < 0.0) {
        if points.iter().any(|point| point.1 > 0.0) {
            let cause = format!(
                "{} cannot be a load beside positive ones; leave the cell empty if it stands for a gap, or give \
                 --ignore-column if the column holds no load",
                points[row].1
            );
            return Err((rows.lines[row], cause));
        }
        remarks.add(
            "Loads that are all negative are taken without their sign",
            &track.label,
        );
    }
    points.iter_mut().for_each(|point| point.1 = point.1.abs());
    Ok(())
}

fn sum_requests(
    track: &mut TimedValues,
    key: &str,
    span: (i64, i64),
    series: usize,
    options: &InputOptions,
    remarks: &mut Remarks,
) -> Result<()> {
    let (interval, measure) = (options.interval.unwrap_or(SECOND), options.trace.measure);
    let bytes = track
        .profile
        .unit
        .or_else(|| columns::amount(key))
        .map_or(1.0, |unit| unit.size);
    track.points.iter_mut().for_each(|point| point.1 *= bytes);
    let sizes = track
        .points
        .iter()
        .map(|point| point.1)
        .filter(|size| !size.is_nan());
    track.profile.request_bytes =
        Some(forecaster_models::stats::mean(sizes)).filter(|&mean| mean > 0.0);
    track.profile.unit = Some(measure.per(interval));
    track.points = requests::sums(&track.points, span, interval, measure, series)?;
    remarks.add(
        &format!("Each row is one request, whose size is in units of {bytes} byte(s)"),
        &track.label,
    );
    Ok(())
}

/// Turns a counter into its rate, and asks about what could be one.
fn undo_counting(
    track: &mut TimedValues,
    key: &str,
    options: &InputOptions,
    remarks: &mut Remarks,
) -> Result<()> {
    let is_rate = track.profile.unit.is_some_and(|unit| unit.per_ns.is_some());
    let kind = options.table.value_kind;
    if kind == Some(ValueKind::Load) || (kind.is_none() && is_rate) {
        return Ok(());
    }
    let filled = track
        .points
        .iter()
        .copied()
        .filter(|point| !point.1.is_nan());
    let points = filled.sorted_by_key(|point| point.0).collect_vec();
    let name = format!("{key}/{}", track.label);
    match kind.map_or_else(|| counters::likeness(&name, &points), |_| Likeness::Counter) {
        Likeness::Load => {}
        Likeness::RisingLoad => remarks.add(
            "Values that only rise are taken as loads, unless you give --value-kind counter",
            &track.label,
        ),
        Likeness::Either => bail!(
            "`{}` only rises, so it could be a counter; give --value-kind counter to take its rate, or else \
             --value-kind load",
            track.label
        ),
        Likeness::Counter => {
            let amount = track
                .profile
                .unit
                .or_else(|| columns::amount(&name.to_lowercase()));
            track.profile.unit = amount.map(|amount| amount.measure.per(SECOND));
            track.points = counters::rates(&points);
            track
                .points
                .iter_mut()
                .for_each(|point| point.1 *= amount.map_or(1.0, |amount| amount.size));
            remarks.add(
                "Counters are turned into their rise per second, unless you give --value-kind load",
                &track.label,
            );
        }
    }
    Ok(())
}
