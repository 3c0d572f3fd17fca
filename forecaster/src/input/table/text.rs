//! A table in text.

use std::io::{Cursor, Read};
use std::sync::atomic::AtomicUsize;

use anyhow::{Context, Result};
use itertools::Itertools;
use ssdwall_input::{Source, dates};
use ssdwall_table::{Row, Table};

use super::cells::Cell;
use super::gather::{Gathered, Gatherer};
use super::layout::Layout;
use super::sample::{SAMPLE_ROWS, Sample};
use super::{columns, exports};
use crate::chunks::{self, Chunks};
use crate::input::options::InputOptions;

/// Holds a header of 10,000 long names. No line may be longer.
const CHUNK_BYTES: usize = 1 << 20;

pub(super) fn read(mut source: Source, options: &InputOptions) -> Result<(Layout, Vec<Gathered>)> {
    let (name, mut head) = (source.name.clone(), Vec::with_capacity(CHUNK_BYTES));
    let read = source
        .by_ref()
        .take(CHUNK_BYTES as u64)
        .read_to_end(&mut head);
    let is_whole = read.with_context(|| format!("cannot read {name}"))? < CHUNK_BYTES;
    let length = chunks::last_break(&head)
        .filter(|_| !is_whole)
        .unwrap_or(head.len());
    let table = open(
        &name,
        String::from_utf8_lossy(&head[..length]).into_owned(),
        options,
    )?;
    let layout = Layout::of(sample(&name, &table)?, options)?;

    let count = AtomicUsize::new(0);
    let gather = |gatherer: &mut Gatherer, text: &[u8], first_line| {
        let text = str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Into::into);
        table.visit(&text, first_line, |row| {
            let (line, cell) = (row.line() as u32, |column| Cell::Text(row.text(column)));
            match gatherer.group(line, &cell)? {
                Some(group) => gatherer.add(group, line, &cell),
                None => Ok(()),
            }
        })
    };
    let chunks = Chunks::of_rows(Cursor::new(head).chain(source), CHUNK_BYTES);
    let gatherers = chunks.fold(usize::MAX, || Gatherer::new(&layout, &count), gather);
    let gatherers = gatherers.map_err(|error| match error.to_string().starts_with(&name) {
        true => error,
        false => error.context(name),
    })?;
    let gathered = gatherers
        .into_iter()
        .map(|gatherer| gatherer.gathered)
        .collect();
    Ok((layout, gathered))
}

fn open(name: &str, head: String, options: &InputOptions) -> Result<Table> {
    match missing_header(&head) {
        Some((separator, names)) => Ok(Table::headless(name, head, separator, names)),
        None if exports::is_dstat(&head) => Table::parse(name, head, exports::dstat_header_score),
        None => Table::parse(name, head, |keys| {
            columns::header_score(keys, &options.table)
        }),
    }
}

fn sample(name: &str, table: &Table) -> Result<Sample> {
    let columns = 0..table.columns().len();
    let bare = |cell: &str| cell.trim_matches([' ', '\t', '"']).to_owned();
    let cells = |row: Row| {
        columns
            .clone()
            .map(|column| row.text(column).to_owned())
            .collect()
    };
    let sample = Sample {
        source: name.to_owned(),
        row_word: "line",
        titles: table
            .titles()
            .map(|row| row.iter().map(|cell| bare(cell)).collect())
            .collect(),
        headings: columns
            .clone()
            .map(|column| bare(table.heading(column)))
            .collect(),
        rows: table.rows().take(SAMPLE_ROWS).map_ok(cells).try_collect()?,
        numbers: table.numbers(),
        ..Sample::default()
    };
    Ok(sample.completed())
}

/// The separator and the header of a table of bare values, or of times and values.
fn missing_header(text: &str) -> Option<(u8, &'static [&'static str])> {
    let line = text
        .split(['\r', '\n'])
        .find(|line| !line.trim().is_empty())?;
    let separator = ['\t', ';', ',']
        .into_iter()
        .find(|&separator| line.contains(separator))
        .unwrap_or(',');
    let cells = line
        .split(separator)
        .map(|cell| cell.trim_matches([' ', '"']))
        .collect_vec();
    let is_number = |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok();
    let is_time =
        |cell: &str| is_number(cell) || !dates::DateFormat::fitting(&[cell], None).is_empty();
    let names: &[&str] = match cells[..] {
        [value] if is_number(value) => &["value"],
        [time, value] if is_number(value) && is_time(time) => &["time", "value"],
        _ => return None,
    };
    Some((separator as u8, names))
}
