//! Reads tables as people save them, and writes them safely.
//!
//! Reading forgives what does not change the meaning: the separator, title rows, empty rows, the
//! case and order of columns, decimal commas and digit grouping. Writing is atomic, and keeps
//! users' text from running as a spreadsheet formula.
//!
//! A row type is any serde struct with `Default`, from which its columns are learned.

mod align;
mod cell;
mod file;
mod number;
mod read;
mod record;
mod write;

pub use align::{Align, aligned};
pub use file::{read_json, write_atomically, write_json};
pub use read::{Row, Table, column_key, is_blank, read};
pub use write::{Writer, append, as_text, rounded, write};
