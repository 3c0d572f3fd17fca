//! A workload's latency against its rate, below the wall.

use itertools::Itertools;
use ssdwall_dataset::{Arrivals, Point, SATURATED_SHARE};

use crate::average::mean;
use crate::curve::LoadCurve;
use crate::wall::{Bounded, Level};

/// Latency is read this share of the wall beyond the measured rates, and no further.
const REACH: f64 = 0.08;
/// Open-loop runs count as repeats within steps of this share of the wall.
const RATE_STEP: f64 = 0.05;
/// Two runs of one drive never give percentiles that agree better than this share.
pub(crate) const LEAST_ERROR: f64 = 0.03;

/// The latencies at one rate, in milliseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Latencies {
    pub bytes_per_s: f64,
    pub mean: Option<f64>,
    pub p50: Option<f64>,
    pub p99: Option<f64>,
    /// The standard error of the logarithm of `p99`.
    pub p99_error: f64,
}

impl Latencies {
    /// Those of `runs`, which are repeats.
    fn of(runs: &[&Point]) -> Self {
        let over_runs = |value: fn(&Point) -> Option<f64>| {
            let values = runs.iter().filter_map(|run| value(run));
            Some(mean(&values.collect_vec())).filter(|&mean| mean > 0.0 && mean.is_finite())
        };
        let error = over_runs(p99_error).unwrap_or(f64::INFINITY) / (runs.len() as f64).sqrt();
        Self {
            bytes_per_s: over_runs(|run| Some(run.bytes_per_s)).unwrap_or(0.0),
            mean: over_runs(|run| run.latency_mean_ms.or_else(|| by_littles_law(run))),
            p50: over_runs(|run| run.latency_p50_ms),
            p99: over_runs(|run| run.latency_p99_ms),
            p99_error: error.hypot(LEAST_ERROR),
        }
    }

    /// The 99th percentile with its 95% interval.
    pub(crate) fn p99_interval(&self) -> Option<Bounded<f64>> {
        let (value, spread) = (self.p99?, (2.0 * self.p99_error).exp());
        (spread.is_finite())
            .then(|| Bounded::around(value, Some(value / spread), Some(value * spread)))
    }
}

/// The mean latency of a closed-loop run that states none.
fn by_littles_law(run: &Point) -> Option<f64> {
    let iops = run.bytes_per_s / run.workload.block_bytes as f64;
    (!run.is_open_loop()).then(|| 1e3 * f64::from(run.load) / iops)
}

/// A percentile is known as well as the number of slower requests is, which is a Poisson count. The
/// slope of the tail turns an error in that count into one in latency.
fn p99_error(run: &Point) -> Option<f64> {
    let (p50, p99) = (run.latency_p50_ms?, run.latency_p99_ms?);
    let slope_below = (p99 / p50).ln() / 50_f64.ln();
    let slope_above = (run.latency_p999_ms.unwrap_or(p99) / p99).log10();
    // One hiccup delays every request that is there while it lasts, so those count as one.
    let bunch = match run.is_open_loop() {
        true => (run.iops * p99 / 1e3).max(1.0),
        false => f64::from(run.load),
    };
    Some(slope_below.max(slope_above) / (0.01 * run.iops * run.seconds / bunch).sqrt())
}

/// Latencies by rising rate.
#[derive(Debug)]
pub(crate) struct LatencyCurve {
    pub arrivals: Arrivals,
    pub rates: Vec<Latencies>,
    top: f64,
    /// Whether the first rate is that of queue depth 1, whose latency holds at every lower rate too.
    starts_unloaded: bool,
}

impl LatencyCurve {
    /// That of the open-loop points, which are like an application's load, if it has several.
    pub(crate) fn best(curve: &LoadCurve) -> Self {
        let open_loop = Self::new(curve, Arrivals::OpenLoop);
        match open_loop.rates.len() {
            0 | 1 => Self::new(curve, Arrivals::ClosedLoop),
            _ => open_loop,
        }
    }

