//! `iostat -o JSON`. The document is never closed if iostat is killed or still runs, so its reports are
//! parsed one at a time.

use std::fmt;
use std::io::{BufRead, Read};

use anyhow::{Context, Result, ensure};
use serde::de::{self, IgnoredAny, MapAccess};
use serde::{Deserialize, Deserializer};

use super::columns::{Column, Values};
use super::reports::Reports;

/// Room for a report of about 30,000 devices.
const MAX_REPORT_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Report {
    timestamp: Option<String>,
    #[serde(default)]
    disk: Vec<Disk>,
}

#[derive(Default)]
struct Disk {
    device: String,
    values: Values,
}

pub(super) fn read(log: &mut dyn BufRead, reports: &mut Reports) -> Result<()> {
    let (mut kernel, mut last, mut text) = (None, Vec::new(), Vec::new());
    // Outside the reports, cutting at the quotes is enough to find two keys and one value.
    while read_through(log, b'"', &mut text)? && read_through(log, b'"', cleared(&mut text))? {
        text.pop();
        if last == b"release" {
            kernel = Some(String::from_utf8_lossy(&text).into_owned());
        } else if text == b"statistics" {
            reports.begin_run(kernel.take())?;
            read_reports(log, reports)?;
        }
        last = std::mem::take(&mut text);
    }
    Ok(())
}

fn read_reports(log: &mut dyn BufRead, reports: &mut Reports) -> Result<()> {
    let mut text = Vec::new();
    while has_next_object(log)? {
        let number = reports.in_run + 1;
        let place = || format!("report {number}");
        if !read_object(log, cleared(&mut text)).with_context(place)? {
            break;
        }
        let report: Report = serde_json::from_slice(&text).with_context(place)?;
        reports.begin_report(report.timestamp)?;
        for disk in &report.disk {
            reports
                .add(&disk.device, &disk.values)
                .with_context(place)?;
        }
        reports.end_report()?;
    }
    Ok(())
}

/// Moves on to the list's next object, or to its end.
fn has_next_object(log: &mut dyn BufRead) -> Result<bool> {
    loop {
        match log.fill_buf()?.first() {
            None | Some(b']') => return Ok(false),
            Some(b'{') => return Ok(true),
            Some(_) => log.consume(1),
        }
    }
}

/// Reads until the braces balance; iostat prints none within a string. False if the log ends first.
fn read_object(log: &mut dyn BufRead, text: &mut Vec<u8>) -> Result<bool> {
    let (mut open, mut counted) = (0, 0);
    while read_through(log, b'}', text)? {
        open += text[counted..].iter().filter(|&&byte| byte == b'{').count();
        (open, counted) = (open - 1, text.len());
        if open == 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Appends all up to and with the next `end`. False if the log ends first.
fn read_through(log: &mut dyn BufRead, end: u8, text: &mut Vec<u8>) -> Result<bool> {
    let count = log.take(MAX_REPORT_BYTES).read_until(end, text)?;
    ensure!(
        (text.len() as u64) < MAX_REPORT_BYTES,
        "a report is larger than the limit of 16 MiB"
    );
    Ok(count > 0 && text.last() == Some(&end))
}

fn cleared(text: &mut Vec<u8>) -> &mut Vec<u8> {
    text.clear();
    text
}

impl<'de> Deserialize<'de> for Disk {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> de::Visitor<'de> for Disk {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a device's statistics")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            if key == "disk_device" {
                self.device = map.next_value()?;
            } else if let Some(column) = Column::named(&key) {
                let taken = self.values.set(column, map.next_value()?);
                taken.ok_or_else(|| de::Error::custom(format!("`{key}` is out of range")))?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}

/// Borrowed from the text, unless another tool has escaped its slash.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);
