//! Reads tables as people save them, and writes them safely.
//!
//! Reading forgives what does not change the meaning: the separator, title rows, empty rows, the
//! case and order of columns, decimal commas and digit grouping. Writing is atomic, and keeps
//! users' text from running as a spreadsheet formula.
//!
//! A row type is any serde struct with `Default`, from which its columns are learned.

mod align;
mod decode;
mod encode;
mod file;
mod number;
mod read;
mod split;
mod spreadsheet;
mod write;

pub use align::{Align, aligned};
pub use decode::read;
pub use file::{read_json, write_atomically, write_json};
pub use number::NumberStyle;
pub use read::{Row, Table, column_key, is_blank, name_key};
pub use spreadsheet::{as_text, rounded};
pub use write::{Writer, append, write};
