//! Logs of `iostat -x`, as text or JSON, from any version of sysstat.
//!
//! A log is read as a stream, so it may be of any length, or still growing.

mod columns;
mod json;
mod text;

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Statistics;
use columns::Values;

/// What to tell someone whose log will not do.
const REMEDY: &str = "record one with `iostat -x -t 1 > iostat.log`";

/// One device in one of iostat's reports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading<'a> {
    /// The report's number in the log, from 1. Reports of averages since boot do not count.
    pub report: u64,
    /// The report's timestamp, as printed.
    pub time: Option<&'a str>,
    /// The release of the kernel that iostat ran on.
    pub kernel: Option<&'a str>,
    /// The device's name.
    pub device: &'a str,
    /// What it did.
    pub statistics: Statistics,
}

/// Passes each reading in `log` to `visit`, but for those of each run's first report, which are averages
/// since boot. A log that breaks off within its last report is read up to there.
pub fn read(log: impl Read, mut visit: impl FnMut(Reading) -> Result<()>) -> Result<()> {
    let decoded = DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .utf8_passthru(true)
        .build(log);
    let mut log = BufReader::with_capacity(1 << 16, decoded);
    let mut reports = Reports::new(&mut visit);
    // Read in two steps, since the decoder's first read holds little more than the byte order mark.
    let mut start = Vec::new();
    log.by_ref().take(64).read_to_end(&mut start)?;
    let is_json = start.trim_ascii_start().starts_with(b"{");
    let log: &mut dyn BufRead = &mut start.as_slice().chain(log);
    if is_json {
        json::read(log, &mut reports)?
    } else {
        text::read(log, &mut reports)?
    }
    ensure!(
        reports.in_run > 0 || reports.count > 0,
        "it holds no device statistics of iostat: {REMEDY}"
    );
    ensure!(
        reports.count > 0,
        "it holds only averages since boot, which are no sample: {REMEDY}"
    );
    Ok(())
}

/// Where in the log a parser is.
struct Reports<'a> {
    visit: &'a mut dyn FnMut(Reading) -> Result<()>,
    kernel: Option<String>,
    time: Option<String>,
    /// Reports begun in this run of iostat.
    in_run: u64,
    /// Reports begun in the log, without each run's first.
    count: u64,
}

impl<'a> Reports<'a> {
    fn new(visit: &'a mut dyn FnMut(Reading) -> Result<()>) -> Self {
        Self {
            visit,
            kernel: None,
            time: None,
            in_run: 0,
            count: 0,
        }
    }

    fn begin_run(&mut self, kernel: Option<String>) {
        (self.kernel, self.in_run) = (kernel, 0);
    }

    fn begin_report(&mut self, time: Option<String>) {
        self.time = time;
        self.count += u64::from(self.in_run > 0);
        self.in_run += 1;
    }

    fn add(&mut self, device: &str, values: &Values) -> Result<()> {
        let statistics = values.statistics()?;
        if self.in_run <= 1 {
            return Ok(());
        }
        let (time, kernel) = (self.time.as_deref(), self.kernel.as_deref());
        (self.visit)(Reading {
            report: self.count,
            time,
            kernel,
            device,
            statistics,
        })
    }
}
