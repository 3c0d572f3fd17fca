//! The flags that choose a trace's requests.

use clap::{Args, ValueEnum};

use super::format::Format;
use crate::selection::Selection;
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
    /// Whether series keep their `readings`, which only a comparison with a wall needs
    #[arg(skip)]
    pub keeps_readings: bool,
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
