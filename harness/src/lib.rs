//! Sweeps a drive with fio while sampling kernel statistics.

pub mod fio;
