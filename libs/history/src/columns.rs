//! What the columns of iostat and sar mean.

use anyhow::{Context, Result, ensure};
use ssdwall_kernel::{Activity, Traffic, per};

/// What to tell someone whose log will not do.
pub const REMEDY: &str = "record one with `iostat -x -t 1 > iostat.log`";
const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const SECTOR: f64 = 512.0;
/// sysstat prints two decimals.
const ROUNDING: f64 = 0.005;
/// With more digits than this, a whole number is not exact in an `f64`.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; 4] = [1.0, 10.0, 100.0, 1000.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Reads,
    Writes,
    Flushes,
    Discards,
    /// Reads, writes and discards together.
    Requests,
    ReadBytes,
    WriteBytes,
    DiscardBytes,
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
pub(crate) struct Column {
    field: Field,
    unit: f64,
}

impl Column {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let (field, unit) = match name {
            "r/s" => (Field::Reads, 1.0),
            "w/s" => (Field::Writes, 1.0),
            "f/s" => (Field::Flushes, 1.0),
            "d/s" => (Field::Discards, 1.0),
            "tps" => (Field::Requests, 1.0),
            "rkB/s" | "rkB" => (Field::ReadBytes, KIB),
            "wkB/s" | "wkB" => (Field::WriteBytes, KIB),
            "dkB/s" | "dkB" => (Field::DiscardBytes, KIB),
            "rMB/s" => (Field::ReadBytes, MIB),
            "wMB/s" => (Field::WriteBytes, MIB),
            "rsec/s" | "rd_sec/s" | "rd_sec" => (Field::ReadBytes, SECTOR),
            "wsec/s" | "wr_sec/s" | "wr_sec" => (Field::WriteBytes, SECTOR),
            "rrqm/s" => (Field::ReadMerges, 1.0),
            "wrqm/s" => (Field::WriteMerges, 1.0),
            "r_await" => (Field::ReadAwait, 1.0),
            "w_await" => (Field::WriteAwait, 1.0),
            "await" => (Field::Await, 1.0),
            "rareq-sz" => (Field::ReadSize, KIB),
            "wareq-sz" => (Field::WriteSize, KIB),
            "avgrq-sz" => (Field::Size, SECTOR),
            "aqu-sz" | "avgqu-sz" => (Field::Queue, 1.0),
            "%util" | "util" | "util-percent" => (Field::Util, 1.0),
            _ => return None,
        };
        Some(Self { field, unit })
    }
}

/// A table's columns of numbers, in their order.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    all: Vec<Option<Column>>,
    /// A bit for each [`Field`] among them.
    fields: u32,
}

impl Columns {
    pub(crate) fn named(names: &[&str]) -> Self {
        let all: Vec<_> = names.iter().map(|name| Column::named(name)).collect();
        let bits = all.iter().flatten().map(|column| 1 << column.field as u32);
        Self {
            fields: bits.fold(0, |fields, bit| fields | bit),
            all,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        self.fields & 1 << field as u32 != 0
    }

    /// Adds a row's numbers, in any form that sysstat prints, to `values`.
    pub(crate) fn read(&self, numbers: &[&str], values: &mut Values) -> Result<()> {
        ensure!(
            numbers.len() == self.len(),
            "the row has {} values, and its header {}",
            numbers.len(),
            self.len()
        );
        for (column, text) in self.all.iter().zip(numbers) {
            if let Some(column) = *column {
                values
                    .set_text(column, text)
                    .with_context(|| format!("`{text:.40}` is not a number that sysstat prints"))?;
            }
        }
        Ok(())
    }

    /// As [`Self::read`] in one pass, if `row` holds just one plain decimal for each column.
    pub(crate) fn plain_values(&self, row: &str, separator: u8) -> Option<Values> {
        let (mut rest, mut values) = (row.as_bytes(), Values::default());
        for column in &self.all {
            while let [b' ', after @ ..] = rest {
                rest = after;
            }
            let number = take_decimal(&mut rest, separator)?;
            if let Some(column) = *column {
                values.set(column, number)?;
            }
        }
        (!self.is_empty() && rest.trim_ascii().is_empty()).then_some(values)
    }
}

/// Takes a number such as `12.50` or `12,50`, and the separator after it, from the start of `text`.
fn take_decimal(text: &mut &[u8], separator: u8) -> Option<f64> {
    let mut digits = 0_u64;
    let mut take_digits = |text: &mut &[u8]| {
        let length = text.len();
        while let [digit @ b'0'..=b'9', rest @ ..] = text {
            digits = digits.wrapping_mul(10).wrapping_add((digit - b'0').into());
            *text = rest;
        }
        length - text.len()
    };
    let (whole, mut decimals) = (take_digits(text), 0);
    if let [mark @ (b'.' | b','), rest @ ..] = text
        && *mark != separator
    {
        *text = rest;
        decimals = take_digits(text);
    }
    match text {
        [] | [b'\r'] => {}
        [end, rest @ ..] if *end == separator => *text = rest,
        _ => return None,
    }
    // Both are exact, so their quotient is the nearest `f64`, as from a full parser.
    let scale = POWERS_OF_TEN.get(decimals)?;
    (whole > 0 && whole + decimals <= EXACT_DIGITS).then(|| digits as i64 as f64 / scale)
}

/// One device's figures in one report, in bytes and milliseconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    fields: [f64; Field::Util as usize + 1],
    /// A bit for each field that has been set.
    known: u32,
    /// Whether bandwidth was printed in so large a unit that few digits are left.
    is_coarse: bool,
}

impl Values {
    /// Takes a number in the column's own unit; `None` if no device could have given it.
    pub(crate) fn set(&mut self, column: Column, number: f64) -> Option<()> {
        self.is_coarse |= column.unit >= MIB;
        self.fields[column.field as usize] = number * column.unit;
        self.known |= 1 << column.field as u32;
        (0.0..1e21).contains(&number).then_some(())
    }

    /// Takes a number as text: `12.50`, `12,50`, or with `-h` also `4.9%` and `50.9M`.
    fn set_text(&mut self, mut column: Column, text: &str) -> Option<()> {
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
        (self.known & 1 << field as u32 != 0).then(|| self.fields[field as usize])
    }

    pub(crate) fn activity(&self) -> Result<Activity> {
        self.derive()
            .with_context(|| format!("it lacks the columns of iostat's extended report: {REMEDY}"))
    }

    /// Reads, writes and discards a second. sar gives only their sum, so there reads and writes are
    /// taken to be of one size. A discard can be of any size, so those count only where they are alone.
    fn requests(&self) -> Option<([f64; 2], f64)> {
        let Some(all) = self.get(Field::Requests) else {
            let counts = [self.get(Field::Reads)?, self.get(Field::Writes)?];
            return Some((counts, self.get(Field::Discards).unwrap_or(0.0)));
        };
        let (read, written) = (self.get(Field::ReadBytes)?, self.get(Field::WriteBytes)?);
        if read + written == 0.0 && self.get(Field::DiscardBytes) > Some(0.0) {
            return Some(([0.0; 2], all));
        }
        let reads = all * per(read, read + written);
        Some(([reads, all - reads], 0.0))
    }

    fn derive(&self) -> Option<Activity> {
        let (counts, discards) = self.requests()?;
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
            merges: self.get(Field::ReadMerges).unwrap_or(0.0)
                + self.get(Field::WriteMerges).unwrap_or(0.0),
            discards,
            util_percent: self.get(Field::Util)?,
        })
    }
}
