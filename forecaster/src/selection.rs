//! Which of a device's requests make a series.

use std::fmt;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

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

impl From<Directions> for Selection {
    fn from(direction: Directions) -> Self {
        Self {
            unit: None,
            direction,
        }
    }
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

/// One of the devices in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitNumber(pub(crate) u64);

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
            Some((major, minor)) => device_number(major.parse()?, minor.parse()?),
            None => text.parse()?,
        }))
    }
}

/// The number by which the device `major,minor` is known.
pub(crate) fn device_number(major: u64, minor: u64) -> u64 {
    major << 32 | minor
}
