//! From readings to a curve: one bandwidth for each load.

use itertools::Itertools;

use super::{Reading, SATURATED_SHARE};

/// A curve's bandwidth at one load: the mean of the repeats of its best depth x jobs split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// Requests outstanding.
    pub load: u32,
    /// The jobs of the best split.
    pub jobs: u32,
    /// Its mean bandwidth.
    pub bytes_per_s: f64,
    /// Whether no split came near that bandwidth with CPU to spare.
    pub host_limited: bool,
    pub(super) repeats: usize,
    /// The repeats' sum of squares about their mean, in logarithms.
    pub(super) scatter: f64,
    /// The standard error that one repeat states for itself, as a share of the bandwidth.
    pub(super) stated_noise: Option<f64>,
}

/// The curve through `readings`, by rising load. Readings without load or bandwidth say nothing.
pub fn levels(readings: &[Reading]) -> Vec<Level> {
    let usable = |r: &&Reading| r.load > 0 && r.bytes_per_s > 0.0 && r.bytes_per_s.is_finite();
    let mut readings = readings.iter().filter(usable).copied().collect_vec();
    readings.sort_by_key(|r| (r.load, r.jobs, r.bytes_per_s.to_bits()));
    let splits = readings.chunk_by(|a, b| (a.load, a.jobs) == (b.load, b.jobs));
    let splits = splits.map(pooled).collect_vec();
    let loads = splits.chunk_by(|a, b| a.load == b.load);
    loads.filter_map(best).collect()
}

fn pooled(repeats: &[Reading]) -> Level {
    let mean = |value: &dyn Fn(&Reading) -> f64| -> f64 {
        repeats
            .iter()
            .map(|r| value(r) / repeats.len() as f64)
            .sum()
    };
    let bytes_per_s = mean(&|r| r.bytes_per_s);
    let centre = mean(&|r| r.bytes_per_s.ln());
    let stated = mean(&|r| r.error.map_or(f64::NAN, |error| error / r.bytes_per_s));
    Level {
        load: repeats[0].load,
        jobs: repeats[0].jobs,
        bytes_per_s,
        host_limited: mean(&|r| f64::from(r.host_limited)) >= 0.5,
        repeats: repeats.len(),
        scatter: mean(&|r| (r.bytes_per_s.ln() - centre).powi(2)) * repeats.len() as f64,
        stated_noise: stated.is_finite().then_some(stated.abs().min(1.0)),
    }
}

/// The host can only lower a result, so the best split speaks for the drive.
fn best(splits: &[Level]) -> Option<Level> {
    let best = (splits.iter()).max_by(|a, b| a.bytes_per_s.total_cmp(&b.bytes_per_s))?;
    let is_near = |split: &&Level| split.bytes_per_s >= SATURATED_SHARE * best.bytes_per_s;
    Some(Level {
        host_limited: splits.iter().filter(is_near).all(|s| s.host_limited),
        ..*best
    })
}
