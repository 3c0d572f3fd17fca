//! What the labeler writes.

use std::fmt;

use serde::{Deserialize, Serialize};
use ssdwall_kernel::Statistics;

use crate::Workload;

/// What a curve shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has a wall.
    Reached,
    /// It still rises at its highest load.
    #[default]
    NotReached,
    /// The CPU ran out first.
    HostLimited,
    /// Noise or drift hides the answer.
    Unstable,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One curve's answer: a row of `walls.csv`. Only a `reached` curve has figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    /// The drive's name.
    pub drive: String,
    /// The curve's workload.
    #[serde(flatten)]
    pub workload: Workload,
    /// What the curve shows.
    pub status: Status,
    /// The lowest load that reaches 95% of the wall.
    pub critical_load: Option<u32>,
    /// The highest bandwidth that the curve sustains.
    pub wall_bytes_per_s: Option<f64>,
    /// The low end of the critical load's interval.
    pub critical_load_low: Option<u32>,
    /// The high end of the critical load's interval.
    pub critical_load_high: Option<u32>,
    /// The low end of the wall's interval.
    pub wall_low_bytes_per_s: Option<f64>,
    /// The high end of the wall's interval.
    pub wall_high_bytes_per_s: Option<f64>,
}

/// A sample with its label: a row of `labeled.csv`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labeled {
    /// The drive's name.
    pub drive: String,
    /// Its point, unique within the drive.
    pub point: String,
    /// The point's workload. Never a feature: a live system does not know it.
    #[serde(flatten)]
    pub workload: Workload,
    /// The point's load. Never a feature either.
    pub load: Option<u32>,
    /// When the sample ended, from the start of the point's I/O.
    pub time_s: f64,
    /// What the kernel showed.
    #[serde(flatten)]
    pub statistics: Statistics,
    /// The label, if it can be known.
    pub saturated: Option<bool>,
    /// The offered rate, if the point ran in open loop.
    pub offered_bytes_per_s: Option<f64>,
}
