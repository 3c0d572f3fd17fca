//! Running fio and reading what it prints.

pub mod output;
