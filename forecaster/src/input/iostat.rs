//! An iostat log as a series for each device that did any work.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result, anyhow, ensure};
use memchr::memmem;
use ssdwall_input::dates;
use ssdwall_kernel::Traffic;

use super::options::InputOptions;
use super::regular::TimedValues;
use crate::selection::Directions;
use crate::series::{LoadProfile, StoredReading};
use crate::time::SECOND;

pub(super) fn is_log(head: &[u8]) -> bool {
    let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    let is_header = |line: &[u8]| {
        let mut words = line.split(u8::is_ascii_whitespace);
        words.clone().any(|word| word.starts_with(b"Device"))
            && words.any(|word| word == b"%util" || word == b"tps")
    };
    has("\"sysstat\"")
        || has("avg-cpu:")
        || has(" CPU)")
        || head.split(|&byte| byte == b'\n').any(is_header)
}

/// One device's part of a log. Until the log has ended, a time is the index of a report.
#[derive(Default)]
struct Logged {
    points: Vec<(i64, f64)>,
    readings: Vec<StoredReading>,
    total: Traffic,
}

pub(super) fn read(log: impl Read, options: &InputOptions) -> Result<Vec<TimedValues>> {
    let mut devices: BTreeMap<String, Logged> = BTreeMap::new();
    let mut stamps: Vec<Option<String>> = Vec::new();
    let mut last_report = 0;
    ssdwall_kernel::iostat::read(log, |reading| {
        if std::mem::replace(&mut last_report, reading.report) != reading.report {
            stamps.push(reading.time.map(str::to_owned));
        }
        let device = devices.entry(reading.device.to_owned()).or_default();
        let (report, traffic) = (stamps.len() as i64 - 1, reading.activity.traffic);
        device
            .points
            .push((report, options.trace.measure.of(&traffic, Directions::Both)));
        device.total = device.total + traffic;
        if options.trace.keeps_readings {
            device
                .readings
                .push(StoredReading::new(report, &reading.activity));
        }
        Ok(())
    })?;

    let (times, as_dates) = times(stamps, options)?;
    devices.retain(|name, device| device.total.iops() > 0.0 || options.series.contains(name));
    let track = |(label, mut device): (String, Logged)| {
        let reports = device.points.iter_mut().map(|(report, _)| report);
        for report in reports.chain(device.readings.iter_mut().map(|reading| &mut reading.time)) {
            *report = times[*report as usize];
        }
        TimedValues {
            points: device.points,
            readings: device.readings,
            as_dates,
            profile: LoadProfile {
                // An array's own row shows what was asked of it, not what its members did.
                is_from_disks: !label.starts_with("md") && !label.starts_with("dm-"),
                ..LoadProfile::of(&device.total, options.trace.measure.per(SECOND))
            },
            label,
        }
    };
    let tracks: Vec<TimedValues> = devices.into_iter().map(track).collect();
    ensure!(!tracks.is_empty(), "every device in the log was idle");
    Ok(tracks)
}

/// The time of each report, and whether those are dates.
fn times(stamps: Vec<Option<String>>, options: &InputOptions) -> Result<(Vec<i64>, bool)> {
    let count = stamps.len() as i64;
    let Some(stamps): Option<Vec<String>> = stamps.into_iter().collect() else {
        let interval = options.interval.context("the log has no times; give the --interval that iostat ran with, or record with `iostat -x -t`")?;
        return Ok((
            (0..count)
                .map(|report| report.saturating_mul(interval))
                .collect(),
            false,
        ));
    };
    let parsed =
        dates::parse_all(&stamps, options.table.time_format.as_deref()).map_err(|report| {
            anyhow!(
                "the time `{:.60}` is not understood; give --time-format",
                stamps[report]
            )
        })?;
    // Where day and month could be swapped, the true order has no leaps of a month. Its dates stay in doubt.
    let as_dates = parsed.len() == 1;
    let span = |times: &Vec<i64>| {
        times
            .windows(2)
            .map(|pair| u128::from(pair[1].abs_diff(pair[0])))
            .sum::<u128>()
    };
    let mut times = parsed
        .into_iter()
        .map(|(_, times)| times)
        .min_by_key(span)
        .unwrap_or_default();
    if let (false, Some(&first)) = (as_dates, times.first()) {
        times.iter_mut().for_each(|time| *time -= first);
    }
    Ok((times, as_dates))
}
