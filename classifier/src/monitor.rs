//! Verdicts on a device's readings, saved or live.

mod history;
mod judge;
mod metrics;
pub mod predict;
mod row;
mod timeline;
mod tracker;
mod verdict;
pub mod watch;

pub use judge::Judge;
pub use tracker::Tracker;
pub use verdict::{Note, State, Verdict};
