//! Logs of `iostat -x`, as text or JSON, from any version of sysstat.
//!
//! A log is read as a stream, so it may be of any length, or still growing.

mod columns;
mod json;
mod reports;
mod text;

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};

use crate::Reading;
use columns::REMEDY;
use reports::Reports;

/// Passes each reading in `log` to `visit`, but for those of each run's first report, which are averages
/// since boot. A log that breaks off within its last report is read up to there.
pub fn read(log: impl Read, mut visit: impl FnMut(Reading) -> Result<()>) -> Result<()> {
    let mut log = BufReader::with_capacity(1 << 16, log);
    let mut reports = Reports::new(&mut visit);
    let outcome = match log.fill_buf()?.trim_ascii_start().starts_with(b"{") {
        true => json::read(&mut log, &mut reports),
        false => text::read(&mut log, &mut reports),
    };
    outcome.and_then(|()| reports.end_report())?;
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
