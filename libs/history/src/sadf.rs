//! The table of `sadf -d FILE -- -d`, and sar's binary files by way of it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use tempfile::{NamedTempFile, TempPath};

use crate::columns::{Columns, Values};
use crate::lines::each_line;
use crate::reports::Reports;

/// Ends the header of `sadf -h`, whose rows hold every device.
const REPEATS: &str = "[...]";

/// The character between the cells, if this line is the header of any of sadf's tables.
pub(crate) fn separator(line: &str) -> Option<u8> {
    let rest = line
        .trim_start_matches(['#', ' '])
        .strip_prefix("hostname")?;
    let (separator, rest) = rest.as_bytes().split_first()?;
    (b";,\t".contains(separator) && rest.starts_with(b"interval")).then_some(*separator)
}

/// Has sadf write the disks' table of a binary file.
pub(crate) fn export(binary: &Path) -> Result<TempPath> {
    let table = NamedTempFile::new()?.into_temp_path();
    let sadf = duct::cmd!("sadf", "-d", binary, "--", "-d", "-p").env("LC_ALL", "C");
    let outcome = sadf.stdout_path(&*table).stderr_capture().unchecked().run();
    let outcome = outcome
        .context("it is one of sar's binary files, which only `sadf` reads: install sysstat")?;
    let said = String::from_utf8_lossy(&outcome.stderr).replace(&*binary.to_string_lossy(), "FILE");
    ensure!(
        outcome.status.success() && said.is_empty(),
        "sadf says: {}. If sar kept disks' statistics (`sadc -S DISK`), export them with `sadf -d FILE -- -d` on the \
         machine that wrote the file",
        said.lines().join("; ").trim_end_matches(['.', ';', ' '])
    );
    Ok(table)
}

pub(crate) fn hosts(log: impl Read) -> Result<BTreeSet<String>> {
    let (mut hosts, mut between, mut last) = (BTreeSet::new(), None, "#".to_owned());
    each_line(log, |line| {
        if let Some(separator) = separator(line) {
            between = Some(char::from(separator));
        } else if let Some((host, _)) = between.and_then(|between| line.split_once(between))
            && host != last
            && !host.is_empty()
        {
            host.clone_into(&mut last);
            hosts.insert(last.clone());
        }
        Ok(())
    })?;
    Ok(hosts)
}

struct Table {
    separator: u8,
    columns: Columns,
    repeats: bool,
}

pub(crate) fn read(log: impl Read, reports: &mut Reports) -> Result<()> {
    // The table of disks, while it is the one under way.
    let mut table = None;
    each_line(log, |line| {
        let line = line.trim_ascii_end();
        if let Some(separator) = separator(line) {
            let names = line.trim_end_matches(REPEATS).split(char::from(separator));
            table = match names.collect_vec()[..] {
                [_, _, _, "DEV", ref names @ ..] => Some(Table {
                    separator,
                    columns: Columns::named(names),
                    repeats: line.ends_with(REPEATS),
                }),
                _ => None,
            };
            return Ok(());
        }
        match &table {
            Some(table) if table.row(line, reports)? => Ok(()),
            _ if line.contains("LINUX-RESTART") => reports.mark_break(),
            _ => Ok(()),
        }
    })
}

impl Table {
    /// Takes the line if it is a row of figures.
    fn row(&self, line: &str, reports: &mut Reports) -> Result<bool> {
        let mut cells = memchr::memchr_iter(self.separator, line.as_bytes());
        let Some((host, interval, time, device)) = cells.next_tuple() else {
            return Ok(false);
        };
        let (host, interval, time, device, numbers) = (
            &line[..host],
            &line[host + 1..interval],
            &line[interval + 1..time],
            &line[time + 1..device],
            &line[device + 1..],
        );
        // Restarts and comments have -1, and a record that sadc wrote twice has 0.
        if matches!(interval, "-1" | "0" | "") {
            return Ok(false);
        }
        reports.move_to(host, time)?;
        if let Some(values) = self.columns.plain_values(numbers, self.separator) {
            return reports.add(device, values.activity()?).map(|()| true);
        }
        let numbers = numbers.split(char::from(self.separator)).map(str::trim);
        let cells = std::iter::once(device).chain(numbers).collect_vec();
        let width = match self.repeats {
            true => self.columns.len() + 1,
            false => cells.len(),
        };
        for cells in cells.chunks(width) {
            let [device, numbers @ ..] = cells else {
                bail!("the row has no device");
            };
            let mut values = Values::default();
            self.columns.read(numbers, &mut values)?;
            reports.add(device, values.activity()?)?;
        }
        Ok(true)
    }
}
