//! Verdicts on standard output.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use ssdwall_kernel::Statistics;
use ssdwall_table::as_text;

use crate::verdict::{State, Verdict};

/// How verdicts are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    /// Aligned columns, for people
    Table,
    /// With a header row
    Csv,
    /// One object a line
    Json,
}

/// One device at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) time: &'a str,
    pub(crate) device: &'a str,
    /// `None` if the device could not be read.
    pub(crate) statistics: Option<Statistics>,
    pub(crate) verdict: Verdict,
}

/// A [`Line`] under the column names of CSV and JSON.
#[derive(Serialize)]
struct Record<'a> {
    time: &'a str,
    device: &'a str,
    iops: Option<f64>,
    bytes_per_s: Option<u64>,
    util_percent: Option<f64>,
    saturated: Option<u8>,
    probability: Option<f64>,
    headroom_percent: Option<f64>,
    await_ms: Option<f64>,
    queue_size: Option<f64>,
    verdict: State,
    note: Option<String>,
}

impl<'a> Record<'a> {
    fn new(
        &Line {
            time,
            device,
            statistics,
            verdict,
        }: &Line<'a>,
    ) -> Self {
        let rounded = |value: f64, decimals: i32| {
            (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
        };
        Self {
            time,
            device,
            iops: statistics.map(|s| rounded(s.iops, 2)),
            bytes_per_s: statistics.map(|s| s.bytes_per_s.round() as u64),
            util_percent: statistics.map(|s| rounded(s.util_percent, 2)),
            saturated: verdict.state.is_saturated().map(u8::from),
            probability: verdict
                .probability
                .map(|probability| rounded(probability, 4)),
            headroom_percent: verdict.headroom.map(|share| rounded(100.0 * share, 1)),
            await_ms: statistics.map(|s| rounded(s.await_ms, 3)),
            queue_size: statistics.map(|s| rounded(s.queue_size, 2)),
            verdict: verdict.state,
            note: verdict.note.map(|note| note.to_string()),
        }
    }
}

/// Prints lines, with the header before the first.
pub(crate) enum Printer {
    Table {
        out: BufWriter<StdoutLock<'static>>,
        widths: Option<(usize, usize)>,
    },
    Csv(Box<csv::Writer<StdoutLock<'static>>>),
    Json(BufWriter<StdoutLock<'static>>),
}

impl Printer {
    pub(crate) fn new(format: Format) -> Self {
        let out = io::stdout().lock();
        match format {
            Format::Table => Self::Table {
                out: BufWriter::new(out),
                widths: None,
            },
            Format::Csv => Self::Csv(Box::new(csv::Writer::from_writer(out))),
            Format::Json => Self::Json(BufWriter::new(out)),
        }
    }

    pub(crate) fn print(&mut self, line: &Line) -> Result<()> {
        let record = Record::new(line);
        match self {
            Self::Csv(out) => out.serialize(Record {
                time: &as_text(line.time),
                device: &as_text(line.device),
                ..record
            })?,
            Self::Json(out) => writeln!(out, "{}", serde_json::to_string(&record)?)?,
            Self::Table { out, widths } => {
                let is_first = widths.is_none();
                let widths =
                    *widths.get_or_insert((line.time.len().max(8), line.device.len().max(10)));
                if is_first {
                    table_row(out, widths, HEADER)?;
                }
                table_row(
                    out,
                    widths,
                    table_cells(&record).each_ref().map(String::as_str),
                )?;
            }
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Csv(out) => out.flush(),
            Self::Table { out, .. } | Self::Json(out) => out.flush(),
        }
    }
}

const HEADER: [&str; 11] = [
    "time",
    "device",
    "IOPS",
    "MB/s",
    "await",
    "aqu-sz",
    "%util",
    "verdict",
    "probability",
    "%headroom",
    "",
];

fn table_cells(record: &Record) -> [String; 11] {
    let number = |value: Option<f64>, decimals: usize| {
        value.map_or("-".into(), |value| format!("{value:.decimals$}"))
    };
    [
        record.time.to_owned(),
        record.device.to_owned(),
        number(record.iops, 0),
        number(record.bytes_per_s.map(|bytes| bytes as f64 / 1e6), 1),
        number(record.await_ms, 2),
        number(record.queue_size, 1),
        number(record.util_percent, 1),
        record.verdict.to_string(),
        number(record.probability, 2),
        number(record.headroom_percent, 0),
        record.note.clone().unwrap_or_default(),
    ]
}

fn table_row(
    out: &mut impl Write,
    (time_width, device_width): (usize, usize),
    cells: [&str; 11],
) -> io::Result<()> {
    let [
        time,
        device,
        iops,
        rate,
        wait,
        queue,
        util,
        verdict,
        probability,
        headroom,
        note,
    ] = cells;
    let row = format!(
        "{time:time_width$}  {device:device_width$} {iops:>8} {rate:>8} {wait:>7} {queue:>7} {util:>6}  {verdict:11} {probability:>11} {headroom:>9}  {note}"
    );
    writeln!(out, "{}", row.trim_end())
}
