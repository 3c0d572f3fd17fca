//! From node_exporter's counters to readings.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use jiff::Timestamp;
use ssdwall_kernel::{Activity, Traffic};

use super::names;
use super::response::{Labels, NAME, RangeSeries, TimedValue};
use crate::reports::Reports;

/// In the order in which [`activity`] takes them apart.
pub(super) const METRICS: [&str; 12] = [
    "node_disk_reads_completed_total",
    "node_disk_writes_completed_total",
    "node_disk_read_bytes_total",
    "node_disk_written_bytes_total",
    "node_disk_read_time_seconds_total",
    "node_disk_write_time_seconds_total",
    "node_disk_io_time_seconds_total",
    "node_disk_flush_requests_total",
    "node_disk_reads_merged_total",
    "node_disk_writes_merged_total",
    "node_disk_discards_completed_total",
    "node_disk_io_now",
];
/// A reading can do without all but the first so many.
pub(super) const NEEDED: usize = 6;
/// Which of them count time. The kernel keeps those in 32 bits of milliseconds.
const TIMES: std::ops::Range<usize> = 4..7;
const WRAP_SECONDS: f64 = (1_u64 << 32) as f64 / 1e3;
/// The last is a gauge.
const IN_FLIGHT: usize = METRICS.len() - 1;
/// Stands for the time of the scrape that a step of a range query was answered from.
pub(super) const SCRAPE_TIME: &str = "scrape_time";
/// A mean over a few missed scrapes is still a reading. A longer gap is a break.
const LONGEST_STEPS: f64 = 3.5;
/// Kernels overstate busy time by less than this factor.
const BUSY_SLACK: f64 = 1.05;
/// It takes this many changes, none straight after another, to show that a query's step was too short.
const CHANGES_TO_TELL: usize = 8;

/// One disk's counters at one time.
#[derive(Clone, Copy)]
struct Scrape {
    time: f64,
    values: [f64; METRICS.len()],
}

/// The points of each of a disk's [`METRICS`], and last those of [`SCRAPE_TIME`].
type MetricPoints = [Vec<TimedValue>; METRICS.len() + 1];

struct Disk {
    host: String,
    device: String,
    /// The last scrape so far.
    last: Option<Scrape>,
    /// Whether the last two scrapes gave a reading.
    is_running: bool,
}

/// Follows disks from one part of a history to the next.
pub(super) struct Disks {
    all: BTreeMap<Labels, Disk>,
    /// The least time from one reading to the next, if the user gave one.
    step: Option<Duration>,
}

impl Disks {
    /// The disks to which the `series` with these labels belong.
    pub(super) fn new(series: impl Iterator<Item = Labels>, step: Option<Duration>) -> Self {
        let all = series
            .map(|labels| without_name(labels).1)
            .unique()
            .collect_vec();
        let disk = |(labels, host): (Labels, String)| {
            let disk = Disk {
                host,
                device: labels.get("device").cloned().unwrap_or_default(),
                last: None,
                is_running: false,
            };
            (labels, disk)
        };
        let hosts = names::hosts(&all.iter().collect_vec());
        Self {
            all: hosts.into_iter().map(disk).collect(),
            step,
        }
    }

    /// Passes on the readings of the next part, in the order of time.
    pub(super) fn read(&mut self, part: Vec<RangeSeries>, reports: &mut Reports) -> Result<()> {
        reports.names_hosts |= !self.all.values().map(|disk| &disk.host).all_equal();
        let mut by_disk = BTreeMap::<Labels, MetricPoints>::new();
        for series in part {
            let (name, labels) = without_name(series.metric);
            if let Some(index) = METRICS
                .iter()
                .chain([&SCRAPE_TIME])
                .position(|own| *own == name)
            {
                by_disk.entry(labels).or_default()[index].extend(series.values);
            }
        }
        let mut readings = Vec::new();
        for (labels, disk) in &mut self.all {
            if let Some(columns) = by_disk.remove(labels) {
                let scrapes = scrapes(columns, self.step).with_context(|| disk.device.clone())?;
                readings.push(disk.readings(scrapes));
            }
        }
        let mut printed = (i64::MIN, String::new());
        for reading in readings
            .into_iter()
            .kmerge_by(|a, b| (a.time, a.host) < (b.time, b.host))
        {
            if printed.0 != reading.time {
                let time =
                    Timestamp::from_second(reading.time).context("a time is out of range")?;
                printed = (reading.time, time.to_string());
            }
            reports.move_to(reading.host, &printed.1)?;
            reports.add_after_break(reading.device, reading.activity, reading.had_break)?;
        }
        Ok(())
    }
}

struct DiskReading<'a> {
    time: i64,
    host: &'a str,
    device: &'a str,
    had_break: bool,
    activity: Activity,
}

impl Disk {
    fn readings(&mut self, scrapes: Vec<Scrape>) -> impl Iterator<Item = DiskReading<'_>> {
        let times = self.last.iter().chain(&scrapes).map(|scrape| scrape.time);
        let longest = LONGEST_STEPS * usual_step(times);
        let Self {
            host,
            device,
            last,
            is_running,
        } = self;
        let (host, device) = (host.as_str(), device.as_str());
        scrapes.into_iter().filter_map(move |now| {
            // Several steps of a query may be answered from one scrape.
            if last.is_some_and(|last| now.time <= last.time) {
                return None;
            }
            let earlier = last
                .replace(now)
                .filter(|last| now.time - last.time <= longest);
            let activity = earlier.and_then(|earlier| activity(&earlier, &now));
            let had_break = !std::mem::replace(is_running, activity.is_some());
            Some(DiskReading {
                time: now.time.round() as i64,
                host,
                device,
                had_break,
                activity: activity?,
            })
        })
    }
}

