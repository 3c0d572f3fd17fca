//! Verdicts on devices' readings, saved or live.
//!
//! A `tracker` follows each device. It has each sample assessed, by a swept drive's model (`judge`) or by
//! the device's own history (`learning`), lets a `slowdown` overrule that, and steadies the result.

mod assessment;
mod fleet;
mod history;
mod hysteresis;
mod judge;
mod learning;
mod metrics;
mod page;
pub mod predict;
mod row;
mod server;
mod slowdown;
mod spool;
mod state;
mod summary;
mod timeline;
mod tracker;
pub mod train_history;
mod verdict;
pub mod watch;

pub use history::{HistoryOptions, is_log};
