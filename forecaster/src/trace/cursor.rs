//! Reads numbers and words off the front of some bytes, eight bytes at a time.

const POWERS: [u64; 10] = [
    1,
    10,
    100,
    1_000,
    10_000,
    100_000,
    1_000_000,
    10_000_000,
    100_000_000,
    1_000_000_000,
];

/// A place in some lines. Their end reads as the end of a line.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        match self.text.get(self.at) {
            Some(&byte) => byte,
            None => {
                std::hint::cold_path();
                b'\n'
            }
        }
    }

    /// Steps over `byte` if it comes next.
    #[inline(always)]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    pub(super) fn at_line_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b'\r')
    }

    /// Steps over `text` if it comes next.
    #[inline(always)]
    pub(super) fn eat_all(&mut self, text: &[u8]) -> bool {
        let found = self.text[self.at..].starts_with(text);
        self.at += usize::from(found) * text.len();
        found
    }

    /// Whether the field that starts at `start` is in quotes.
    #[inline(always)]
    pub(super) fn is_quoted(&self, start: usize) -> bool {
        self.text[..start].ends_with(b"\"")
    }

    /// Steps over blanks and quotes, and says whether there were any.
    #[inline(always)]
    pub(super) fn skip_padding(&mut self) -> bool {
        let start = self.at;
        while self.peek() <= b'"' && matches!(self.peek(), b' ' | b'\t' | b'"') {
            std::hint::cold_path();
            self.at += 1;
        }
        self.at > start
    }

    /// Moves to the start of the next line, and returns what was left of this one.
    #[inline(always)]
    pub(super) fn finish_line(&mut self) -> &'a [u8] {
        if self.eat(b'\n') {
            return &[];
        }
        let rest = &self.text[self.at..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length + 1 + usize::from(rest[length..].starts_with(b"\r\n"));
        &rest[..length]
    }

    /// The bytes up to the next padding, line end or `separator`.
    #[inline(always)]
    pub(super) fn word(&mut self, separator: u8) -> &'a [u8] {
        let start = self.at;
        while self.peek() > b'"' && self.peek() != separator {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// As [`Self::word`], but a cell in quotes may hold the separator, as a decimal comma.
    #[inline(always)]
    pub(super) fn cell(&mut self, separator: u8) -> &'a [u8] {
        let is_quoted = self.is_quoted(self.at) && !self.text[..self.at].ends_with(b"\"\"");
        self.word(if is_quoted { b'"' } else { separator })
    }

    /// A whole number of 1 to 19 digits.
    #[inline(always)]
    pub(super) fn whole(&mut self) -> Option<u64> {
        // Units and opcodes are mostly one digit.
        if let Some(&[first @ b'0'..=b'9', ..b'0']) = self.text[self.at..].first_chunk() {
            self.at += 1;
            return Some((first - b'0').into());
        }
        let (mut value, mut count) = self.digits();
        let mut total = count;
        while count == 8 && self.peek().is_ascii_digit() {
            let more;
            (more, count) = self.digits();
            value = value.wrapping_mul(POWERS[count]).wrapping_add(more);
            total += count;
        }
        (1..=19).contains(&total).then_some(value)
    }

    /// The digits after a decimal mark, in billionths.
    #[inline(always)]
    pub(super) fn fraction(&mut self) -> u64 {
        let (value, count) = self.digits();
        let mut billionths = value * POWERS[9 - count];
        if self.peek().is_ascii_digit() {
            billionths += u64::from(self.peek() - b'0');
            while self.digits().1 == 8 {}
        }
        billionths
    }

    /// Up to eight digits and their count, found and summed without a branch on each.
    #[inline(always)]
    fn digits(&mut self) -> (u64, usize) {
        const EACH: u64 = u64::MAX / 255;
        let rest = &self.text[self.at..];
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let values = u64::from_le_bytes(bytes) ^ (EACH * 0x30);
        // Adding 0x76 sets the top bit of every byte above 9.
        let others = (values | values.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
        let count = others.trailing_zeros() as usize / 8;
        self.at += count;
        let aligned = values.unbounded_shl(64 - 8 * count as u32);
        let pairs = (aligned.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
        (fours.wrapping_mul(1 + (10_000 << 32)) >> 32, count)
    }
}

#[cold]
fn padded(end: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| end.get(index).copied().unwrap_or(0))
}
