//! What iostat's columns mean.

use anyhow::{Context, Result};

use super::REMEDY;
use crate::Statistics;

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const SECTOR: f64 = 512.0;
/// iostat prints two decimals.
const ROUNDING: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Field {
    Reads,
    Writes,
    ReadBytes,
    WriteBytes,
    ReadMerges,
    WriteMerges,
    ReadAwait,
    WriteAwait,
    Await,
    ReadSize,
    WriteSize,
    Size,
    Queue,
    Util,
}

/// A column that is of use, and the unit of its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    pub(super) field: Field,
    unit: f64,
}

impl Column {
    pub(super) fn named(name: &str) -> Option<Self> {
        let (field, unit) = match name {
            "r/s" => (Field::Reads, 1.0),
            "w/s" => (Field::Writes, 1.0),
            "rkB/s" => (Field::ReadBytes, KIB),
            "wkB/s" => (Field::WriteBytes, KIB),
            "rMB/s" => (Field::ReadBytes, MIB),
            "wMB/s" => (Field::WriteBytes, MIB),
            "rsec/s" => (Field::ReadBytes, SECTOR),
            "wsec/s" => (Field::WriteBytes, SECTOR),
            "rrqm/s" => (Field::ReadMerges, 1.0),
            "wrqm/s" => (Field::WriteMerges, 1.0),
            "r_await" => (Field::ReadAwait, 1.0),
            "w_await" => (Field::WriteAwait, 1.0),
            "await" => (Field::Await, 1.0),
            "rareq-sz" => (Field::ReadSize, KIB),
            "wareq-sz" => (Field::WriteSize, KIB),
            "avgrq-sz" => (Field::Size, SECTOR),
            "aqu-sz" | "avgqu-sz" => (Field::Queue, 1.0),
            "%util" | "util" => (Field::Util, 1.0),
            _ => return None,
        };
        Some(Self { field, unit })
    }
}

/// One device's figures in one report, in bytes and milliseconds.
#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    fields: [Option<f64>; Field::Util as usize + 1],
    /// Whether bandwidth was printed in so large a unit that few digits are left.
    is_coarse: bool,
}

impl Values {
    /// Takes a number in the column's own unit; `None` if no device could have given it.
    pub(super) fn set(&mut self, column: Column, number: f64) -> Option<()> {
        self.is_coarse |= column.unit >= MIB;
        self.fields[column.field as usize] = Some(number * column.unit);
        (0.0..1e21).contains(&number).then_some(())
    }

    /// Takes a number as text: `12.50`, `12,50`, or with `-h` also `4.9%` and `50.9M`.
    pub(super) fn set_text(&mut self, mut column: Column, text: &str) -> Option<()> {
        let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        if let suffix @ [_, ..] = &text.as_bytes()[digits.len()..] {
            let power = [b"%", b"k", b"M", b"G", b"T"]
                .iter()
                .position(|known| *known == suffix);
            column.unit = KIB.powi(power.or((suffix == b"B").then_some(0))? as i32);
        }
        let number = digits
            .parse()
            .or_else(|_| digits.replacen(',', ".", 1).parse());
        self.set(column, number.ok()?)
    }

    fn get(&self, field: Field) -> Option<f64> {
        self.fields[field as usize]
    }

    pub(super) fn statistics(&self) -> Result<Statistics> {
        self.derive()
            .with_context(|| format!("it lacks the columns of iostat's extended report: {REMEDY}"))
    }

    fn derive(&self) -> Option<Statistics> {
        let (reads, writes) = (self.get(Field::Reads)?, self.get(Field::Writes)?);
        let iops = reads + writes;
        let per_request = |amount: f64| if iops > 0.0 { amount / iops } else { 0.0 };
        // A mean per request, given for each direction or for both together, as a total per second.
        let total = |read, write, both| {
            let apart = || Some(reads * self.get(read)? + writes * self.get(write)?);
            apart().or(self.get(both).map(|mean| iops * mean))
        };
        let printed_bytes = self.get(Field::ReadBytes)? + self.get(Field::WriteBytes)?;
        let sized_bytes = total(Field::ReadSize, Field::WriteSize, Field::Size);
        let bytes_per_s = sized_bytes
            .filter(|_| self.is_coarse)
            .unwrap_or(printed_bytes);

        // The queue size has more digits than a fast drive's await, but it also counts discards, and is
        // zero when its counter wraps. So it only settles what the await's rounding leaves open.
        let request_ms = total(Field::ReadAwait, Field::WriteAwait, Field::Await)?;
        let slack = iops * ROUNDING;
        let request_ms = (1000.0 * self.get(Field::Queue)?)
            .max(request_ms - slack)
            .min(request_ms + slack);
        Some(Statistics {
            read_ratio: per_request(reads),
            iops,
            bytes_per_s,
            request_bytes: per_request(bytes_per_s),
            queue_size: request_ms / 1000.0,
            await_ms: per_request(request_ms),
            merges_per_s: self.get(Field::ReadMerges)? + self.get(Field::WriteMerges)?,
            util_percent: self.get(Field::Util)?,
        })
    }
}
