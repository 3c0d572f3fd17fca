//! Parses a line of any format, as its layout says.

use super::cursor::Cursor;
use super::format::{Field, Format, Layout};
use crate::selection::{Directions, device_number};
use crate::time::SECOND;

/// No request is larger. The bound keeps sums from overflowing.
const MAX_BYTES: u64 = 1 << 40;
/// What blkparse prints for the minute before time 0: 2^64 ns less, with its seconds cut to 32 bits.
const BEFORE_ZERO: std::ops::Range<i64> = 1_266_874_829_709_551_616..1_266_874_889_709_551_616;

/// One line of a trace.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TraceLine {
    /// In nanoseconds; below zero if the trace had not yet started.
    pub time: i64,
    pub unit: u64,
    /// `None` for what moves no data, which only shows that the trace was running.
    pub direction: Option<Directions>,
    pub bytes: u64,
    /// Bytes per second, in a fio log.
    pub rate: u64,
}

pub(super) struct Parser {
    pub format: Format,
    /// A blank stands for any run of blanks and tabs.
    pub separator: u8,
    /// Nanoseconds in a unit of time.
    pub tick: i64,
    /// The blkparse action that counts.
    pub action: u8,
}

impl Parser {
    /// Parses the line at `cursor`, and moves to the next. Empty lines and comments give `None`.
    /// The error is the name of the first column that is wrong, and leaves `cursor` alone.
    #[inline(always)]
    pub(super) fn line(&self, cursor: &mut Cursor) -> Result<Option<TraceLine>, &'static str> {
        // Each arm is compiled with its columns known, which is a fifth faster than looking them up.
        match self.format {
            Format::Spc => self.columns(const { Format::Spc.layout() }, cursor),
            Format::Msr => self.columns(const { Format::Msr.layout() }, cursor),
            Format::Alibaba => self.columns(const { Format::Alibaba.layout() }, cursor),
            Format::Fio => self.columns(const { Format::Fio.layout() }, cursor),
            Format::FioBoth => self.columns(const { Format::FioBoth.layout() }, cursor),
            Format::Systor => self.columns(const { Format::Systor.layout() }, cursor),
            Format::Tencent => self.columns(const { Format::Tencent.layout() }, cursor),
            Format::Disksim => self.columns(const { Format::Disksim.layout() }, cursor),
            Format::Blkparse => self.columns(const { Format::Blkparse.layout() }, cursor),
        }
    }

    /// As [`Self::line`], for the few lines that are looked at twice. Each copy of that takes long to compile.
    #[inline(never)]
    pub(super) fn line_slowly(
        &self,
        cursor: &mut Cursor,
    ) -> Result<Option<TraceLine>, &'static str> {
        self.columns(self.format.layout(), cursor)
    }

    #[inline(always)]
    fn columns(
        &self,
        layout: Layout,
        cursor: &mut Cursor,
    ) -> Result<Option<TraceLine>, &'static str> {
        let mut line = *cursor;
        let mut record = TraceLine::default();
        // The compiler would not unroll a loop of this size.
        macro_rules! each_column {
            ($($index:literal)*) => {$(
                if let Some(&(name, field)) = layout.columns.get($index) {
                    line.skip_padding();
                    if self.field(field, layout.epoch, &mut line, &mut record).is_none() || !self.ends_field(&mut line) {
                        let is_remark = $index == 0 && skip_remark(&layout, cursor);
                        return if is_remark { Ok(None) } else { Err(name) };
                    }
                }
            )*};
        }
        each_column!(0 1 2 3 4 5);
        line.finish_line();
        *cursor = line;
        Ok(Some(record))
    }

    #[inline(always)]
    fn ends_field(&self, line: &mut Cursor) -> bool {
        line.eat(self.separator) || line.at_line_end() || {
            // Data frames write whole numbers so.
            line.eat_all(b".0");
            let padded = line.skip_padding();
            (padded && self.separator == b' ') || line.eat(self.separator) || line.at_line_end()
        }
    }

    #[inline(always)]
    fn field(
        &self,
        field: Field,
        epoch: u64,
        line: &mut Cursor,
        record: &mut TraceLine,
    ) -> Option<()> {
        match field {
            Field::Number => _ = line.whole()?,
            Field::Word => _ = line.word(self.separator).first()?,
            Field::Any => _ = line.cell(self.separator),
            Field::Time => record.time = self.time(epoch, line)?,
            Field::WrappingTime => {
                let time = self.time(epoch, line)?;
                record.time = time - i64::from(BEFORE_ZERO.contains(&time)) * BEFORE_ZERO.end;
            }
            Field::Unit => record.unit = line.whole()?,
            Field::Device => {
                let major = line.whole()?;
                record.unit = device_number(major, line.eat(b',').then(|| line.whole())??);
            }
            Field::Bytes => record.bytes = size(line, 1)?,
            Field::Sectors => record.bytes = size(line, 512)?,
            Field::Rate => record.rate = size(line, 1024)?,
            Field::PeakRate => _ = size(line, 1024).filter(|&peak| peak >= record.rate)?,
            Field::LetterOrNone if line.peek() == self.separator => {}
            Field::Letter | Field::LetterOrNone => {
                let (first, rest) = line.word(self.separator).split_first()?;
                let is_read = first.eq_ignore_ascii_case(&b'r');
                let spelled = || rest.eq_ignore_ascii_case(if is_read { b"ead" } else { b"rite" });
                ((is_read | first.eq_ignore_ascii_case(&b'w')) && (rest.is_empty() || spelled()))
                    .then_some(())?;
                record.direction = Some(if is_read {
                    Directions::Read
                } else {
                    Directions::Write
                });
            }
            Field::Digit { read } => {
                let digit = line.whole().filter(|&digit| digit <= 2)?;
                record.direction = (digit < 2).then_some(if digit == u64::from(read) {
                    Directions::Read
                } else {
                    Directions::Write
                });
            }
            Field::Event => self.event(line, record)?,
        }
        Some(())
    }

    #[inline(always)]
    fn time(&self, epoch: u64, line: &mut Cursor) -> Option<i64> {
        let start = line.at;
        let whole = line.whole()?;
        let has_fraction =
            line.eat(b'.') || ((self.separator != b',' || line.is_quoted(start)) && line.eat(b','));
        let billionths = if has_fraction {
            line.fraction() as i64
        } else {
            0
        };
        if line.peek().eq_ignore_ascii_case(&b'e') {
            line.at = start;
            let ticks: f64 = str::from_utf8(line.word(self.separator))
                .ok()?
                .parse()
                .ok()?;
            // A spreadsheet writes long times so too, and has lost their last digits.
            return (ticks < 1e6).then(|| (ticks * self.tick as f64).round() as i64);
        }
        let ticks = i64::try_from(whole.checked_sub(epoch).unwrap_or(whole)).ok()?;
        ticks
            .checked_mul(self.tick)?
            .checked_add(billionths.checked_mul(self.tick)? / SECOND)
    }

    #[inline(always)]
    fn event(&self, line: &mut Cursor, record: &mut TraceLine) -> Option<()> {
        let action = line.word(b' ');
        action.first().filter(|first| first.is_ascii_alphabetic())?;
        if action != [self.action] {
            return Some(());
        }
        line.skip_padding();
        let flags = line.word(b' ');
        flags.first()?;
        // Flushes and raw commands have no `sector + count`.
        let mut extent = *line;
        extent.skip_padding();
        if extent.whole().is_some() && extent.skip_padding() && extent.eat(b'+') {
            extent.skip_padding();
            record.bytes = size(&mut extent, 512)?;
            let directions = [(b'R', Directions::Read), (b'W', Directions::Write)];
            record.direction = directions
                .into_iter()
                .find(|(flag, _)| flags.contains(flag))
                .map(|(_, direction)| direction);
        }
        Some(())
    }
}

#[inline(always)]
fn size(line: &mut Cursor, unit: u64) -> Option<u64> {
    line.whole()
        .filter(|&count| count <= MAX_BYTES / unit)
        .map(|count| count * unit)
}

/// Steps over a line that is no record: an empty one, a comment, or part of blkparse's summary.
fn skip_remark(layout: &Layout, cursor: &mut Cursor) -> bool {
    let mut after = *cursor;
    let first = after
        .finish_line()
        .iter()
        .find(|byte| !b" \t\",;\x1a".contains(byte));
    let is_remark = first.is_none_or(|&first| {
        first == b'#' || (layout.has(Field::Event) && !first.is_ascii_digit())
    });
    if is_remark {
        *cursor = after;
    }
    is_remark
}
