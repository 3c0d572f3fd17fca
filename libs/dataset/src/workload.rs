//! What a drive is asked to do.

use std::fmt;

use anyhow::{Context, Result};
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
        f.pad(&format!("{} {}", self.kind(), size_name(self.block_bytes)))
    }
}

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A size in binary units: `512 B`, `4 KiB`, `1.5 GiB`.
pub fn size_name(bytes: u64) -> String {
    let power = (bytes.max(1).ilog(1024) as usize).min(UNITS.len() - 1);
    let amount = bytes as f64 / 1024_f64.powi(power as i32);
    format!("{} {}", (amount * 10.0).round() / 10.0, UNITS[power])
}

/// The bytes in `4096`, `4k`, `4KB` or `4 KiB`. Storage tools mean powers of 1024 by all of them.
pub fn size_in(text: &str) -> Option<u64> {
    let lower = text.trim().to_lowercase();
    let (amount, unit) = lower.split_at(lower.trim_end_matches(char::is_alphabetic).len());
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b'));
    let prefixes = ["", "k", "m", "g", "t"];
    let power = prefixes.iter().position(|p| *p == prefix.unwrap_or(unit))?;
    let bytes = amount.trim().parse::<f64>().ok()? * 1024_f64.powi(power as i32);
    (bytes == (bytes as u64) as f64).then_some(bytes as u64)
}

/// [`size_in`], for text that must be a size.
pub fn parse_size(text: &str) -> Result<u64> {
    size_in(text).with_context(|| format!("`{text}` is not a size such as 4096, 4k or 1GiB"))
}
