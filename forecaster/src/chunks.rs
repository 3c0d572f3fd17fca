//! Reads a text in chunks of whole lines, which several threads parse.

use std::io::Read;
use std::sync::Mutex;

use anyhow::{Context, Error, Result};
use memchr::{memchr_iter, memrchr};
use rayon::prelude::*;

/// More threads would only wait for the one that reads.
const MAX_THREADS: usize = 8;
/// Why a lock can fail.
pub(crate) const POISONED: &str = "another thread panicked";

/// A text that is being read.
pub(crate) struct Chunks<R> {
    source: R,
    /// The size of a chunk. No line may be longer.
    bytes: usize,
    /// Whether a line break between quotes is part of a cell, where no chunk may end.
    has_quotes: bool,
    /// The start of a line that the last chunk cut.
    rest: Vec<u8>,
    lines: usize,
    ended: bool,
}

impl<R: Read + Send> Chunks<R> {
    /// The lines of `source`, which follow `lines` others.
    pub(crate) fn of_lines(source: R, bytes: usize, lines: usize) -> Self {
        Self {
            source,
            bytes,
            has_quotes: false,
            rest: Vec::new(),
            lines,
            ended: false,
        }
    }

    /// The rows of a table, whose cells may hold line breaks.
    pub(crate) fn of_rows(source: R, bytes: usize) -> Self {
        Self {
            has_quotes: true,
            ..Self::of_lines(source, bytes, 0)
        }
    }

    /// Hands each chunk, with the number of its first line, to one of up to `threads` threads,
    /// and returns their states. Of several errors, that of the earliest chunk is returned.
    pub(crate) fn fold<S: Send>(
        self,
        threads: usize,
        new_state: impl Fn() -> S + Sync,
        parse: impl Fn(&mut S, &[u8], usize) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let bytes = self.bytes;
        let chunks = Mutex::new(self);
        let work = |_| -> Result<S, (usize, Error)> {
            let (mut buffer, mut state) = (vec![0; bytes], new_state());
            let failure = loop {
                let next = chunks.lock().expect(POISONED).next(&mut buffer);
                match next {
                    Ok((0, _)) => return Ok(state),
                    Ok((length, line)) => match parse(&mut state, &buffer[..length], line) {
                        Ok(()) => {}
                        Err(error) => break (line, error),
                    },
                    Err(error) => break (usize::MAX, error),
                }
            };
            let mut chunks = chunks.lock().expect(POISONED);
            (chunks.ended, chunks.rest) = (true, Vec::new());
            Err(failure)
        };
        let threads = threads.min(rayon::current_num_threads()).min(MAX_THREADS);
        let mut outcomes: Vec<_> = (0..threads).into_par_iter().map(work).collect();
        outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|(line, _)| *line));
        let states: Result<_, _> = outcomes.into_iter().collect();
        states.map_err(|(_, error)| error)
    }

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
            let outside_quotes = self.has_quotes.then(|| last_break_outside_quotes(buffer));
            let end = outside_quotes.flatten().or_else(|| last_break(buffer));
            length = 1 + end.with_context(|| {
                let (line, limit) = (self.lines + 1, self.bytes >> 10);
                format!("line {line} is longer than the limit of {limit} KiB")
            })?;
        }
        self.rest = buffer[length..filled].to_vec();
        let first = self.lines + 1;
        self.lines += count_lines(&buffer[..length]);
        Ok((length, first))
    }
}

/// The position of the last line's end.
pub(crate) fn last_break(text: &[u8]) -> Option<usize> {
    memrchr(b'\n', text).or_else(|| memrchr(b'\r', text))
}

fn last_break_outside_quotes(text: &[u8]) -> Option<usize> {
    let quotes = |text: &[u8]| memchr_iter(b'"', text).count();
    let mut end = last_break(text)?;
    let mut before = quotes(&text[..end]);
    while before % 2 == 1 {
        let earlier = last_break(&text[..end])?;
        before -= quotes(&text[earlier..end]);
        end = earlier;
    }
    Some(end)
}

/// How many lines end in `text`.
pub(crate) fn count_lines(text: &[u8]) -> usize {
    match memchr_iter(b'\n', text).count() {
        0 => memchr_iter(b'\r', text).count(),
        lines => lines,
    }
}
