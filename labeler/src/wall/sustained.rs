//! The highest bandwidth that a curve sustains, read from plausible true curves behind the levels.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use fastrand::Rng;
use itertools::Itertools;
use ssdwall_dataset::Status;

use super::estimate::{Bounded, Estimate};
use super::fit::{Fit, Observed, fits};
use super::level::{Level, SATURATED_SHARE, lowest_load_of};
use super::{segments, shape};
use crate::average::highest;

/// How many true curves are drawn.
const DRAWS: usize = 400;
/// A curve has a wall if this share of the draws has one.
const SURE: f64 = 0.75;
/// On a plateau, four times the load would add less than this share of bandwidth.
const PLATEAU_GAIN: f64 = 0.025;
/// On a plateau, the last load but one is within this share of the top.
const PLATEAU_DEPTH: f64 = 0.06;
/// Where runs scatter by more than this share, a wall is no answer.
pub(crate) const MOST_NOISE: f64 = 0.25;

pub(super) fn estimate(levels: &[Level]) -> Estimate {
    let observed = Observed::new(levels);
    let splits = segments::candidates(&observed.loads, &observed.rates);
    let may_stall = splits.iter().any(|split| split.smooth.start > 0);
    let may_decline = splits.iter().any(|split| split.fall.is_some());
    let shapes = shape::shapes(&observed.loads, may_stall, may_decline);
    let fits = fits(&observed, &shapes, &splits);
    let mut normals = NORMALS.iter().copied().cycle();
    let mut normal = || normals.next().unwrap_or_default();
    let draws = by_weight(&fits).map(|fit| Draw::new(fit, &observed, &mut normal));
    let draws = draws.collect_vec();

    let levelled = draws.iter().filter(|draw| draw.has_levelled).count() as f64 / DRAWS as f64;
    let mut top = bounds(draws.iter().map(|draw| draw.top.exp()));
    // The truth may lie above every reading, but only what was seen is called sustained.
    top.value = top.value.min(highest(levels.iter().map(|l| l.bytes_per_s)));
    top.low = top.low.min(top.value);
    let knee = bounds(draws.iter().map(|draw| draw.knee));
    let status = match bounds(draws.iter().map(|draw| draw.noise)).value {
        noise if noise > MOST_NOISE => Status::Unstable,
        _ if levelled >= SURE => Status::Reached,
        _ => Status::NotReached,
    };
    let knee = Bounded {
        value: levels[knee.value].load,
        low: lowest_load_of(levels, knee.low),
        high: levels[knee.high].load,
    };
    Estimate { status, top, knee }
}

/// [`DRAWS`] fits, each as often as its weight deserves (systematic resampling).
fn by_weight<'a>(fits: &'a [Fit<'a>]) -> impl Iterator<Item = &'a Fit<'a>> {
    let best = highest(fits.iter().map(|fit| fit.ln_weight));
    let mut total = 0.0;
    let running = fits.iter().map(|fit| {
        total += (fit.ln_weight - best).exp();
        total
    });
    let running = running.collect_vec();
    (0..DRAWS).map(move |draw| {
        let mark = (draw as f64 + 0.5) / DRAWS as f64 * total;
        &fits[running.partition_point(|&sum| sum < mark)]
    })
}

/// The median and the middle 95% of the draws.
fn bounds<T: Copy + PartialOrd>(values: impl Iterator<Item = T>) -> Bounded<T> {
    let sorted = values.sorted_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let sorted = sorted.collect_vec();
    Bounded {
        value: sorted[DRAWS / 2],
        low: sorted[DRAWS / 40],
        high: sorted[DRAWS - 1 - DRAWS / 40],
    }
}

/// What the definitions say of one plausible true curve. Bandwidths are natural logarithms.
struct Draw {
    top: f64,
    /// The index of the first level at 95% of the top.
    knee: usize,
    has_levelled: bool,
    noise: f64,
}

impl Draw {
    fn new(fit: &Fit, observed: &Observed, normal: &mut impl FnMut() -> f64) -> Self {
        let (shape, segments) = (fit.shape, fit.segments);
        let noise = fit.noise / chi_ratio(fit.freedom, normal());
        let lift = noise * fit.solution.height_variance.sqrt() * normal();
        let true_rate = |at: usize| {
            let variance = observed.variances[at];
            let stray = (fit.roughness * shape.looseness(at)).powi(2);
            // How far the level is believed over the shape.
            let trust = match at {
                _ if at < segments.smooth.start => 1.0,
                _ if segments.spike == Some(at) => 0.0,
                _ => stray / (stray + variance),
            };
            let expected =
                (1.0 - trust) * (shape.rate(at, &fit.solution) + lift) + trust * observed.rates[at];
            expected + noise * (trust * variance).sqrt() * normal()
        };
        let rates = (0..segments.smooth.end.min(shape.peak + 1))
            .map(true_rate)
            .collect_vec();
        let last = rates.len() - 1;
        let top = rates[last];
        let is_saturated = |rate: &f64| *rate >= top + SATURATED_SHARE.ln();
        let is_flat = last > 0 && rates[last - 1] > top - PLATEAU_DEPTH;
        let has_plateau = is_flat && shape.still_to_gain < PLATEAU_GAIN;
        Self {
            top,
            knee: rates.iter().position(is_saturated).unwrap_or(last),
            has_levelled: has_plateau || last + 1 < observed.rates.len(),
            noise,
        }
    }
}

/// Standard normal variates (Box and Muller). Every curve draws the same ones, so they are made once.
/// Their number is prime, so that a long curve's draws do not fall in step.
static NORMALS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(0);
    let normal = |_| (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos();
    (0..20_011).map(normal).collect()
});

/// The ratio of an estimated to the true standard deviation (Wilson and Hilferty's approximation).
fn chi_ratio(freedom: f64, normal: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom.max(1.0));
    let cube_root = 1.0 - variance + variance.sqrt() * normal;
    cube_root.max(0.15).powf(1.5)
}
