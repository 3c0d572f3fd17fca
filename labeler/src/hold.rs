//! What a drive did when it was held at its wall: whether its speed fell, from what, and when.

use std::fmt;

use itertools::Itertools;
use ssdwall_dataset::{Dataset, IoType, Point, Role, Stop, Workload, size_name};
use ssdwall_report::bandwidth;

use crate::average::{highest, mean, scatter};

/// A fall is at least this share of the lasting speed.
const LEAST_FALL: f64 = 0.05;
/// A fall is also at least this many standard deviations of the samples on either side of it.
const FALL_DEVIATIONS: f64 = 4.0;
/// A burst lasted only a moment, so it must stand further above the held speeds to count.
const LEAST_BURST: f64 = 0.1;
/// One or two slow samples at the end may be a stall.
const LEAST_FALLEN_SAMPLES: usize = 3;

/// One run at the wall without a pause. Bandwidths are in fio's bytes.
#[derive(Clone, Debug)]
pub struct Hold {
    /// The run.
    pub point: Point,
    /// Each sample's end in seconds, and its bandwidth.
    pub speeds: Vec<(f64, f64)>,
    /// The bandwidth after the fall, or throughout if there was none.
    pub lasting_bytes_per_s: f64,
    /// The bandwidth before the fall, if there was one. It may have come before the hold began.
    pub burst_bytes_per_s: Option<f64>,
    /// What the drive moved from its first burst point until the fall, if that came within the hold.
    pub burst_bytes: Option<f64>,
    /// The standard deviation of its samples after any fall, as a share of their mean.
    pub wander: f64,
    /// The bytes that the kernel counted for each of fio's.
    pub kernel_bytes_per_byte: f64,
}

impl Hold {
    /// Every usable hold in `dataset`.
    pub fn all(dataset: &Dataset) -> Vec<Self> {
        dataset
            .points
            .iter()
            .filter_map(|point| Self::of(point, dataset))
            .collect()
    }

    /// What `point` showed, if it is a usable hold.
    pub fn of(point: &Point, dataset: &Dataset) -> Option<Self> {
        (point.role == Some(Role::Hold) && !point.is_excluded()).then_some(())?;
        let samples = dataset.samples.iter().filter(|s| s.point == point.point);
        let (times, mut rates): (Vec<_>, Vec<_>) = samples
            .map(|s| (s.time_s, s.interval.statistics().bytes_per_s))
            .unzip();
        let kernel_bytes_per_byte =
            Some(mean(&rates) / point.bytes_per_s).filter(|ratio| ratio.is_normal())?;
        rates
            .iter_mut()
            .for_each(|rate| *rate /= kernel_bytes_per_byte);

        let fall = fall_in(&rates);
        let (before, after) = rates.split_at(fall.unwrap_or(0));
        let lasting = mean(after);
        let noise = (scatter(after) / after.len() as f64).sqrt();
        // A drive that came near its burst again while it was held only wanders.
        let best_held = highest(after.iter().copied());
        let stands_out = |burst: &f64| {
            *burst > (1.0 + LEAST_BURST) * best_held && burst - lasting > FALL_DEVIATIONS * noise
        };
        let rested = Self::burst_of(point.workload, dataset).filter(stands_out);
        let is_read = point.workload.io_type() == IoType::Read;
        let moved = |burst: &Point| match (is_read, burst.workload.read_percent) {
            (true, percent) => burst.bytes_per_s * burst.seconds * f64::from(percent) / 100.0,
            (false, _) => burst.written_bytes as f64,
        };
        let earlier: f64 = bursts(dataset).map(moved).sum();
        Some(Self {
            point: point.clone(),
            lasting_bytes_per_s: lasting,
            burst_bytes_per_s: fall.map(|_| mean(before)).or(rested),
            burst_bytes: fall.map(|at| earlier + mean(before) * times[at - 1]),
            wander: noise / lasting,
            kernel_bytes_per_byte,
            speeds: times.into_iter().zip(rates.iter().copied()).collect(),
        })
    }

    /// What `workload` gave before the drive was held.
    pub fn burst_of(workload: Workload, dataset: &Dataset) -> Option<f64> {
        let points = bursts(dataset).filter(|point| point.workload == workload);
        points.map(|point| point.bytes_per_s).reduce(f64::max)
    }

