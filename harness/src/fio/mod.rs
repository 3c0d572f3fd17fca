//! Running fio, and reading what it reports.

mod job;
mod latency_log;
pub mod output;
pub(crate) mod process;
pub(crate) mod testbed;