    /// As [`Self::best`], unless the open-loop points fell behind before `share` of the wall.
    pub(crate) fn reaching(curve: &LoadCurve, share: f64) -> Self {
        let reaches = |latencies: &Self| latencies.at(share, |rate| rate.mean).is_some();
        let closed_loop = Self::new(curve, Arrivals::ClosedLoop);
        match Self::best(curve) {
            best if reaches(&best) || !reaches(&closed_loop) => best,
            _ => closed_loop,
        }
    }

    pub(crate) fn new(curve: &LoadCurve, arrivals: Arrivals) -> Self {
        let top = curve.estimate.top.value;
        let rates = match arrivals {
            Arrivals::OpenLoop => open_loop_runs(curve)
                .iter()
                .map(|runs| Latencies::of(runs))
                .collect(),
            Arrivals::ClosedLoop => closed_loop(curve),
        };
        Self {
            arrivals,
            rates,
            top,
            starts_unloaded: arrivals == Arrivals::ClosedLoop
                && curve.levels.first().is_some_and(|level| level.load == 1),
        }
    }

    /// A latency at `share` of the wall, from the rates on either side.
    pub(crate) fn at(&self, share: f64, latency: fn(&Latencies) -> Option<f64>) -> Option<f64> {
        // In a queue with random arrivals, latency grows as a power of 1 / (1 - share).
        let place = |share: f64| match self.arrivals {
            Arrivals::OpenLoop => -(-share).ln_1p(),
            Arrivals::ClosedLoop => share,
        };
        let known = |rate: &Latencies| Some((rate.bytes_per_s / self.top, latency(rate)?));
        let known = self.rates.iter().filter_map(known).collect_vec();
        let (first, last) = (*known.first()?, *known.last()?);
        if share <= first.0 {
            return (self.starts_unloaded || share + REACH >= first.0).then_some(first.1);
        }
        // Past the last rate, the line comes from one well below it, which noise tilts least.
        let above = known.iter().find(|(at, _)| *at >= share);
        let (high, gap) = above.map_or((last, REACH), |&above| (above, 0.0));
        let low = known.iter().rfind(|(at, _)| *at < high.0 - gap)?;
        let weight = (place(share) - place(low.0)) / (place(high.0) - place(low.0));
        let between = low.1 * (high.1 / low.1).powf(weight);
        (share <= last.0 + REACH).then_some(above.map_or(between.max(last.1), |_| between))
    }
}

/// The open-loop runs at each rate, from the lowest. An overloaded one tells only how long it ran.
pub(crate) fn open_loop_runs(curve: &LoadCurve) -> Vec<Vec<&Point>> {
    let top = curve.estimate.top.value;
    let is_below = |rate: f64| rate > 0.0 && rate < SATURATED_SHARE * top;
    let offered = |point: &&Point| point.offered_bytes_per_s.is_some_and(is_below);
    let points = curve.points.iter().filter(offered);
    let step = |point: &&Point| (point.bytes_per_s / top / RATE_STEP).round() as u32;
    let steps = points
        .filter(|point| is_below(point.bytes_per_s))
        .into_group_map_by(step);
    steps
        .into_iter()
        .sorted_by_key(|(step, _)| *step)
        .map(|(_, runs)| runs)
        .collect()
}

/// The loads up to the critical one that are faster than all below them.
fn closed_loop(curve: &LoadCurve) -> Vec<Latencies> {
    let runs = curve.closed_loop().into_group_map_by(|p| (p.load, p.jobs));
    let is_rising = |level: &&Level| level.load <= curve.estimate.knee.value;
    let mut rates: Vec<Latencies> = Vec::new();
    for level in curve.levels.iter().take_while(is_rising) {
        if rates
            .last()
            .is_none_or(|last| last.bytes_per_s < level.bytes_per_s)
        {
            rates.push(Latencies::of(&runs[&(level.load, level.jobs)]));
        }
    }
    rates
}

/// The latencies of one request at a time, if that was run.
pub(crate) fn unloaded(curve: &LoadCurve) -> Option<Latencies> {
    let runs = curve.closed_loop().filter(|p| p.load == 1).collect_vec();
    (!runs.is_empty()).then(|| Latencies::of(&runs))
}
