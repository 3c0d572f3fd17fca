//! Linux block statistics: which device counts a path's I/O, its counters, and what they mean.

mod activity;
mod counters;
mod device;
mod watch;

pub use activity::{Activity, Statistics, Traffic, per};
pub use counters::{Counters, Interval};
pub use device::{Device, Snapshot, Sysfs, multipath_head};
pub use watch::{Lapse, Tick, Watch};

/// The running kernel's release, such as `6.12.9`.
pub fn release() -> String {
    let name = rustix::system::uname();
    name.release().to_string_lossy().into_owned()
}

/// This machine's name.
pub fn host_name() -> String {
    let name = rustix::system::uname();
    name.nodename().to_string_lossy().into_owned()
}
