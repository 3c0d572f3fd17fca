//! What a drive is asked to do.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};

/// How offsets follow one another.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// Each offset is drawn anew.
    #[default]
    Random,
    /// Each request follows the last.
    Sequential,
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The direction of a workload's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IoType {
    /// Only reads.
    Read,
    /// Only writes.
    Write,
    /// Both.
    Mixed,
}

impl fmt::Display for IoType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Everything about a run but its load. Each has one curve on a drive.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Workload {
    /// Random or sequential.
    pub pattern: Pattern,
    /// The share of requests that are reads.
    pub read_percent: u8,
    /// The size of each request.
    pub block_bytes: u64,
}

impl Workload {
    /// Read, write or mixed.
    pub fn io_type(&self) -> IoType {
        match self.read_percent {
            100 => IoType::Read,
            0 => IoType::Write,
            _ => IoType::Mixed,
        }
    }

    /// The order in which people list workloads: by pattern, from reads to writes, and by size.
    pub fn listed(&self) -> impl Ord + use<> {
        (self.pattern, Reverse(self.read_percent), self.block_bytes)
    }

    /// The name without the block size: `random read`, `sequential 70% read`.
    pub fn kind(&self) -> String {
        match self.io_type() {
            IoType::Mixed => format!("{} {}% read", self.pattern, self.read_percent),
            io_type => format!("{} {io_type}", self.pattern),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A table of curves need not give a block size.
        match self.block_bytes {
            0 => f.pad(&self.kind()),
            bytes => f.pad(&format!("{} {}", self.kind(), size_name(bytes))),
        }
    }
}

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A size in binary units: `512 B`, `4 KiB`, `1.5 GiB`.
pub fn size_name(bytes: u64) -> String {
    let power = (bytes.max(1).ilog(1024) as usize).min(UNITS.len() - 1);
    let amount = bytes as f64 / 1024_f64.powi(power as i32);
    format!("{} {}", (amount * 10.0).round() / 10.0, UNITS[power])
}
