//! A load over time.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use ssdwall_input::units;
use ssdwall_kernel::{Activity, Traffic};

use crate::selection::{Directions, Selection};
use crate::time::{self, Grid, SECOND};

/// The most points in a series: 57 days of seconds.
pub const MAX_POINTS: usize = 5_000_000;

/// Evenly spaced values, none negative.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its file's stem, and its name within the file if that holds several.
    pub name: String,
    /// What its input calls it, such as `db1:sda`, even if that holds no other.
    pub label: String,
    /// When each value's interval starts.
    pub grid: Grid,
    /// The load. A gap is NaN.
    pub values: Vec<f64>,
    /// What the values stand for, as far as that is known.
    pub profile: LoadProfile,
    /// The requests behind it, if it comes from a trace.
    pub requests: Option<Requests>,
    /// Which requests were counted, if it comes from a trace.
    pub selection: Option<Selection>,
    /// Each interval's own mix and queue, if the input tells them and they were asked for.
    pub readings: Vec<StoredReading>,
    /// The time and the value of each day's peak before `values`, where those were cut off.
    pub earlier_peaks: Vec<(i64, f64)>,
    /// What the reader found and did, for the user.
    pub notes: Vec<String>,
}

impl Series {
    /// A series of which nothing else is known.
    pub fn new(name: &str, grid: Grid, values: Vec<f64>) -> Self {
        Self {
            name: name.to_owned(),
            label: String::new(),
            grid,
            values,
            profile: LoadProfile::default(),
            requests: None,
            selection: None,
            readings: Vec::new(),
            earlier_peaks: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Each reading with its point. Readings that jitter belong to the nearest point, and those of a
    /// longer `--interval` to the one that they lie in.
    pub fn activities(&self) -> impl Iterator<Item = (usize, Activity)> {
        let mut steps = self
            .readings
            .array_windows()
            .map(|[before, now]| now.time - before.time);
        let slack = steps
            .find(|&step| step > 0)
            .unwrap_or(0)
            .min(self.grid.interval)
            / 2;
        self.readings.iter().filter_map(move |reading| {
            let point = (reading.time - self.grid.start + slack).div_euclid(self.grid.interval);
            let point = usize::try_from(point)
                .ok()
                .filter(|&point| point < self.values.len())?;
            Some((point, reading.activity()))
        })
    }

    /// The name of its values' unit, if that is known.
    pub fn unit(&self) -> Option<String> {
        self.profile.unit.map(|unit| unit.label(&self.grid))
    }
}

/// An [`Activity`] in a third of the memory, so that a month of a thousand disks fits.
#[derive(Clone, Copy, Debug)]
pub struct StoredReading {
    /// When it was taken, on the clock of its series' grid.
    pub time: i64,
    rates: [f32; 5],
    /// Of reads, and of writes.
    queues: [f32; 2],
    util_percent: f32,
}

impl StoredReading {
    /// Keeps the traffic, the two queues and `%util`.
    pub fn new(time: i64, activity: &Activity) -> Self {
        Self {
            time,
            rates: activity.traffic.rates().map(|rate| rate as f32),
            queues: [activity.read_queue as f32, activity.write_queue as f32],
            util_percent: activity.util_percent as f32,
        }
    }

    /// What was kept.
    pub fn activity(&self) -> Activity {
        let [read_queue, write_queue] = self.queues.map(f64::from);
        Activity {
            traffic: Traffic::from_rates(self.rates.map(f64::from)),
            read_queue,
            write_queue,
            queue_size: read_queue + write_queue,
            util_percent: self.util_percent.into(),
            ..Activity::default()
        }
    }
}

/// The requests behind a series.
#[derive(Clone, Debug)]
pub struct Requests {
    /// How many there are of each size, rounded up to a power of two, from 1 byte.
    pub sizes: Vec<u64>,
    /// How many arrived in each of up to 1,000 equal stretches.
    pub arrivals: Vec<u64>,
    /// Points of the series in each stretch.
    pub stretch: usize,
}

/// What is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Measure {
    #[default]
    Bytes,
    Requests,
}

impl Measure {
    /// How much of it `traffic` holds each second.
    pub fn of(self, traffic: &Traffic, direction: Directions) -> f64 {
        let (read, written) = match self {
            Self::Bytes => (traffic.read_bytes, traffic.write_bytes),
            Self::Requests => (traffic.reads, traffic.writes),
        };
        [read + written, read, written][direction as usize]
    }

    /// The unit of a count per `interval`.
    pub fn per(self, interval: i64) -> ValueUnit {
        ValueUnit {
            measure: self,
            size: 1.0,
            per_ns: Some(interval),
        }
    }
}

/// The unit of a series' values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueUnit {
    /// What is counted.
    pub measure: Measure,
    /// How many of those a value of 1 stands for.
    pub size: f64,
    /// The time that they are counted over; `None` for the series' own interval.
    pub per_ns: Option<i64>,
}

