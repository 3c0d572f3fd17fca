//! Opens any input, and parses durations, dates, sizes and rates, by the same rules in every program.

pub mod dates;
mod source;
pub mod units;

pub use source::{MAX_TEXT_BYTES, ReadError, Source, read_text, stem};
