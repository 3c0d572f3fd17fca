//! Reads a trace in chunks of whole lines, which several threads parse.

use std::io::Read;
use std::sync::Mutex;

use anyhow::{Context, Error, Result, anyhow, ensure};
use rayon::prelude::*;

use super::cursor::Cursor;
use super::format::Field;
use super::parser::{Parser, TraceLine};
use super::tally::{Runs, Tally};

/// Fits in a core's own cache. No line may be longer.
const CHUNK_BYTES: usize = 256 << 10;
/// More threads would only wait for the one that reads.
const MAX_THREADS: usize = 8;
const POISONED: &str = "another thread panicked";

struct Chunks<R> {
    source: R,
    /// The start of a line that the last chunk cut.
    rest: Vec<u8>,
    lines: usize,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    /// Fills `buffer` with the next lines, and returns their length and the first one's number.
    fn next(&mut self, buffer: &mut [u8]) -> Result<(usize, usize)> {
        let mut filled = self.rest.len();
        buffer[..filled].copy_from_slice(&self.rest);
        while !self.ended && filled < buffer.len() {
            let count = self
                .source
                .read(&mut buffer[filled..])
                .with_context(|| format!("cannot read past line {}", self.lines))?;
            (filled, self.ended) = (filled + count, count == 0);
        }
        let mut length = filled;
        if !self.ended {
            let end = memchr::memrchr(b'\n', buffer).or_else(|| memchr::memrchr(b'\r', buffer));
            length = 1 + end.with_context(|| {
                format!(
                    "line {} is longer than the limit of 256 KiB",
                    self.lines + 1
                )
            })?;
        }
        self.rest = buffer[length..filled].to_vec();
        let first = self.lines + 1;
        self.lines += count_lines(&buffer[..length]);
        Ok((length, first))
    }
}

fn count_lines(text: &[u8]) -> usize {
    match memchr::memchr_iter(b'\n', text).count() {
        0 => memchr::memchr_iter(b'\r', text).count(),
        lines => lines,
    }
}

/// Sums the trace in `source`, whose first `preamble` bytes hold no record. Also says whether its last line was cut short.
pub(super) fn tally(
    mut source: impl Read + Send,
    preamble: usize,
    parser: &Parser,
    new_runs: impl Fn() -> Runs + Sync,
) -> Result<(Tally, bool)> {
    let mut titles = vec![0; preamble];
    source.read_exact(&mut titles)?;
    let chunks = Mutex::new(Chunks {
        source,
        rest: Vec::new(),
        lines: count_lines(&titles),
        ended: false,
    });
    let tally = Mutex::new(Tally::default());
    let work = |_| -> Result<bool, (usize, Error)> {
        let (mut buffer, mut runs, mut cut_short) = (vec![0; CHUNK_BYTES], new_runs(), false);
        loop {
            let next = chunks.lock().expect(POISONED).next(&mut buffer);
            let outcome = next
                .map_err(|error| (usize::MAX, error))
                .and_then(|(length, line)| {
                    cut_short |= parse(&buffer[..length], line, parser, &mut runs)
                        .map_err(|error| (line, error))?;
                    tally
                        .lock()
                        .expect(POISONED)
                        .absorb(&mut runs)
                        .map_err(|error| (line, error))?;
                    Ok(length)
                });
            if !matches!(outcome, Ok(1..)) {
                let mut chunks = chunks.lock().expect(POISONED);
                (chunks.ended, chunks.rest) = (true, Vec::new());
                return outcome.map(|_| cut_short);
            }
        }
    };
    // A rate's window starts at the entry before it, so a fio log is read in order.
    let threads = if parser.format.layout().has(Field::Rate) {
        1
    } else {
        rayon::current_num_threads().min(MAX_THREADS)
    };
    let mut outcomes: Vec<_> = (0..threads).into_par_iter().map(work).collect();
    outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|(line, _)| *line));
    let cut_short = outcomes.into_iter().try_fold(false, |any, outcome| {
        outcome.map(|cut_short| any || cut_short)
    });
    let cut_short = cut_short.map_err(|(_, error)| error)?;
    let tally = tally.into_inner().expect(POISONED);
    ensure!(
        tally.counts.records > 0,
        "it holds no {} records",
        parser.format.layout().name
    );
    Ok((tally, cut_short))
}

/// Adds the records of `text` to `runs`. Says whether it broke off within a line, as a trace does when its tracer is killed.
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
    let (mut cursor, mut last, mut steps) = (Cursor::new(text), [0; 3], Vec::new());
    while !cursor.is_done()
        && let Ok(line) = parser.line(&mut cursor)
    {
        if let Some(TraceLine {
            time,
            direction: Some(direction),
            ..
        }) = line
        {
            steps.push(time - std::mem::replace(&mut last[direction as usize], time));
        }
    }
    steps.retain(|&step| step > 0);
    steps.sort_unstable();
    steps.get(steps.len() / 10).copied().unwrap_or(0)
}
