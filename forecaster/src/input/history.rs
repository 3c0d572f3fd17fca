//! A history of disks' statistics as a series for each device that did any work.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use ssdwall_history::{History, QueriedSeries, QueryResults, Reading, Times};
use ssdwall_input::dates;
use ssdwall_kernel::Traffic;

use super::options::InputOptions;
use super::regular::TimedValues;
use crate::selection::{Directions, Selection};
use crate::series::{LoadProfile, StoredReading};
use crate::time::{self, SECOND};

/// One device's part of a history. Until that has ended, a time is an index into [`Stamps::printed`].
#[derive(Default)]
struct Logged {
    is_wanted: bool,
    is_named: bool,
    points: Vec<(i64, f64)>,
    readings: Vec<StoredReading>,
    total: Traffic,
}

/// The reports' times, as they were printed.
#[derive(Default)]
struct Stamps {
    printed: Vec<Option<String>>,
    /// Where each full date is among those, since a fleet's hosts all have the same ones.
    shared: HashMap<String, usize>,
    /// The last report's number, and its index.
    last: (u64, usize),
}

pub(super) fn read(history: History, options: &InputOptions) -> Result<Vec<TimedValues>> {
    let place = history.name.clone();
    refuse_selection(&place, options)?;
    let (mut devices, mut stamps) = (HashMap::<String, Logged>::new(), Stamps::default());
    history.read(|reading| {
        let index = stamps.index_of(&reading) as i64;
        match devices.get_mut(reading.device) {
            Some(device) => device.add(index, &reading, options),
            None => (devices.entry(reading.device.to_owned()))
                .or_insert(Logged::new(reading.device, options))
                .add(index, &reading, options),
        }
        Ok(())
    })?;
    let (times, as_dates) = stamps.times(&place, options).context(place.clone())?;

    let (busy, idle): (Vec<_>, Vec<_>) = (devices.into_iter())
        .sorted_by(|a, b| a.0.cmp(&b.0))
        .partition(|(_, device)| device.total.iops() > 0.0 || device.is_named);
    ensure!(!busy.is_empty(), "{place}: every device was idle");
    let idle = match idle.iter().map(|(name, _)| name).join(", ") {
        names if names.is_empty() => names,
        names => format!("; left out as idle: {names:.200}"),
    };
    let counted = format!("{:?}", options.trace.measure).to_lowercase();
    let whose = match &busy[..] {
        [(only, _)] => only,
        _ => "each device",
    };
    eprintln!("Read {place}: {whose}'s {counted} per second, read and written{idle}");
    let track = |(label, device): (String, Logged)| device.into_values(label, &times, options);
    let with_dates = |values| TimedValues { as_dates, ..values };
    Ok(busy.into_iter().map(track).map(with_dates).collect())
}

/// The series of any other query of Prometheus. Their unit is not known.
pub(super) fn queried(results: QueryResults, options: &InputOptions) -> Result<Vec<TimedValues>> {
    let place = results.name.clone();
    refuse_selection(&place, options)?;
    let values = |QueriedSeries { label, points }| {
        let point = |(seconds, value): (f64, f64)| {
            ensure!(
                value >= 0.0 || value.is_nan(),
                "{place}: the series `{label}` has the value {value}, and a load is never negative"
            );
            let time = ((seconds * 1e3).round() as i64).checked_mul(time::MILLISECOND);
            let time = time.with_context(|| format!("{place}: the time {seconds} is too large"))?;
            Ok((time, if value.is_finite() { value } else { f64::NAN }))
        };
        anyhow::Ok(TimedValues {
            points: points.into_iter().map(point).try_collect()?,
            label,
            as_dates: true,
            profile: LoadProfile::default(),
            half: None,
            readings: Vec::new(),
        })
    };
    eprintln!("Read {place}: the series of a Prometheus query; a counter (..._total) as its rate");
    results.into_series().into_iter().map(values).collect()
}

