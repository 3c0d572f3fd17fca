//! Finds the wall and the critical load of one curve. `docs/walls.md` explains the method.

mod detour;
mod fit;
mod level;
mod shape;
mod slope;
mod sums;
mod sustained;
#[cfg(test)]
mod tests;

use ssdwall_dataset::{Finding, Point, Status};

pub use level::{Level, levels};

/// A drive is saturated from this share of its wall on.
pub const SATURATED_SHARE: f64 = 0.95;

/// One closed-loop run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// Requests outstanding: depth x jobs.
    pub load: u32,
    /// The jobs that shared the load. Readings with the same load and jobs are repeats.
    pub jobs: u32,
    /// Its bandwidth.
    pub bytes_per_s: f64,
    /// The standard error of that bandwidth, if it was measured.
    pub error: Option<f64>,
    /// Whether the host ran out of CPU.
    pub host_limited: bool,
}

impl From<&Point> for Reading {
    fn from(point: &Point) -> Self {
        Self {
            load: point.load,
            jobs: point.jobs,
            bytes_per_s: point.bytes_per_s,
            error: point.error_bytes_per_s,
            host_limited: point.has(Finding::HostLimited),
        }
    }
}

/// How a wall is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// The highest bandwidth that the curve sustains, allowing for noise
    #[default]
    Sustained,
    /// The rule of Kim, Park and Park: where the slope stays under a threshold
    Slope,
}

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounded<T> {
    /// The best estimate.
    pub value: T,
    /// The low end.
    pub low: T,
    /// The high end.
    pub high: T,
}

impl<T: Copy> Bounded<T> {
    /// A value whose interval may be unknown.
    pub(crate) fn of(value: Option<T>, low: Option<T>, high: Option<T>) -> Option<Self> {
        let value = value?;
        Some(Self {
            value,
            low: low.unwrap_or(value),
            high: high.unwrap_or(value),
        })
    }
}

/// What a curve shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// Whether it has a wall.
    pub status: Status,
    /// The highest bandwidth sustained at the measured loads. It is the wall only if that is reached.
    pub top: Bounded<f64>,
    /// The lowest measured load that gives 95% of `top`. Its interval covers the unmeasured gap
    /// below it. Loads under `knee.low` are unsaturated even if the wall lies above `top`.
    pub knee: Bounded<u32>,
}

impl Estimate {
    /// The wall, in bytes per second, if it was reached.
    pub fn wall(&self) -> Option<Bounded<f64>> {
        (self.status == Status::Reached).then_some(self.top)
    }

    /// Widens the top's interval for a drive whose repeats scatter by `wander`, as a share of
    /// bandwidth.
    pub(crate) fn allow_for(&mut self, wander: f64) {
        const MOST_WANDER: f64 = 0.1;
        // Sweeps minutes apart scatter about twice as much as repeats seconds apart.
        let shared_error = 2.0 * wander;
        let Bounded { value, low, high } = self.top;
        let widened = |ratio: f64| ratio.ln().hypot(2.0 * shared_error).exp();
        (self.top.low, self.top.high) =
            (value / widened(value / low), value * widened(high / value));
        if self.status == Status::Reached && wander > MOST_WANDER {
            self.status = Status::Unstable;
        }
    }

    /// The critical load, if the wall was reached.
    pub fn critical_load(&self) -> Option<Bounded<u32>> {
        (self.status == Status::Reached).then_some(self.knee)
    }
}

/// Reads one curve. The readings may come in any order; the same ones give the same answer.
pub fn find(readings: &[Reading], method: Method) -> Estimate {
    let levels = levels(readings);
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

/// The loads that `levels[index]` stands for: those above the level before it.
fn lowest_load_of(levels: &[Level], index: usize) -> u32 {
    index
        .checked_sub(1)
        .map_or(1, |below| levels[below].load + 1)
}
