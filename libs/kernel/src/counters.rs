//! The numbers in `/sys/block/*/stat`, and the differences between two readings of them.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use derive_more::Add;
use serde::{Deserialize, Serialize};

/// The kernel counts in these, whatever the device's block size.
pub(crate) const SECTOR_BYTES: u64 = 512;

/// One reading of a device's counters. Those that an old kernel lacks are zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counters([u64; 17]);

impl FromStr for Counters {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> Result<Self> {
        let mut counters = [0; 17];
        let mut found = 0;
        for (counter, field) in counters.iter_mut().zip(line.split_ascii_whitespace()) {
            found += 1;
            *counter = (field.parse())
                .with_context(|| format!("field {found}, `{field}`, is not a counter"))?;
        }
        ensure!(found >= 11, "it has {found} fields, and needs at least 11");
        Ok(Self(counters))
    }
}

impl Counters {
    /// What happened in the `seconds` since `earlier`. `None` if a count fell, which means that
    /// the device was made anew.
    pub fn since(&self, earlier: &Self, seconds: f64) -> Option<Interval> {
        // Fields are numbered from 1, as in the kernel's iostats.rst.
        let count = |field: usize| self.0[field - 1].checked_sub(earlier.0[field - 1]);
        // Milliseconds are printed in 32 bits, so they wrap: every 4.7 hours at depth 256.
        let time =
            |field: usize| self.0[field - 1].wrapping_sub(earlier.0[field - 1]) & 0xffff_ffff;
        Some(Interval {
            seconds,
            reads: count(1)?,
            read_merges: count(2)?,
            read_sectors: count(3)?,
            read_ms: time(4),
            writes: count(5)?,
            write_merges: count(6)?,
            write_sectors: count(7)?,
            write_ms: time(8),
            in_flight: self.0[8],
            busy_ms: time(10),
            weighted_ms: time(11),
            discards: count(12)?,
            flushes: count(16)?,
        })
    }
}

/// The raw counter differences over one interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Add, Serialize, Deserialize)]
pub struct Interval {
    /// The measured length of the interval.
    pub seconds: f64,
    /// Reads completed.
    pub reads: u64,
    /// Reads merged into others.
    pub read_merges: u64,
    /// 512-byte sectors read.
    pub read_sectors: u64,
    /// The summed duration of the completed reads.
    pub read_ms: u64,
    /// Writes completed.
    pub writes: u64,
    /// Writes merged into others.
    pub write_merges: u64,
    /// 512-byte sectors written.
    pub write_sectors: u64,
    /// The summed duration of the completed writes.
    pub write_ms: u64,
    /// Requests outstanding at the end: a gauge, not a difference.
    pub in_flight: u64,
    /// Time with at least one request outstanding (`io_ticks`).
    pub busy_ms: u64,
    /// The kernel's `time_in_queue`.
    pub weighted_ms: u64,
    /// Discards completed.
    pub discards: u64,
    /// Flushes completed.
    pub flushes: u64,
}

impl Interval {
    /// Reads and writes completed.
    pub fn requests(&self) -> u64 {
        self.reads.saturating_add(self.writes)
    }

    /// Bytes read and written.
    pub fn bytes(&self) -> u64 {
        let sectors = self.read_sectors.saturating_add(self.write_sectors);
        sectors.saturating_mul(SECTOR_BYTES)
    }

    /// Bytes written.
    pub fn written_bytes(&self) -> u64 {
        self.write_sectors.saturating_mul(SECTOR_BYTES)
    }

    /// This interval and `other`, of the same time on another disk or path, as one device.
    pub(crate) fn beside(self, other: Self) -> Self {
        Self {
            seconds: self.seconds,
            busy_ms: self.busy_ms.max(other.busy_ms),
            ..self + other
        }
    }
}
