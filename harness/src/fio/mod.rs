//! Running fio, and reading what it reports.

pub(crate) mod job;
pub mod output;
pub(crate) mod process;
