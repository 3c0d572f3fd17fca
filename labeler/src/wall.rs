//! Finds the wall and the critical load of one curve. `docs/walls.md` explains the method.

mod estimate;
mod fit;
mod level;
mod segments;
mod shape;
mod slope;
mod sums;
mod sustained;
#[cfg(test)]
mod tests;

pub use ssdwall_dataset::Method;
use ssdwall_dataset::Status;

pub use estimate::{Bounded, Estimate};
pub use level::{Level, LoadRun, SATURATED_SHARE, levels};
pub(crate) use sustained::MOST_NOISE;

/// The most distinct loads on one curve. The finder's time and memory grow with them.
pub(crate) const MAX_LOADS: usize = 1024;

/// Reads one curve. The runs may come in any order; the same ones give the same answer.
pub fn find(runs: &[LoadRun], method: Method) -> Estimate {
    let levels = levels(runs);
    if levels.is_empty() {
        return Estimate::default();
    }
    let mut estimate = match method {
        Method::Sustained => sustained::estimate(&levels),
        Method::Slope => slope::estimate(&levels),
    };
    if host_made_the_top(&levels, &estimate) {
        estimate.status = Status::HostLimited;
    }
    estimate
}

/// A top that the CPU may have set is the drive's only if it also shows with CPU to spare: at two
/// loads well apart, or at a load as high as one that ran out.
fn host_made_the_top(levels: &[Level], estimate: &Estimate) -> bool {
    let from_knee = || levels.iter().filter(|l| l.load >= estimate.knee.value);
    let Some(first_limited) = from_knee().find(|level| level.host_limited) else {
        return false;
    };
    let at_top = |level: &&Level| level.bytes_per_s >= SATURATED_SHARE * estimate.top.low;
    let mut free = from_knee().filter(at_top).filter(|l| !l.host_limited);
    let Some(lowest) = free.next() else {
        return true;
    };
    let highest = free.next_back().unwrap_or(lowest).load;
    highest < first_limited.load && f64::from(highest) < 1.5 * f64::from(lowest.load)
}
