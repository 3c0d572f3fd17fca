//! A log's lines as they come, so that it may be of any length, or still growing.

use std::io::Read;

use anyhow::{Context, Result, ensure};

use crate::columns::REMEDY;

/// iostat's longest lines have about 250 bytes.
const MAX_LINE_BYTES: usize = 1 << 16;
const BUFFER_BYTES: usize = 4 * MAX_LINE_BYTES;

/// Passes each line to `take`, without its end or any colours, and adds its number to an error.
pub(crate) fn each_line(
    mut log: impl Read,
    mut take: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let (mut buffer, mut held, mut number) = (vec![0; BUFFER_BYTES], 0, 1_u64);
    while let count @ 1.. = log.read(&mut buffer[held..])? {
        held += count;
        let whole = memchr::memrchr(b'\n', &buffer[..held]).map_or(0, |end| end + 1);
        with_text(&buffer[..whole], |text| {
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
                take(&text[start..end]).with_context(|| format!("line {number}"))?;
                (start, number) = (end + 1, number + 1);
            }
            Ok(())
        })?;
        buffer.copy_within(whole..held, 0);
        held -= whole;
        ensure!(
            held < MAX_LINE_BYTES,
            "line {number} is longer than the limit of 64 KiB: {REMEDY}"
        );
    }
    // A last line without its end may have been cut off when its program was killed.
    with_text(&buffer[..held], take).or(Ok(()))
}

fn with_text(bytes: &[u8], take: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    // The lossy conversion is several times slower, even where nothing is lost.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    // `ssh -t` makes sysstat print in colour.
    match memchr::memchr(b'\x1b', bytes) {
        Some(_) => take(&anstream::adapter::strip_str(&text).to_string()),
        None => take(&text),
    }
}
