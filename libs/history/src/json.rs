//! `iostat -o JSON` and `sadf -j`. The document is never closed if iostat is killed or still runs, so its
//! reports are parsed one at a time.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use serde::de::{self, IgnoredAny, MapAccess};
use serde::{Deserialize, Deserializer};

use crate::columns::{Column, Values};
use crate::reports::Reports;
use crate::stamp::{DAY, Stamp};

/// Room for a report of about 30,000 devices.
const MAX_REPORT_BYTES: u64 = 16 << 20;
const BUFFER_BYTES: usize = 1 << 18;
/// sadf rounds both its times and its intervals to seconds.
const ROUNDING_SECONDS: i64 = 2;

#[derive(Deserialize)]
struct Report<'a> {
    timestamp: Option<Timestamp>,
    #[serde(default, borrow)]
    disk: Vec<Disk<'a>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Timestamp {
    Iostat(String),
    Epoch(u64),
    Sadf {
        date: String,
        time: String,
        #[serde(default)]
        utc: u8,
        interval: u32,
    },
}

#[derive(Default)]
struct Disk<'a> {
    device: Cow<'a, str>,
    values: Values,
}

pub(crate) fn hosts(mut log: impl Read) -> Result<BTreeSet<String>> {
    /// More than the key and any host's name, which may lie across the end of a block.
    const OVERLAP: usize = 300;
    let (mut hosts, mut block) = (BTreeSet::new(), Vec::new());
    while (&mut log)
        .take(BUFFER_BYTES as u64)
        .read_to_end(&mut block)?
        > 0
    {
        for start in memmem::find_iter(&block, b"\"nodename\"") {
            let mut pieces = block[start..].split(|&byte| byte == b'"').skip(3);
            let host = pieces.next().filter(|_| pieces.next().is_some());
            hosts.extend(host.map(|host| String::from_utf8_lossy(host).into_owned()));
        }
        block.drain(..block.len().saturating_sub(OVERLAP));
    }
    Ok(hosts)
}

pub(crate) fn read(log: impl Read, reports: &mut Reports) -> Result<()> {
    let log = &mut BufReader::with_capacity(BUFFER_BYTES, log);
    let (mut host, mut kernel, mut last, mut text) = (None, None, String::new(), Vec::new());
    // Outside the reports, cutting at the quotes is enough to find three keys and two values.
    while read_through(log, b'"', &mut text)? && read_through(log, b'"', cleared(&mut text))? {
        text.pop();
        let word = String::from_utf8_lossy(&text).into_owned();
        match last.as_str() {
            "nodename" => host = Some(word.clone()),
            "release" => kernel = Some(word.clone()),
            _ if word == "statistics" => {
                reports.begin_run(host.take().as_deref(), kernel.take().as_deref())?;
                read_reports(log, reports)?;
            }
            _ => {}
        }
        last = word;
        text.clear();
    }
    Ok(())
}

fn read_reports(log: &mut dyn BufRead, reports: &mut Reports) -> Result<()> {
    let (mut text, mut last_clock) = (Vec::new(), None);
    for number in 1_u64.. {
        let place = || format!("report {number}");
        if !has_next_object(log)? || !read_object(log, cleared(&mut text)).with_context(place)? {
            break;
        }
        let text = str::from_utf8(&text).with_context(place)?;
        let report: Report = serde_json::from_str(text).with_context(place)?;
        match report.timestamp {
            Some(Timestamp::Sadf { .. }) if report.disk.is_empty() => continue,
            // sadf ends a run with an empty report, which for `iostat -z` is an idle one.
            None if report.disk.is_empty() && last_clock.is_some() => continue,
            Some(Timestamp::Sadf {
                date,
                time,
                utc,
                interval,
            }) => {
                // sadf lists restarts only at the end, but each leaves time that no interval covers.
                let clock = Stamp::parse(&time).map(|stamp| stamp.clock);
                let passed = clock.zip(last_clock).map(|(now, last)| now - last);
                if passed.is_some_and(|passed: i64| {
                    passed.rem_euclid(DAY) > i64::from(interval) + ROUNDING_SECONDS
                }) {
                    reports.mark_break()?;
                }
                last_clock = clock;
                let zone = if utc == 1 { " UTC" } else { "" };
                reports.begin_report(Some(format!("{date} {time}{zone}")))?;
            }
            _ if number == 1 => reports.begin_since_boot()?,
            Some(Timestamp::Iostat(time)) => reports.begin_report(Some(time))?,
            Some(Timestamp::Epoch(time)) => reports.begin_report(Some(time.to_string()))?,
            None => reports.begin_report(None)?,
        }
        for disk in &report.disk {
            let activity = disk.values.activity().with_context(place)?;
            reports.add(&disk.device, activity).with_context(place)?;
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

/// Reads until the braces balance; sysstat prints none within a string. False if the log ends first.
fn read_object(log: &mut dyn BufRead, text: &mut Vec<u8>) -> Result<bool> {
    let (mut open, mut counted) = (0, 0);
    while read_through(log, b'}', text)? {
        open += memchr::memchr_iter(b'{', &text[counted..]).count();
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

impl<'de: 'a, 'a> Deserialize<'de> for Disk<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> de::Visitor<'de> for Disk<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a device's statistics")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Text(key)) = map.next_key()? {
            if matches!(&*key, "disk_device" | "disk-device") {
                self.device = map.next_value::<Text>()?.0;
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
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
