//! Linux block statistics: which device counts a path's I/O, its counters, and what they mean.

mod activity;
mod counters;
mod device;
pub mod iostat;
mod watch;

pub use activity::{Activity, Statistics, Traffic};
pub use counters::{Counters, Interval};
pub use device::{Device, Snapshot, Sysfs, multipath_head};
pub use watch::{Lapse, Tick, Watch};

/// One device in one report of a history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading<'a> {
    /// The report's number in the history, from 1.
    pub report: u64,
    /// The report's timestamp, as printed.
    pub time: Option<&'a str>,
    /// The release of the kernel that counted it.
    pub kernel: Option<&'a str>,
    /// The device's name.
    pub device: &'a str,
    /// What it did.
    pub activity: Activity,
}

/// The running kernel's release, such as `6.12.9`.
pub fn release() -> String {
    let name = rustix::system::uname();
    name.release().to_string_lossy().into_owned()
}