    /// Whether a hold of the workload `held` tires a drive for `workload`: one of reads for all that
    /// reads, and any other for all that writes.
    pub fn of_workload_bears_on(held: Workload, workload: Workload) -> bool {
        match held.io_type() {
            IoType::Read => workload.io_type() != IoType::Write,
            _ => workload.io_type() != IoType::Read,
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Point {
            workload, seconds, ..
        } = self.point;
        write!(f, "Held at its wall for {seconds:.0} s")?;
        if self.point.stop == Some(Stop::WriteLimit) {
            f.write_str(" (all that the write limit allowed)")?;
        }
        let lasting = bandwidth(self.lasting_bytes_per_s);
        match (self.burst_bytes_per_s.map(bandwidth), self.burst_bytes) {
            (None, _) => write!(f, ", {workload} kept to {lasting}."),
            (Some(burst), None) => write!(
                f,
                ", {workload} gave {lasting}, down from {burst} at first."
            ),
            (Some(burst), Some(bytes)) => {
                write!(
                    f,
                    ", {workload} fell from {burst} to {lasting} after {}.",
                    size_name(bytes as u64)
                )
            }
        }
    }
}

fn bursts(dataset: &Dataset) -> impl Iterator<Item = &Point> {
    dataset
        .points
        .iter()
        .filter(|p| p.role == Some(Role::Burst) && !p.is_excluded())
}

/// The first of the slower `rates`, if the one step that fits them best is a clear step down.
fn fall_in(rates: &[f64]) -> Option<usize> {
    let misfit = |at: usize| scatter(&rates[..at]) + scatter(&rates[at..]);
    let steps = (1..=rates.len().checked_sub(LEAST_FALLEN_SAMPLES)?).map(|at| (at, misfit(at)));
    let (at, squares) = steps.min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (before, after) = (mean(&rates[..at]), mean(&rates[at..]));
    let noise = (squares / rates.len() as f64).sqrt();
    (before - after > (LEAST_FALL * after).max(FALL_DEVIATIONS * noise)).then_some(at)
}

/// What the holds add to one wall.
pub(crate) struct Endurance {
    pub(crate) burst_bytes_per_s: Option<f64>,
    pub(crate) burst_bytes: Option<f64>,
    pub(crate) held_seconds: Option<f64>,
}

impl Endurance {
    /// For the wall of `workload`, whose interval ends at `top_high`.
    pub(crate) fn of(workload: Workload, top_high: f64, holds: &[Hold], dataset: &Dataset) -> Self {
        let bears = |hold: &&Hold| Hold::of_workload_bears_on(hold.point.workload, workload);
        let holds = holds.iter().filter(bears).collect_vec();
        let has_fallen = holds.iter().any(|hold| hold.burst_bytes_per_s.is_some());
        let stands_out = |burst: &f64| has_fallen && *burst > (1.0 + LEAST_FALL) * top_high;
        let burst_bytes_per_s = Hold::burst_of(workload, dataset).filter(stands_out);
        let is_swept = dataset.manifest.is_swept();
        let held_seconds = holds.iter().map(|hold| hold.point.seconds).reduce(f64::min);
        Self {
            burst_bytes_per_s,
            burst_bytes: burst_bytes_per_s
                .and(holds.iter().rev().find_map(|hold| hold.burst_bytes)),
            held_seconds: held_seconds.or(is_swept.then_some(0.0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cliff_is_a_fall_and_noise_a_stall_or_a_rise_is_not() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut fall = |speed: fn(usize) -> f64| {
            fall_in(
                &(0..66)
                    .map(|at| speed(at) * (0.9 + 0.2 * rng.f64()))
                    .collect_vec(),
            )
        };
        assert_eq!(fall(|at| if at < 60 { 150.0 } else { 38.0 }), Some(60));
        assert_eq!(fall(|at| if at < 2 { 150.0 } else { 100.0 }), Some(2));
        assert_eq!(fall(|_| 100.0), None);
        assert_eq!(fall(|at| if at < 65 { 100.0 } else { 0.0 }), None);
        assert_eq!(fall(|at| if at < 30 { 50.0 } else { 100.0 }), None);
    }
}
