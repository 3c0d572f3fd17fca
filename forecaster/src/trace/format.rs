//! The table of trace formats.

use clap::ValueEnum;

use crate::time::{MILLISECOND, SECOND};

/// A block trace's format.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    /// Storage Performance Council, as in the UMass repository
    Spc,
    /// MSR Cambridge
    Msr,
    /// Alibaba block traces, 2020
    Alibaba,
    /// fio's bandwidth log
    Fio,
    /// fio's bandwidth log, written with log_window_value=both
    FioBoth,
    /// SYSTOR '17, from Fujitsu's virtual desktops
    Systor,
    /// Tencent CBS
    Tencent,
    /// DiskSim or MQSim ascii; needs --time-unit
    Disksim,
    /// blkparse's default text
    Blkparse,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Field {
    /// A number that is not needed.
    Number,
    /// A word that is not needed.
    Word,
    /// Anything that is not needed, or nothing.
    Any,
    Time,
    /// A time that blkparse printed, which wraps round if it is below zero.
    WrappingTime,
    Unit,
    /// A unit as `major,minor`.
    Device,
    Bytes,
    Sectors,
    /// KiB/s since the entry before.
    Rate,
    /// The highest rate since the entry before, which cannot be below the mean.
    PeakRate,
    /// `R`, `W`, `Read` or `Write`.
    Letter,
    /// As `Letter`, or nothing for a request that got no answer.
    LetterOrNone,
    /// The digit `read`, the other of 0 and 1 for a write, or 2 for a trim.
    Digit {
        read: u8,
    },
    /// What happened to the request, its flags, and perhaps `sector + count`.
    Event,
}

/// Names and contents; at most six.
type Columns = &'static [(&'static str, Field)];

pub(super) struct Layout {
    pub name: &'static str,
    /// As the format's makers write it. Spreadsheets' separators are read too.
    pub separator: &'static str,
    /// Any later columns are passed over.
    pub columns: Columns,
    /// Nanoseconds in a unit of time, unless that differs from file to file.
    pub tick: Option<i64>,
    /// The format's time at the start of 1970.
    pub epoch: u64,
}

impl Format {
    #[rustfmt::skip]
    pub(super) const fn layout(self) -> Layout {
        use Field::*;
        match self {
            Self::Spc => layout("SPC", ",", Some(SECOND),
                &[("ASU", Unit), ("LBA", Number), ("Size", Bytes), ("Opcode", Letter), ("Timestamp", Time)]),
            Self::Msr => Layout { epoch: 116_444_736_000_000_000, ..layout("MSR Cambridge", ",", Some(100),
                &[("Timestamp", Time), ("Hostname", Word), ("DiskNumber", Unit), ("Type", Letter), ("Offset", Number), ("Size", Bytes)]) },
            Self::Alibaba => layout("Alibaba", ",", Some(1_000),
                &[("device_id", Unit), ("opcode", Letter), ("offset", Number), ("length", Bytes), ("timestamp", Time)]),
            Self::Fio => layout("fio bandwidth", ", ", Some(MILLISECOND),
                &[("time", Time), ("value", Rate), ("direction", Digit { read: 0 }), ("block size", Bytes)]),
            Self::FioBoth => layout("fio mean and peak bandwidth", ", ", Some(MILLISECOND),
                &[("time", Time), ("value", Rate), ("value1", PeakRate), ("direction", Digit { read: 0 }), ("block \
                    size", Bytes)]),
            Self::Systor => layout("SYSTOR '17", ",", Some(SECOND),
                &[("Timestamp", Time), ("Response", Any), ("IOType", LetterOrNone), ("LUN", Unit), ("Offset", Number), ("Size", Bytes)]),
            Self::Tencent => layout("Tencent CBS", ",", Some(SECOND),
                &[("Timestamp", Time), ("Offset", Number), ("Size", Sectors), ("IOType", Digit { read: 0 }), ("VolumeID", Unit)]),
            Self::Disksim => layout("DiskSim", " ", None,
                &[("time", Time), ("device", Unit), ("LBA", Number), ("size", Sectors), ("op", Digit { read: 1 })]),
            Self::Blkparse => layout("blkparse", " ", Some(SECOND),
                &[("device", Device), ("cpu", Number), ("sequence", Number), ("time", WrappingTime), ("pid", Number), ("action", Event)]),
        }
    }
}

const fn layout(
    name: &'static str,
    separator: &'static str,
    tick: Option<i64>,
    columns: Columns,
) -> Layout {
    assert!(columns.len() <= 6);
    Layout {
        name,
        separator,
        columns,
        tick,
        epoch: 0,
    }
}

impl Layout {
    pub(super) fn has(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.1 == field)
    }
}
