//! The flags that choose a trace's requests.

use std::fmt;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{Format, parser};
use crate::series::Measure;

/// Which part of a trace makes the series.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Traces")]
pub struct TraceOptions {
    /// The trace's format [default: recognised from its first lines]
    #[arg(long)]
    pub format: Option<Format>,
    /// Which requests count
    #[command(flatten)]
    pub selection: Selection,
    /// What is summed, in a trace or an iostat log
    #[arg(long, value_enum, default_value_t)]
    pub measure: Measure,
    /// The blkparse event that counts
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub action: Action,
}

/// The requests that count.
#[derive(Args, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Only this unit: an ASU, disk or volume number, or MAJOR,MINOR for blkparse [default: all, summed]
    #[arg(long)]
    pub unit: Option<UnitNumber>,
    /// Reads, writes or both
    #[arg(long, value_enum, default_value_t)]
    pub direction: Directions,
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = ["reads and writes", "reads", "writes"][self.direction as usize];
        match self.unit {
            Some(unit) => write!(f, "{direction} of unit {unit}"),
            None => write!(f, "{direction} of every storage unit"),
        }
    }
}

/// Reads, writes or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Directions {
    #[default]
    Both,
    #[value(alias = "reads")]
    Read,
    #[value(alias = "writes")]
    Write,
}

/// A stage in a request's life, as blkparse prints it.
#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
#[value(rename_all = "UPPER")]
#[repr(u8)]
pub enum Action {
    /// Queued: the load that was asked for
    #[default]
    Q = b'Q',
    /// Issued to the drive
    D = b'D',
    /// Completed
    C = b'C',
}

/// One of the devices in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitNumber(pub(super) u64);

impl fmt::Display for UnitNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 >> 32 {
            0 => self.0.fmt(f),
            major => write!(f, "{major},{}", self.0 as u32),
        }
    }
}

impl FromStr for UnitNumber {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text.split_once([',', ':']) {
            Some((major, minor)) => parser::device_number(major.parse()?, minor.parse()?),
            None => text.parse()?,
        }))
    }
}