fn refuse_selection(place: &str, options: &InputOptions) -> Result<()> {
    ensure!(
        options.trace.selection == Selection::default(),
        "{place} holds disks' statistics, whose reads and writes are taken together; leave out --unit and \
         --direction, and pick devices with --series"
    );
    Ok(())
}

impl Logged {
    fn new(name: &str, options: &InputOptions) -> Self {
        Self {
            is_named: options.wants(name) && !options.series.is_empty(),
            is_wanted: options.wants(name),
            ..Self::default()
        }
    }

    fn add(&mut self, index: i64, reading: &Reading, options: &InputOptions) {
        let traffic = reading.activity.traffic;
        self.total = self.total + traffic;
        if self.is_wanted {
            let value = options.trace.measure.of(&traffic, Directions::Both);
            self.points.push((index, value));
        }
        if self.is_wanted && options.trace.keeps_readings {
            self.readings
                .push(StoredReading::new(index, &reading.activity));
        }
    }

    fn into_values(mut self, label: String, times: &[i64], options: &InputOptions) -> TimedValues {
        let indexes = self.points.iter_mut().map(|(index, _)| index);
        for index in indexes.chain(self.readings.iter_mut().map(|reading| &mut reading.time)) {
            *index = times[*index as usize];
        }
        let device = label.rsplit(':').next().unwrap_or_default();
        TimedValues {
            points: self.points,
            readings: self.readings,
            as_dates: false,
            half: None,
            profile: LoadProfile {
                // An array's own row shows what was asked of it, not what its members did.
                is_from_disks: !device.starts_with("md") && !device.starts_with("dm-"),
                ..LoadProfile::of(&self.total, options.trace.measure.per(SECOND))
            },
            label,
        }
    }
}

impl Stamps {
    fn index_of(&mut self, reading: &Reading) -> usize {
        if self.last.0 != reading.report {
            let is_shared =
                |time: &&str| reading.device.contains(':') && time.as_bytes().get(4) == Some(&b'-');
            let next = self.printed.len();
            let index = match reading.time.filter(is_shared) {
                Some(time) => *self.shared.entry(time.to_owned()).or_insert(next),
                None => next,
            };
            if index == next {
                self.printed.push(reading.time.map(str::to_owned));
            }
            self.last = (reading.report, index);
        }
        self.last.1
    }

    /// The time of each report, and whether those are dates.
    fn times(self, place: &str, options: &InputOptions) -> Result<(Vec<i64>, bool)> {
        let all: Option<Vec<&String>> = self.printed.iter().map(Option::as_ref).collect();
        if let Some((all, format)) = all.zip(options.table.time_format.as_deref()) {
            let mut parsed = dates::parse_all(&all, Some(format)).map_err(|report| {
                anyhow!("the time `{:.60}` does not fit --time-format", all[report])
            })?;
            return Ok((parsed.swap_remove(0).1, true));
        }
        let first = self.printed.iter().flatten().next();
        let Some(times) = Times::of(self.printed.iter().map(Option::as_deref)) else {
            let interval = options.interval.or(first.map(|_| SECOND)).context(
                "the log has no times; give the --interval that iostat ran with, or record with `iostat -x -t`",
            )?;
            if let Some(first) = first {
                eprintln!(
                    "warning: {place}: times such as `{first:.60}` are not understood, so the reports are counted \
                     from the start, {} apart (see --interval)",
                    time::span(interval)
                );
            }
            let counted =
                (0..self.printed.len() as i64).map(|report| report.saturating_mul(interval));
            return Ok((counted.collect(), false));
        };
        if times.unread > 0 {
            eprintln!(
                "warning: {place}: {} reports have no time that is understood; each is put one step after the one \
                 before",
                times.unread
            );
        }
        if let (false, Some(first)) = (times.are_dates, first) {
            eprintln!(
                "{place}: `{first:.60}` does not tell its day for certain, so times count from the start"
            );
        }
        let nanoseconds = times
            .seconds
            .iter()
            .map(|seconds| seconds.saturating_mul(SECOND));
        Ok((nanoseconds.collect(), times.are_dates))
    }
}
