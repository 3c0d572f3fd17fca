//! iostat's text. Each line is known by its own look, so blank lines, prompts and notes do no harm.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};

use super::columns::{Column, Field, REMEDY, Values};
use super::reports::{MAX_DEVICES, Reports};

/// iostat's longest lines have about 250 bytes.
const MAX_LINE_BYTES: usize = 1 << 16;

pub(super) fn read(log: &mut dyn BufRead, reports: &mut Reports) -> Result<()> {
    let (mut parser, mut line) = (Parser::default(), Vec::new());
    for number in 1_u64.. {
        line.clear();
        if log
            .take(MAX_LINE_BYTES as u64)
            .read_until(b'\n', &mut line)?
            == 0
        {
            break;
        }
        ensure!(
            line.len() < MAX_LINE_BYTES,
            "line {number} is longer than the limit of 64 KiB: {REMEDY}"
        );
        let mut text =
            str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Cow::from);
        // `ssh -t` makes iostat print in colour.
        if text.contains('\x1b') {
            text = anstream::adapter::strip_str(&text).to_string().into();
        }
        let mut words = Vec::with_capacity(32);
        words.extend(text.split_ascii_whitespace());
        let outcome = parser.line(&words, reports);
        // A last line without its end was cut off when iostat was killed.
        if line.ends_with(b"\n") {
            outcome.with_context(|| format!("line {number}"))?;
        }
    }
    Ok(())
}

/// The table of devices whose header came last.
#[derive(Default)]
struct Table {
    columns: Vec<Option<Column>>,
    has_name_last: bool,
    first_device: Option<String>,
}

impl Table {
    fn has(&self, field: Field) -> bool {
        self.columns
            .iter()
            .flatten()
            .any(|column| column.field == field)
    }
}

#[derive(Default)]
struct Parser {
    table: Table,
    /// The timestamp of the next report.
    time: Option<String>,
    /// Old versions print a long device name on a line of its own.
    lone_word: String,
    /// Devices whose figures continue in a later table.
    unfinished: HashMap<String, Values>,
}

impl Parser {
    fn line(&mut self, words: &[&str], reports: &mut Reports) -> Result<()> {
        let is_header = |name: &str, names: &[&str]| {
            name.trim_end_matches(':') == "Device"
                && names
                    .iter()
                    .any(|name| *name == "tps" || name.ends_with("/s"))
        };
        match words {
            [] => reports.end_report()?,
            ["Linux", release, .., last] if last.ends_with("CPU)") || words.len() == 4 => {
                *self = Self::default();
                reports.begin_run(Some((*release).to_owned()))?;
            }
            [name, names @ ..] if is_header(name, names) => self.header(names, false, reports)?,
            [names @ .., name] if is_header(name, names) => self.header(names, true, reports)?,
            _ if words.len() <= 7 && words.iter().any(|word| is_clock(word)) => {
                self.time = Some(words.join(" ").trim_start_matches("Time: ").to_owned());
            }
            ["avg-cpu:", ..] => self.table = Table::default(),
            [word] => (*word).clone_into(&mut self.lone_word),
            _ if self.table.columns.is_empty() => {}
            _ => self.row(words, reports)?,
        }
        Ok(())
    }

    fn header(&mut self, names: &[&str], has_name_last: bool, reports: &mut Reports) -> Result<()> {
        let columns = names.iter().map(|name| Column::named(name)).collect();
        self.table = Table {
            columns,
            has_name_last,
            first_device: None,
        };
        ensure!(
            !names.contains(&"tps"),
            "this report does not give reads and writes apart with their await: {REMEDY}"
        );
        if self.table.has(Field::Reads) {
            self.begin_report(reports)?;
        }
        Ok(())
    }

    fn begin_report(&mut self, reports: &mut Reports) -> Result<()> {
        self.unfinished.clear();
        reports.begin_report(self.time.take())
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
        if numbers.len() != self.table.columns.len() {
            bail!(
                "the row has {} values, and its header {}",
                numbers.len(),
                self.table.columns.len()
            );
        }
        match &self.table.first_device {
            // Someone kept only the first header.
            Some(first) if first == device && self.table.has(Field::Reads) => {
                self.begin_report(reports)?
            }
            Some(_) => {}
            None => self.table.first_device = Some(device.to_owned()),
        }
        let mut values = self.unfinished.remove(device).unwrap_or_default();
        for (column, text) in self.table.columns.iter().zip(numbers) {
            if let Some(column) = *column {
                values
                    .set_text(column, text)
                    .with_context(|| format!("`{text:.40}` is not a number that iostat prints"))?;
            }
        }
        if self.table.has(Field::Util) {
            return reports.add(device, &values);
        }
        ensure!(
            self.unfinished.len() < MAX_DEVICES,
            "a report has more than the limit of {MAX_DEVICES} devices"
        );
        ensure!(
            self.table.has_name_last,
            "the table has no %util column: {REMEDY}"
        );
        self.unfinished.insert(device.to_owned(), values);
        Ok(())
    }
}

/// Whether a word holds a time of day, such as `06:08:07`.
fn is_clock(word: &str) -> bool {
    word.as_bytes()
        .windows(5)
        .any(|part| matches!(part, [b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', b':']))
}
