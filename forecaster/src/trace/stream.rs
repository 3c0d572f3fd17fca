//! Sums a trace, chunk by chunk.

use std::io::Read;
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};

use super::cursor::Cursor;
use super::format::Field;
use super::parser::{Parser, TraceLine};
use super::tally::{Runs, Tally};
use crate::chunks::{Chunks, POISONED, count_lines};
use crate::time::SECOND;

/// Fits in a core's own cache. No line may be longer.
const CHUNK_BYTES: usize = 256 << 10;

/// Sums the trace in `source`, whose first `preamble` bytes hold no record. Also says whether its last line was cut
/// short.
pub(super) fn tally(
    mut source: impl Read + Send,
    preamble: usize,
    parser: &Parser,
    new_runs: impl Fn() -> Runs + Sync,
) -> Result<(Tally, bool)> {
    let mut titles = vec![0; preamble];
    source.read_exact(&mut titles)?;
    let tally = Mutex::new(Tally::default());
    // A rate's window starts at the entry before it, so a fio log is read in order.
    let is_ordered = parser.format.layout().has(Field::Rate);
    let ends = Chunks::of_lines(source, CHUNK_BYTES, count_lines(&titles)).fold(
        if is_ordered { 1 } else { usize::MAX },
        || (new_runs(), false),
        |(runs, cut_short), text, line| {
            *cut_short |= parse(text, line, parser, runs)?;
            let absorbed = tally.lock().expect(POISONED).absorb(runs);
            absorbed.with_context(|| furthest_record(text, line, parser))
        },
    )?;
    let tally = tally.into_inner().expect(POISONED);
    ensure!(
        tally.counts.records > 0,
        "it holds no {} records",
        parser.format.layout().name
    );
    Ok((tally, ends.iter().any(|&(_, cut_short)| cut_short)))
}

/// The place and the time of the record that lies furthest from the others in `text`.
fn furthest_record(text: &[u8], first_line: usize, parser: &Parser) -> String {
    let mut times: Vec<_> = records(text, parser)
        .map(|(at, line)| (line.time, at))
        .collect();
    times.sort_unstable();
    let middle = times
        .get(times.len().saturating_sub(1) / 2)
        .map_or(0, |middle| middle.0);
    let furthest = times.iter().max_by_key(|(time, _)| time.abs_diff(middle));
    let (time, at) = furthest.copied().unwrap_or_default();
    let line = first_line + count_lines(&text[..at]);
    format!("line {line}, at {} s", time / SECOND)
}

/// The records of `text` up to any bad line, with the position of each.
fn records(text: &[u8], parser: &Parser) -> impl Iterator<Item = (usize, TraceLine)> {
    let mut cursor = Cursor::new(text);
    let lines = std::iter::from_fn(move || {
        let at = (!cursor.is_done()).then_some(cursor.at)?;
        Some(parser.line_slowly(&mut cursor).ok()?.map(|line| (at, line)))
    });
    lines.flatten()
}

/// Adds the records of `text` to `runs`. Says whether it broke off within a line, as a trace does when its tracer is
/// killed.
#[inline(never)]
fn parse(text: &[u8], first_line: usize, parser: &Parser, runs: &mut Runs) -> Result<bool> {
    let has_rates = parser.format.layout().has(Field::Rate);
    let (mut cursor, mut window) = (Cursor::new(text), None);
    while !cursor.is_done() {
        match parser.line(&mut cursor) {
            // fio gives a block size only where an entry is a single request.
            Ok(Some(record)) if has_rates && record.bytes == 0 => runs.add_rate(
                record,
                *window.get_or_insert_with(|| averaging_window(text, parser)),
            ),
            Ok(Some(record)) if record.time < 0 => runs.leave_out_early(),
            Ok(Some(record)) => runs.add_request(record),
            Ok(None) => {}
            Err(column) => {
                let number = first_line + count_lines(&text[..cursor.at]);
                let line = String::from_utf8_lossy(cursor.finish_line());
                if cursor.at > text.len() {
                    return Ok(true);
                }
                let format = parser.format.layout().name;
                return Err(anyhow!(
                    "line {number}: the column `{column}` of the {format} format is missing or wrong in `{line:.100}`"
                ));
            }
        }
    }
    Ok(false)
}

/// fio's `log_avg_msec`, which the log does not state: about the shortest time between entries of one direction.
fn averaging_window(text: &[u8], parser: &Parser) -> i64 {
    let (mut last, mut steps) = ([0; 3], Vec::new());
    for (_, line) in records(text, parser) {
        if let Some(direction) = line.direction {
            steps.push(line.time - std::mem::replace(&mut last[direction as usize], line.time));
        }
    }
    steps.retain(|&step| step > 0);
    steps.sort_unstable();
    steps.get(steps.len() / 10).copied().unwrap_or(0)
}
