//! What a method says of one curve.

use ssdwall_dataset::Status;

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
    pub(crate) fn around(value: T, low: Option<T>, high: Option<T>) -> Self {
        let (low, high) = (low.unwrap_or(value), high.unwrap_or(value));
        Self { value, low, high }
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

    /// The critical load, if the wall was reached.
    pub fn critical_load(&self) -> Option<Bounded<u32>> {
        (self.status == Status::Reached).then_some(self.knee)
    }
}
