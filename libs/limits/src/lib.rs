//! A drive's limits at any mix of requests, from the few mixes at which they were measured.

mod allowance;
mod anchor;
mod history;
mod limits;
mod roofline;
mod standing;
mod sweep;

pub use allowance::Allowance;
pub use anchor::{Anchor, Queueing};
pub use history::{Learned, Learner, Level};
pub use limits::formula::{DiskSelector, Formula, series};
pub use limits::{Gap, Limit, Limits};
pub use standing::{FULL_SPEED, IMPOSSIBLE_SHARE, LEAST_BUSY, SLOW_WAIT, Standing, TINY_QUEUE};
pub use sweep::{FioLimits, FioMix, kernel_mix};
