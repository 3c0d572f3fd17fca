//! Readings of one mix, speed and queue, taken together.

use serde::{Deserialize, Serialize};
use ssdwall_kernel::Traffic;

/// The means of readings that are alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// How many readings there were.
    pub readings: f64,
    /// What the device delivered.
    pub traffic: Traffic,
    /// The requests outstanding.
    pub queue: f64,
    /// The shortest queue of a reading and those just before it. Bursts do not lift it.
    pub(crate) queue_floor: f64,
    /// The longest queue among them.
    pub(crate) queue_ceiling: f64,
    /// The share of readings whose queue had not moved, as under a fixed number of threads.
    pub(crate) pinned: f64,
    /// The share of time with a request outstanding.
    pub(crate) busy: f64,
    /// The mean of the squared speed.
    pub(crate) speed_squared: f64,
    /// Its fastest reading.
    pub(crate) peak: Traffic,
}

/// Compares mixes that are close, where it is not known whether requests or bytes are the limit.
pub(crate) fn speed(traffic: &Traffic) -> f64 {
    (traffic.iops() * traffic.bytes_per_s()).sqrt()
}

impl Level {
    pub(crate) fn join(&mut self, other: &Self) {
        self.readings += other.readings;
        let weight = other.readings / self.readings;
        self.traffic = self.traffic * (1.0 - weight) + other.traffic * weight;
        for (mean, value) in [
            (&mut self.queue, other.queue),
            (&mut self.queue_floor, other.queue_floor),
            (&mut self.queue_ceiling, other.queue_ceiling),
            (&mut self.pinned, other.pinned),
            (&mut self.busy, other.busy),
            (&mut self.speed_squared, other.speed_squared),
        ] {
            *mean += weight * (value - *mean);
        }
        if speed(&other.peak) > speed(&self.peak) {
            self.peak = other.peak;
        }
    }

    pub(crate) fn speed(&self) -> f64 {
        speed(&self.traffic)
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.pinned >= 0.5
    }

    pub(crate) fn await_seconds(&self) -> f64 {
        self.queue / self.traffic.iops()
    }

    /// The standard deviation of its readings' speeds, as a share.
    pub(crate) fn scatter(&self) -> f64 {
        (self.speed_squared / self.speed().powi(2) - 1.0)
            .max(0.0)
            .sqrt()
    }
}
