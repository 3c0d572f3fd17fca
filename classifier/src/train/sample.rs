//! One sample to train on.

use ssdwall_dataset::{Labeled, Workload};
use ssdwall_kernel::Statistics;

/// A sample. Its label is known, unless `Label` is an `Option`.
#[derive(Clone, Copy, Debug)]
pub struct Sample<Label = bool> {
    /// The position of its drive among those that are trained on.
    pub drive: usize,
    /// The position of its point among those of all drives.
    pub point: usize,
    /// The point's workload. Never a feature: a live system does not know it.
    pub workload: Workload,
    /// Whether its requests arrived at a fixed rate. Never a feature either.
    pub is_open_loop: bool,
    /// What the kernel showed.
    pub statistics: Statistics,
    /// Its label.
    pub saturated: Label,
}

impl<Label> Sample<Label> {
    pub(super) fn new(row: &Labeled, drive: usize, point: usize, saturated: Label) -> Self {
        let is_open_loop = row.offered_bytes_per_s.is_some() || row.load.is_none();
        Self {
            drive,
            point,
            workload: row.workload,
            is_open_loop,
            statistics: row.statistics,
            saturated,
        }
    }
}
