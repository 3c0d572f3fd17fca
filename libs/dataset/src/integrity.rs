//! Whether a dataset's files are whole, and belong together.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use crate::{Dataset, POINTS_FILE, Point, SAMPLES_FILE};

/// The kernel's bandwidth differs from fio's by less than this share in any point that is in use.
const BYTE_TOLERANCE: f64 = 0.06;

impl Dataset {
    /// Fails on a dataset that no sweep can have left. Drops what a killed one left half stored.
    pub(crate) fn check(&mut self) -> Result<()> {
        if let Some(number) = self.points.iter().map(|p| p.point).duplicates().next() {
            bail!("two rows of {POINTS_FILE} are point {number}");
        }
        if let Some(Point { point, .. }) = self.points.iter().find(|p| p.bytes_per_s < 0.0) {
            bail!("point {point} of {POINTS_FILE} has a negative bytes_per_s");
        }
        self.check_end()?;
        self.check_samples()
    }

    /// A point is stored after its samples, so only a killed sweep may have samples past its points.
    fn check_end(&mut self) -> Result<()> {
        // A row that broke off lacks its last column.
        if self.points.first().is_some_and(|p| !p.source.is_empty()) {
            self.points.pop_if(|point| point.source.is_empty());
        }
        let last = self.points.iter().map(|point| point.point).max();
        let sampled = self.samples.iter().map(|sample| sample.point).max();
        if let Some(expected) = sampled.max(self.manifest.last_point) {
            ensure!(
                Some(expected) <= last || self.manifest.is_unfinished(),
                "{POINTS_FILE} was cut short, or is from another sweep: it ends at point {}, and the \
                 rest of the dataset at point {expected}. Copy the whole folder again",
                last.unwrap_or(0)
            );
        }
        self.samples.retain(|sample| Some(sample.point) <= last);
        Ok(())
    }

    /// Fails unless the kernel's samples show the bandwidth that fio's points state.
    fn check_samples(&self) -> Result<()> {
        let kernel = self.kernel_means();
        let used: Vec<_> = self.points.iter().filter(|p| !p.is_excluded()).collect();
        let seen = |point: &Point| Some(kernel.get(&point.point)?.bytes_per_s);
        let disagrees = |point: &&&Point| {
            let slack = BYTE_TOLERANCE + 2.0 * point.relative_error();
            let excess = seen(point).map_or(0.0, |seen| seen / point.bytes_per_s - 1.0);
            let other = point.other_bytes_per_s.unwrap_or(0.0) / point.bytes_per_s;
            // An array's members write more than fio did.
            excess < -slack || (excess > slack + 2.0 * other && point.workload.read_percent == 100)
        };
        let odd: Vec<_> = used.iter().filter(disagrees).collect();
        if 5 * odd.len() > kernel.len() {
            bail!(
                "{SAMPLES_FILE} is from another drive or sweep: it contradicts {} points of \
                 {POINTS_FILE}. Point {} ran at {:.1} MB/s, but its samples show {:.1}",
                odd.len(),
                odd[0].point,
                odd[0].bytes_per_s / 1e6,
                seen(odd[0]).unwrap_or(0.0) / 1e6
            );
        }
        // Only a point that the harness sampled has a reason for its stop.
        match used
            .last()
            .filter(|p| p.stop.is_some() && seen(p).is_none())
        {
            Some(point) if !self.manifest.is_unfinished() => bail!(
                "{SAMPLES_FILE} was cut short, or is from another sweep: it lacks point {}. Copy the \
                 whole folder again",
                point.point
            ),
            _ => Ok(()),
        }
    }
}
