//! What iostat's columns mean.

use anyhow::{Context, Result};

use crate::activity::{Activity, Traffic, per};

/// What to tell someone whose log will not do.
pub(super) const REMEDY: &str = "record one with `iostat -x -t 1 > iostat.log`";
const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const SECTOR: f64 = 512.0;
/// iostat prints two decimals.
const ROUNDING: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Field {
    Reads,
    Writes,
    Flushes,
    Discards,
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
            "f/s" => (Field::Flushes, 1.0),
            "d/s" => (Field::Discards, 1.0),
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

    pub(super) fn activity(&self) -> Result<Activity> {
        self.derive()
            .with_context(|| format!("it lacks the columns of iostat's extended report: {REMEDY}"))
    }

    fn derive(&self) -> Option<Activity> {
        let counts = [self.get(Field::Reads)?, self.get(Field::Writes)?];
        // A mean per request, given for each direction or for both together, as each direction's total.
        let totals = |read, write, both| {
            let (read, write) = (
                self.get(read).or(self.get(both))?,
                self.get(write).or(self.get(both))?,
            );
            Some([counts[0] * read, counts[1] * write])
        };
        let rescaled = |parts: [f64; 2], total: f64| {
            let weights = if parts == [0.0; 2] { counts } else { parts };
            weights.map(|weight| total * per(weight, weights[0] + weights[1]))
        };
        let printed = [self.get(Field::ReadBytes)?, self.get(Field::WriteBytes)?];
        let [read_bytes, write_bytes] = match totals(Field::ReadSize, Field::WriteSize, Field::Size)
        {
            Some(sized) if self.is_coarse && self.get(Field::ReadSize).is_some() => sized,
            Some([read, write]) if self.is_coarse => rescaled(printed, read + write),
            _ => printed,
        };

        // The queue size has more digits than a fast drive's await, but it also counts discards, and is
        // zero when its counter wraps. So it only settles what the await's rounding leaves open.
        let awaits = totals(Field::ReadAwait, Field::WriteAwait, Field::Await)?;
        let (queue_size, request_ms) = (self.get(Field::Queue)?, awaits[0] + awaits[1]);
        let slack = (counts[0] + counts[1]) * ROUNDING;
        let request_ms = (1000.0 * queue_size).clamp(request_ms - slack, request_ms + slack);
        let [read_queue, write_queue] = rescaled(awaits, request_ms / 1000.0);
        Some(Activity {
            traffic: Traffic {
                reads: counts[0],
                writes: counts[1],
                read_bytes,
                write_bytes,
                flushes: self.get(Field::Flushes).unwrap_or(0.0),
            },
            read_queue,
            write_queue,
            queue_size,
            in_flight: None,
            merges: self.get(Field::ReadMerges)? + self.get(Field::WriteMerges)?,
            discards: self.get(Field::Discards).unwrap_or(0.0),
            util_percent: self.get(Field::Util)?,
        })
    }
}
