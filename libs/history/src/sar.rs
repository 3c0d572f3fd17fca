//! The text of `sar -d`, alone or among sar's other tables.

use anyhow::{Result, ensure};

use crate::columns::{Columns, Values};
use crate::reports::Reports;
use crate::stamp::{self, Stamp};

pub(crate) fn is_disk_header(words: &[&str]) -> bool {
    words.contains(&"DEV") && words.contains(&"tps")
}

/// Whether the line is a time of day and then names, as above each of sar's tables.
pub(crate) fn is_any_header(words: &[&str]) -> bool {
    let is_name = |word: &&str| word.starts_with('%') || word.ends_with("/s");
    words.iter().any(is_name) && words[0].contains(char::is_numeric)
}

struct Table {
    /// How many words a time takes.
    time_words: usize,
    has_name_last: bool,
    columns: Columns,
}

#[derive(Default)]
pub(crate) struct Parser {
    /// The table of disks, while it is the one under way.
    table: Option<Table>,
    has_begun: bool,
    /// The banner's date. Rows tell only the time of day.
    first_date: String,
    /// The present date; `None` past midnight, if the banner leaves open which day comes next.
    date: Option<String>,
    /// The last time of day, as it was printed and in seconds.
    clock: (String, Option<i64>),
    has_rows: bool,
}

impl Parser {
    pub(crate) fn new(date: &str) -> Self {
        Self {
            first_date: date.to_owned(),
            date: Some(date.to_owned()),
            ..Self::default()
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(crate) fn line(&mut self, line: &str, reports: &mut Reports) -> Result<()> {
        // Nearly every line is a plain row of the report under way.
        if let Some(table) = self.table.as_ref().filter(|table| !table.has_name_last)
            && self.has_rows
            && let Some(rest) = line.strip_prefix(&self.clock.0)
            && let Some((device, numbers)) = rest.trim_ascii_start().split_once(' ')
            && let Some(values) = table.columns.plain_values(numbers, b' ')
        {
            return reports.add(device, values.activity()?);
        }
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        match words[..] {
            [] => reports.end_report()?,
            // The averages, in any language.
            _ if !words.iter().take(3).any(|word| stamp::has_clock(word)) => {}
            _ if words.contains(&"COM") => {}
            _ if words.contains(&"RESTART") => reports.mark_break()?,
            _ if is_disk_header(&words) => self.begin_table(&words),
            _ if is_any_header(&words) => self.table = None,
            _ => self.row(&words, reports)?,
        }
        Ok(())
    }

    fn begin_table(&mut self, words: &[&str]) {
        let time_words = (words.iter())
            .position(|word| matches!(*word, "DEV" | "tps"))
            .unwrap_or_default();
        let (time, names) = words.split_at(time_words);
        let has_name_last = names[0] != "DEV";
        let names: Vec<_> = names
            .iter()
            .filter(|name| **name != "DEV")
            .copied()
            .collect();
        self.table = Some(Table {
            time_words,
            has_name_last,
            columns: Columns::named(&names),
        });
        // The first header bears the time at which the first interval began, on the banner's day.
        if !std::mem::replace(&mut self.has_begun, true) {
            self.date = Some(self.first_date.clone());
            self.set_clock(time.join(" "));
        }
        self.has_rows = false;
    }

    fn row(&mut self, words: &[&str], reports: &mut Reports) -> Result<()> {
        let Some(table) = &self.table else {
            return Ok(());
        };
        ensure!(words.len() > table.time_words, "the row has no device");
        let (time, rest) = words.split_at(table.time_words);
        let (device, numbers) = match table.has_name_last {
            true => (rest[rest.len() - 1], &rest[..rest.len() - 1]),
            false => (rest[0], &rest[1..]),
        };
        let mut values = Values::default();
        table.columns.read(numbers, &mut values)?;
        let time = time.join(" ");
        if !std::mem::replace(&mut self.has_rows, true) || time != self.clock.0 {
            self.set_clock(time);
            let date = self.date.as_deref().unwrap_or_default();
            let time = format!("{date} {}", self.clock.0);
            reports.begin_report(Some(time.trim_start().to_owned()))?;
        }
        reports.add(device, values.activity()?)
    }

    fn set_clock(&mut self, text: String) {
        let seconds = Stamp::parse(&text).map(|stamp| stamp.clock);
        if let Some((last, now)) = self.clock.1.zip(seconds)
            && stamp::has_passed_midnight(last, now)
        {
            self.date = self.date.as_deref().and_then(stamp::day_after);
        }
        self.clock = (text, seconds);
    }
}