impl ValueUnit {
    /// The rate that a heading or a cell states as `word`.
    pub fn stated(word: &str) -> Option<Self> {
        parse_unit(word).ok().filter(|unit| unit.per_ns.is_some())
    }

    /// The bytes or requests per second that a value of 1 stands for.
    pub fn rate(&self, grid: &Grid) -> f64 {
        self.size * SECOND as f64 / self.per_ns.unwrap_or(grid.interval) as f64
    }

    /// Its name on an axis.
    pub fn label(&self, grid: &Grid) -> String {
        let counted = match self.measure {
            Measure::Requests if self.size == 1.0 => "requests".to_owned(),
            Measure::Requests => format!("units of {} requests", self.size),
            Measure::Bytes => match SIZES.iter().find(|size| size.1 == self.size) {
                Some((name, _)) => (*name).to_owned(),
                None => format!("units of {} bytes", self.size),
            },
        };
        match self.per_ns.unwrap_or(grid.interval) {
            SECOND => format!("{counted} per second"),
            other => format!("{counted} per {}", time::span(other)),
        }
    }
}

const SIZES: [(&str, f64); 8] = [
    ("bits", 0.125),
    ("bytes", 1.0),
    ("kB", 1e3),
    ("MB", 1e6),
    ("GB", 1e9),
    ("KiB", 1024.0),
    ("MiB", 1_048_576.0),
    ("GiB", 1_073_741_824.0),
];

fn parse_unit(text: &str) -> anyhow::Result<ValueUnit> {
    let as_rate = format!("{text}/s");
    units::refuse_ambiguous(&as_rate)?;
    let (measure, size, per_ns) = match text.to_lowercase().as_str() {
        "requests" => (Measure::Requests, 1.0, None),
        "sectors" => (Measure::Bytes, 512.0, None),
        "sectors/s" => (Measure::Bytes, 512.0, Some(SECOND)),
        "requests/s" => (Measure::Requests, 1.0, Some(SECOND)),
        lower if let Some(times) = lower.strip_suffix("iops").and_then(units::multiplier) => {
            (Measure::Requests, times, Some(SECOND))
        }
        _ if let Some(size) = units::bytes_per_s(text) => (Measure::Bytes, size, Some(SECOND)),
        _ if let Some(size) = units::bytes_per_s(&as_rate) => (Measure::Bytes, size, None),
        _ => anyhow::bail!(
            "give bytes, kB, MB, GB, KiB, MiB, GiB, sectors or requests, with /s for a rate"
        ),
    };
    Ok(ValueUnit {
        measure,
        size,
        per_ns,
    })
}

fn parse_request_size(text: &str) -> anyhow::Result<f64> {
    Ok(units::parse_size(text)? as f64)
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent));
    percent
        .map(|percent: f64| percent / 100.0)
        .ok_or("it must be from 0 to 100")
}

/// What ties a series' values to a drive's bandwidth. Traces and iostat logs tell it themselves.
#[derive(Args, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadProfile {
    /// What a table's values are: bytes or requests in each row's interval, or a rate such as KiB/s, MB/s or iops
    #[arg(id = "value_unit", long = "value-unit", value_name = "UNIT", value_parser = parse_unit)]
    pub unit: Option<ValueUnit>,
    /// The load's mean request size, such as 16k [default: from the trace or log]
    #[arg(long = "request-size", value_name = "SIZE", value_parser = parse_request_size)]
    pub request_bytes: Option<f64>,
    /// The share of its requests that are reads [default: from the trace or log]
    #[arg(long = "read-percent", value_name = "PERCENT", value_parser = parse_percent)]
    pub read_ratio: Option<f64>,
    /// Whether the disks' own counters gave it, after splits and merges and with an array's extra writes
    #[arg(skip)]
    #[serde(default)]
    pub is_from_disks: bool,
}

impl LoadProfile {
    /// The mix of what some disks counted, once there has been a request.
    pub fn of(traffic: &Traffic, unit: ValueUnit) -> Self {
        let has_requests = traffic.iops().is_normal();
        Self {
            unit: Some(unit),
            request_bytes: has_requests.then(|| traffic.request_bytes()),
            read_ratio: has_requests.then(|| traffic.read_ratio()),
            is_from_disks: true,
        }
    }

    /// Whether it names a request size or a share of reads.
    pub fn sets_mix(&self) -> bool {
        self.request_bytes.or(self.read_ratio).is_some()
    }

    /// This with the user's `flags`. They may set another mix, but cannot change a unit that is known.
    #[must_use]
    pub fn with(self, flags: Self) -> Self {
        Self {
            unit: self.unit.or(flags.unit),
            request_bytes: flags.request_bytes.or(self.request_bytes),
            read_ratio: flags.read_ratio.or(self.read_ratio),
            ..self
        }
    }
}
