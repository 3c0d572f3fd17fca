//! Each kind of history, through the one call that opens them all.

mod iostat;
mod prometheus;
mod sar;
mod support;
mod times;
