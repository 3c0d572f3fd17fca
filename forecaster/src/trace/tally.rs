//! Sums requests per interval. Sums are whole numbers, so the order of the chunks cannot change them.

use std::collections::{BTreeSet, VecDeque};

use anyhow::{Result, ensure};
use ssdwall_kernel::Traffic;

use super::parser::TraceLine;
use crate::selection::{Directions, Selection};
use crate::series::MAX_POINTS;
use crate::time::{MILLISECOND, SECOND};

/// Size classes: the first ends at one byte, and each other at twice the one before.
pub(super) const SIZE_CLASSES: usize = 41;
/// How many unit numbers are kept to suggest.
const MAX_UNITS: usize = 20;

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub bytes: u64,
    pub requests: u64,
    pub read_bytes: u64,
    pub read_requests: u64,
}

impl Totals {
    pub(super) fn add(&mut self, other: &Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.requests += other.requests;
        self.read_bytes = self.read_bytes.saturating_add(other.read_bytes);
        self.read_requests += other.read_requests;
    }

    /// The rates of an interval of `seconds`.
    pub(super) fn traffic(&self, seconds: f64) -> Traffic {
        let rate = |count: u64| count as f64 / seconds;
        Traffic {
            reads: rate(self.read_requests),
            writes: rate(self.requests - self.read_requests),
            read_bytes: rate(self.read_bytes),
            write_bytes: rate(self.bytes - self.read_bytes),
            flushes: 0.0,
        }
    }
}

/// What is counted over a whole trace.
pub(super) struct Counts {
    pub records: u64,
    /// Those left out, since they lie before time 0.
    pub early: u64,
    pub sizes: [u64; SIZE_CLASSES],
    /// Some of the units that the selection left out.
    pub other_units: BTreeSet<u64>,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            records: 0,
            early: 0,
            sizes: [0; SIZE_CLASSES],
            other_units: BTreeSet::new(),
        }
    }
}

/// The records of one chunk, as runs that share an interval.
pub(super) struct Runs {
    interval: i64,
    selection: Selection,
    /// The start of the latest run's interval.
    start: i64,
    latest: Totals,
    runs: Vec<(i64, Totals)>,
    counts: Counts,
    /// For a fio log: where the last window of each direction ended.
    window_ends: [i64; 3],
}

impl Runs {
    pub(super) fn new(interval: i64, selection: Selection) -> Self {
        Self {
            interval,
            selection,
            start: i64::MIN,
            latest: Totals::default(),
            runs: Vec::new(),
            counts: Counts::default(),
            window_ends: [0; 3],
        }
    }

    #[inline(always)]
    fn move_to(&mut self, time: i64) {
        if time.wrapping_sub(self.start) as u64 >= self.interval as u64 {
            self.close();
            self.start = time - time % self.interval;
        }
    }

    fn close(&mut self) {
        if self.start >= 0 {
            self.runs
                .push((self.start / self.interval, std::mem::take(&mut self.latest)));
        }
        self.start = i64::MIN;
    }

    #[inline(always)]
    pub(super) fn add_request(&mut self, record: TraceLine) {
        self.move_to(record.time);
        self.counts.records += 1;
        if self
            .selection
            .unit
            .is_some_and(|unit| unit.0 != record.unit)
        {
            if self.counts.records <= 10 * MAX_UNITS as u64 {
                self.counts.other_units.insert(record.unit);
            }
        } else if self.counts(record.direction) {
            self.latest.requests += 1;
            self.counts.sizes[record.bytes.next_power_of_two().ilog2() as usize] += 1;
            self.latest.read_requests += u64::from(record.direction == Some(Directions::Read));
            self.add_bytes(record.bytes, record.direction);
        }
    }

    #[cold]
    pub(super) fn leave_out_early(&mut self) {
        self.counts.early += 1;
    }

    /// Spreads a fio log's mean rate over the `window` that ends with it. fio logs nothing for an idle window.
    pub(super) fn add_rate(&mut self, record: TraceLine, window: i64) {
        let Some(direction) = record.direction else {
            return;
        };
        let interval = self.interval;
        // fio writes its entries a few milliseconds early or late.
        let edge = (record.time as f64 / interval as f64).round() as i64;
        let edge = edge.saturating_mul(interval);
        let end = if (record.time - edge).abs() <= (interval.min(window) / 20).min(20 * MILLISECOND)
        {
            edge
        } else {
            record.time
        };
        let before = std::mem::replace(&mut self.window_ends[direction as usize], end);
        let follows_on = (1..=window.saturating_add(window / 2)).contains(&(end - before));
        let mut from = if follows_on {
            before
        } else {
            (end - window).max(0)
        };
        // Far too many intervals are left for the tally to refuse.
        self.move_to(from);
        if (end - from) / interval > MAX_POINTS as i64 {
            from = end;
        }
        self.counts.records += 1;
        while from < end {
            self.move_to(from);
            let until = end.min(self.start.saturating_add(interval));
            if self.counts(record.direction) {
                self.add_bytes(
                    (record.rate as f64 * (until - from) as f64 / SECOND as f64).round() as u64,
                    record.direction,
                );
            }
            from = until;
        }
        self.move_to(end);
    }

    #[inline(always)]
    fn counts(&self, direction: Option<Directions>) -> bool {
        direction.is_some_and(|own| [own, Directions::Both].contains(&self.selection.direction))
    }

    #[inline(always)]
    fn add_bytes(&mut self, bytes: u64, direction: Option<Directions>) {
        self.latest.bytes = self.latest.bytes.saturating_add(bytes);
        self.latest.read_bytes = self
            .latest
            .read_bytes
            .saturating_add(bytes * u64::from(direction == Some(Directions::Read)));
    }
}

/// Every interval from a trace's first record to its last.
#[derive(Default)]
pub(super) struct Tally {
    /// The number of the first interval, counted from time 0.
    pub first: i64,
    pub intervals: VecDeque<Totals>,
    pub counts: Counts,
}

impl Tally {
    /// Takes over the contents of `runs`.
    pub(super) fn absorb(&mut self, runs: &mut Runs) -> Result<()> {
        runs.close();
        for (number, totals) in runs.runs.drain(..) {
            self.reach(number)?.add(&totals);
        }
        let (sum, counts) = (&mut self.counts, std::mem::take(&mut runs.counts));
        sum.records += counts.records;
        sum.early += counts.early;
        sum.sizes
            .iter_mut()
            .zip(counts.sizes)
            .for_each(|(sum, count)| *sum += count);
        sum.other_units = sum
            .other_units
            .union(&counts.other_units)
            .copied()
            .take(MAX_UNITS)
            .collect();
        Ok(())
    }

    /// Grows to hold the interval `number`.
    pub(super) fn reach(&mut self, number: i64) -> Result<&mut Totals> {
        if self.intervals.is_empty() {
            self.first = number;
        }
        let last = number.max(self.first + self.intervals.len() as i64 - 1);
        ensure!(
            last - number.min(self.first) <= MAX_POINTS as i64,
            "the trace spans more than the limit of {MAX_POINTS} intervals; remove that record if its time is wrong, \
             or else raise --interval"
        );
        while number < self.first {
            self.intervals.push_front(Totals::default());
            self.first -= 1;
        }
        self.intervals
            .resize((last - self.first + 1) as usize, Totals::default());
        Ok(&mut self.intervals[(number - self.first) as usize])
    }
}
