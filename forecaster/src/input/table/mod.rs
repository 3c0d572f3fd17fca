//! Tables of loads, in text or Parquet.
//!
//! The header and the first rows (a `Sample`) and the flags decide what each column means (a
//! `Layout`). All rows then stream through that, and only the wanted ones are kept.

mod account;
mod cells;
mod clock;
mod columns;
mod counters;
mod exports;
mod gather;
mod layout;
mod names;
#[cfg(feature = "parquet")]
mod parquet;
mod remarks;
mod requests;
mod rows;
mod sample;
mod text;
mod timeline;
mod tracks;

use anyhow::Result;
use ssdwall_input::Source;

use super::options::InputOptions;
use super::regular::TimedValues;

/// Whether an input that starts with `head` is Parquet.
pub(super) fn is_parquet(head: &[u8]) -> bool {
    head.starts_with(b"PAR1")
}

/// The series of a table. Those that `--series` leaves out have no points. Tells on stderr how it was read.
pub(super) fn read(source: Source, options: &InputOptions) -> Result<Vec<TimedValues>> {
    let (layout, gathered) = match is_parquet(source.head()) {
        #[cfg(feature = "parquet")]
        true => parquet::read(source, options)?,
        #[cfg(not(feature = "parquet"))]
        true => anyhow::bail!(
            "{} is Parquet, and this build was made without the `parquet` feature",
            source.name
        ),
        false => text::read(source, options)?,
    };
    let (tracks, account) = tracks::of(&layout, gathered, options)?;
    eprint!("{account}");
    Ok(tracks)
}