/// The median time from one to the next.
fn usual_step(times: impl Iterator<Item = f64>) -> f64 {
    let steps = times
        .tuple_windows()
        .map(|(a, b)| b - a)
        .filter(|&step| step > 0.0);
    let steps = steps.sorted_by(f64::total_cmp).collect_vec();
    steps
        .get(steps.len().saturating_sub(1) / 2)
        .copied()
        .unwrap_or(0.0)
}

fn without_name(mut labels: Labels) -> (String, Labels) {
    (labels.remove(NAME).unwrap_or_default(), labels)
}

/// The times at which all of a disk's metrics have a value, at least `step` apart.
fn scrapes(mut columns: MetricPoints, step: Option<Duration>) -> Result<Vec<Scrape>> {
    for points in &mut columns {
        points.retain(|point| point.1.is_finite());
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    let mut rests = columns.each_ref().map(Vec::as_slice);
    let scrape = |&TimedValue(time, _): &TimedValue| {
        let found = rests.each_mut().map(|rest| {
            *rest = &rest[rest.iter().take_while(|point| point.0 < time).count()..];
            rest.first()
                .filter(|point| point.0 == time)
                .map(|point| point.1)
        });
        let [ref values @ .., scrape_time] = found;
        values[..NEEDED]
            .iter()
            .all(Option::is_some)
            .then(|| Scrape {
                time: scrape_time.unwrap_or(time),
                values: values.map(|value| value.unwrap_or(f64::NAN)),
            })
    };
    let mut all = columns[0].iter().filter_map(scrape).collect_vec();
    match step {
        // Scrapes come a little early or late.
        Some(step) => {
            all.dedup_by(|later, kept| later.time - kept.time < 0.95 * step.as_secs_f64())
        }
        None if columns[METRICS.len()].is_empty() => refuse_repeats(&all)?,
        None => {}
    }
    Ok(all)
}

/// A range query whose step is shorter than the scrapes' repeats each of them, which would pass for idle
/// time and bursts by turns. Its steps are whole seconds, which the scrapes' own times are not.
fn refuse_repeats(all: &[Scrape]) -> Result<()> {
    let runs = all.chunk_by(|a, b| a.values[..NEEDED] == b.values[..NEEDED]);
    let lengths = runs.map(<[Scrape]>::len).collect_vec();
    // The first run and the last are cut short by the query's range.
    let whole = lengths.get(1..lengths.len().saturating_sub(1));
    let whole = whole.filter(|whole| whole.len() >= CHANGES_TO_TELL);
    if let Some(&steps @ 2..) = whole.and_then(|whole| whole.iter().min())
        && all.iter().all(|scrape| scrape.time.fract() == 0.0)
    {
        let step = usual_step(all.iter().map(|scrape| scrape.time));
        let rest = step * steps as f64;
        bail!(
            "its counters move at most every {rest} s. Give --step {rest}s if that is how often they \
             were scraped, or --step {step}s if the disk works in bursts"
        );
    }
    Ok(())
}

/// What happened between two scrapes; `None` if the counters were reset.
fn activity(earlier: &Scrape, now: &Scrape) -> Option<Activity> {
    let mut changes = [0.0; IN_FLIGHT];
    for (index, change) in changes.iter_mut().enumerate() {
        *change = match now.values[index] - earlier.values[index] {
            change if change.is_nan() => 0.0,
            change if change < -WRAP_SECONDS / 2.0 && TIMES.contains(&index) => {
                change + WRAP_SECONDS
            }
            change => change,
        };
    }
    if changes.iter().any(|change| !(0.0..1e21).contains(change)) {
        return None;
    }
    // A saved range query bears the times of its steps, between which more scrapes may lie than usual.
    // A disk cannot be busy for longer than the time that passed, so that shows it.
    let (seconds, busy_seconds) = (now.time - earlier.time, changes[TIMES.end - 1]);
    let seconds = match busy_seconds > BUSY_SLACK * seconds {
        true => busy_seconds,
        false => seconds,
    };
    let [
        reads,
        writes,
        read_bytes,
        write_bytes,
        read_queue,
        write_queue,
        busy,
        flushes,
        read_merges,
        write_merges,
        discards,
    ] = changes.map(|change| change / seconds);
    let in_flight = [earlier, now].map(|scrape| scrape.values[IN_FLIGHT] as u64);
    Some(Activity {
        traffic: Traffic::from_rates([reads, writes, read_bytes, write_bytes, flushes]),
        read_queue,
        write_queue,
        // Requests that never complete are in no sum of durations.
        queue_size: match reads + writes {
            0.0 => in_flight[0].min(in_flight[1]) as f64,
            _ => read_queue + write_queue,
        },
        in_flight: None,
        merges: read_merges + write_merges,
        discards,
        util_percent: 100.0 * busy,
    })
}
