//! The text of `iostat -x`, from any version of sysstat.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use crate::columns::{Column, Columns, Field, REMEDY, Values};
use crate::reports::{MAX_DEVICES, Reports};
use crate::stamp::Stamp;

/// Whether the line is one that only iostat prints above a table.
pub(crate) fn is_heading(words: &[&str]) -> bool {
    words.first() == Some(&"avg-cpu:") || header(words).is_some()
}

/// The names of a device table's columns, and whether the device comes after them.
fn header<'a>(words: &'a [&'a str]) -> Option<(&'a [&'a str], bool)> {
    let (names, has_name_last) = match words {
        ["Device" | "Device:", names @ ..] => (names, false),
        [names @ .., "Device" | "Device:"] => (names, true),
        _ => return None,
    };
    let is_rate =
        |name: &&str| *name == "tps" || (name.ends_with("/s") && Column::named(name).is_some());
    names.iter().any(is_rate).then_some((names, has_name_last))
}

/// The table of devices whose header came last.
#[derive(Default)]
struct Table {
    columns: Columns,
    has_name_last: bool,
    first_device: Option<String>,
}

#[derive(Default)]
pub(crate) struct Parser {
    table: Table,
    has_begun: bool,
    /// The timestamp of the next report.
    time: Option<String>,
    /// Old versions print a long device name on a line of its own.
    lone_word: String,
    /// Devices whose figures continue in a later table.
    unfinished: HashMap<String, Values>,
}

impl Parser {
    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(crate) fn line(&mut self, line: &str, reports: &mut Reports) -> Result<()> {
        // Nearly every line is a plain row, so that is tried before the line is taken apart.
        if !self.table.has_name_last
            && self.lone_word.is_empty()
            && let Some((device, numbers)) = line.split_once(' ')
            && !device.is_empty()
            && let Some(values) = self.table.columns.plain_values(numbers, b' ')
        {
            return self.add(device, &values, reports);
        }
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        if let Some((names, has_name_last)) = header(&words) {
            return self.begin_table(names, has_name_last, reports);
        }
        match words[..] {
            [] => reports.end_report()?,
            ["avg-cpu:", ..] => self.table = Table::default(),
            _ if Stamp::is_meant_by(line) => {
                self.time = Some(words.join(" ").trim_start_matches("Time: ").to_owned());
            }
            [word] => word.clone_into(&mut self.lone_word),
            _ if self.table.columns.is_empty() => {}
            _ => self.row(&words, reports)?,
        }
        Ok(())
    }

    fn begin_table(
        &mut self,
        names: &[&str],
        has_name_last: bool,
        reports: &mut Reports,
    ) -> Result<()> {
        ensure!(
            !names.contains(&"tps"),
            "this report does not give reads and writes apart with their await: {REMEDY}"
        );
        self.table = Table {
            columns: Columns::named(names),
            has_name_last,
            first_device: None,
        };
        self.lone_word.clear();
        if self.table.columns.has(Field::Reads) {
            self.begin_report(reports)?;
        }
        Ok(())
    }

    fn begin_report(&mut self, reports: &mut Reports) -> Result<()> {
        self.unfinished.clear();
        let time = self.time.take();
        match std::mem::replace(&mut self.has_begun, true) {
            true => reports.begin_report(time),
            false => reports.begin_since_boot(),
        }
    }

    fn row(&mut self, words: &[&str], reports: &mut Reports) -> Result<()> {
        let is_number = |word: &&&str| word.starts_with(|c: char| c.is_ascii_digit());
        let lone_word = std::mem::take(&mut self.lone_word);
        let (device, numbers) = match words {
            _ if 2 * words.iter().filter(is_number).count() <= words.len() => return Ok(()),
            [numbers @ .., device] if self.table.has_name_last => (*device, numbers),
            _ if !lone_word.is_empty() && words.len() == self.table.columns.len() => {
                (lone_word.as_str(), words)
            }
            _ => (words[0], &words[1..]),
        };
        let mut values = self.unfinished.remove(device).unwrap_or_default();
        self.table.columns.read(numbers, &mut values)?;
        self.add(device, &values, reports)
    }

    fn add(&mut self, device: &str, values: &Values, reports: &mut Reports) -> Result<()> {
        match &self.table.first_device {
            // Someone kept only the first header.
            Some(first) if first == device && self.table.columns.has(Field::Reads) => {
                self.begin_report(reports)?
            }
            Some(_) => {}
            None => self.table.first_device = Some(device.to_owned()),
        }
        if self.table.columns.has(Field::Util) {
            return reports.add(device, values.activity()?);
        }
        ensure!(
            self.unfinished.len() < MAX_DEVICES,
            "a report has more than the limit of {MAX_DEVICES} devices"
        );
        ensure!(
            self.table.has_name_last,
            "the table has no %util column: {REMEDY}"
        );
        self.unfinished.insert(device.to_owned(), values.clone());
        Ok(())
    }
}
