//! Limits from the rows of `walls.csv`.
//!
//! fio and the kernel count the same work differently. The kernel splits and merges requests, and on an
//! array it counts every member's: two bytes for each that fio writes to a mirror.

use ssdwall_dataset::{Wall, Workload};
use ssdwall_kernel::Traffic;

use crate::anchor::{Anchor, Queueing};
use crate::limits::{Limit, Limits};

/// A mix as fio or an application issues it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FioMix {
    /// The mean size of its requests.
    pub request_bytes: f64,
    /// The share of them that are reads, from 0 to 1.
    pub read_ratio: f64,
}

/// A drive's limits in fio's requests and bytes, for loads that were recorded above the block layer.
#[derive(Clone, Debug)]
pub struct FioLimits(Limits);

impl FioLimits {
    /// The limits that one drive's `walls` give; `None` if they hold no figure.
    pub fn from_walls(walls: &[Wall]) -> Option<Self> {
        limits(walls, |wall| FioMix::of(wall.workload).traffic()).map(Self)
    }

    /// The limits at `mix`, in fio's requests and bytes too.
    pub fn at(&self, mix: FioMix) -> Limit {
        self.at_traffic(&mix.traffic())
    }

    /// As [`Self::at`], where reads and writes differ in size. `issued` is in the application's requests and bytes.
    pub fn at_traffic(&self, issued: &Traffic) -> Limit {
        self.0.at(issued)
    }
}

impl FioMix {
    /// The mix of a workload.
    pub fn of(workload: Workload) -> Self {
        Self {
            request_bytes: workload.block_bytes as f64,
            read_ratio: f64::from(workload.read_percent) / 100.0,
        }
    }

    /// One byte a second of it.
    fn traffic(self) -> Traffic {
        Traffic::uniform(1.0, self.request_bytes, self.read_ratio)
    }
}

impl Limits {
    /// The limits that one drive's `walls` give; `None` if they hold no figure.
    pub fn from_walls(walls: &[Wall]) -> Option<Self> {
        limits(walls, kernel_mix)
    }

    /// As [`Self::new`], for a sweep that also ran the `unmeasured` mixes and got no figure for them.
    /// They get the lower bounds that the others imply, and not their neighbours' walls.
    pub fn with_unmeasured(
        anchors: Vec<Anchor>,
        unmeasured: impl IntoIterator<Item = Traffic>,
    ) -> Option<Self> {
        let known = Self::new(anchors)?;
        let new = unmeasured
            .into_iter()
            .filter(|mix| known.at(mix).distance > 0.1);
        let bounds = new.filter_map(|mix| Anchor::implied_by(known.anchors(), mix));
        Self::new(known.anchors().iter().copied().chain(bounds))
    }
}

/// What the kernel counted for each byte a second of `wall`: what fio did, if the wall does not tell.
pub fn kernel_mix(wall: &Wall) -> Traffic {
    let asked = FioMix::of(wall.workload);
    Traffic::uniform(
        wall.kernel_bytes_per_byte.unwrap_or(1.0),
        wall.kernel_request_bytes.unwrap_or(asked.request_bytes),
        wall.kernel_read_ratio.unwrap_or(asked.read_ratio),
    )
}

/// `per_byte` gives the traffic for each byte a second of a wall.
fn limits(walls: &[Wall], per_byte: impl Fn(&Wall) -> Traffic) -> Option<Limits> {
    let anchor = |wall: &Wall| {
        Some(Anchor {
            traffic: per_byte(wall) * wall.bytes_per_s()?,
            bound: wall.bound(),
            margin: Anchor::margin_of(wall),
            queueing: (wall.unloaded_mean_ms.zip(wall.critical_load))
                .filter(|&(unloaded_ms, load)| unloaded_ms > 0.0 && load > 0)
                .map(|(unloaded_ms, load)| Queueing {
                    unloaded_ms,
                    critical_queue: load.into(),
                }),
        })
    };
    Limits::with_unmeasured(
        walls.iter().filter_map(anchor).collect(),
        walls.iter().map(&per_byte),
    )
}

impl Anchor {
    /// Half the width of a wall's interval, as a share; 0 if it has none.
    pub fn margin_of(wall: &Wall) -> f64 {
        let interval = wall.wall_low_bytes_per_s.zip(wall.wall_high_bytes_per_s);
        interval.map_or(0.0, |(low, high)| ((high - low) / (high + low)).max(0.0))
    }
}
