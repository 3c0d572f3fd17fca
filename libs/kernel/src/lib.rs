//! Linux block statistics: which device counts a path's I/O, its counters, and what they mean.

mod counters;
mod device;
pub mod iostat;
mod statistics;

pub use counters::{Counters, Interval};
pub use device::{Device, Snapshot, Sysfs};
pub use statistics::Statistics;

/// The running kernel's release, such as `6.12.9`.
pub fn release() -> String {
    let name = rustix::system::uname();
    name.release().to_string_lossy().into_owned()
}
