//! The highest bandwidth that a curve sustains, read from plausible true curves behind the levels.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use fastrand::Rng;
use itertools::Itertools;
use ssdwall_dataset::Status;

use super::fit::{Account, HIGH_NOISE, Observed, accounts};
use super::{Bounded, Estimate, Level, SATURATED_SHARE, detour, lowest_load_of, shape};

/// How many true curves are drawn.
const DRAWS: usize = 400;
/// A curve has a wall if this share of the draws has one.
const SURE: f64 = 0.75;
/// A curve has levelled off if four times the load would add less than this,
const LEVEL_GAIN: f64 = 0.025;
/// and a load this much lower than its highest is within this of the top.
const PLATEAU_SPAN: f64 = 1.2;
const PLATEAU_DEPTH: f64 = 0.06;
/// With less noise than this, doubt about a wall comes from the curve's shape.
const QUIET: f64 = 0.03;
/// With more noise than this, a wall is no answer.
const MOST_NOISE: f64 = 0.17;
/// Nor is one whose interval spans more than this ratio.
const WIDEST_INTERVAL: f64 = 1.8;

pub(super) fn estimate(levels: &[Level]) -> Estimate {
    let observed = Observed::new(levels);

    let is_final = levels.iter().all(|level| level.stated_noise.is_none());
    let divisions = detour::divisions(&observed.loads, &observed.rates, is_final);
    let may_decline = divisions.iter().any(|d| d.fall_mean.is_some());
    let may_stall = divisions.iter().any(|d| d.smooth.start > 0);
    let shapes = shape::shapes(&observed.loads, may_stall, may_decline);
    let accounts = accounts(&observed, &shapes, &divisions);
    let mut normals = NORMALS.iter().copied().cycle();
    let mut normal = || normals.next().unwrap_or_default();
    let draws = by_weight(&accounts).map(|account| Draw::new(account, &observed, &mut normal));
    let draws = draws.collect_vec();

    let levelled = draws.iter().filter(|draw| draw.has_levelled).count() as f64 / DRAWS as f64;
    let mut top = bounds(draws.iter().map(|draw| draw.top.exp()));
    // The truth may lie above every reading, but only what was seen is called sustained.
    top.value = top
        .value
        .min(levels.iter().map(|l| l.bytes_per_s).fold(0.0, f64::max));
    top.low = top.low.min(top.value);
    let knee = bounds(draws.iter().map(|draw| draw.knee));
    let noise = bounds(draws.iter().map(|draw| draw.noise)).value;
    let is_clear = noise <= MOST_NOISE && top.high <= WIDEST_INTERVAL * top.low;
    let status = if levelled >= SURE && is_clear {
        Status::Reached
    } else if levelled < 0.5 || (levelled < SURE && noise < QUIET) {
        Status::NotReached
    } else {
        Status::Unstable
    };
    let knee = Bounded {
        value: levels[knee.value].load,
        low: lowest_load_of(levels, knee.low),
        high: levels[knee.high].load,
    };
    Estimate { status, top, knee }
}

/// [`DRAWS`] accounts, each as often as its weight deserves (systematic resampling).
fn by_weight<'a>(accounts: &'a [Account<'a>]) -> impl Iterator<Item = &'a Account<'a>> {
    let best = (accounts.iter().map(|a| a.ln_weight)).fold(f64::NEG_INFINITY, f64::max);
    let mut total = 0.0;
    let running = accounts.iter().map(|account| {
        total += (account.ln_weight - best).exp();
        total
    });
    let running = running.collect_vec();
    (0..DRAWS).map(move |draw| {
        let mark = (draw as f64 + 0.5) / DRAWS as f64 * total;
        &accounts[running.partition_point(|&sum| sum < mark)]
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
    fn new(account: &Account, observed: &Observed, normal: &mut impl FnMut() -> f64) -> Self {
        let Account {
            shape, division, ..
        } = account;
        let noise = account.noise / chi_ratio(account.freedom, normal());
        let noise = noise.min(HIGH_NOISE.max(1.5 * account.noise));
        let lift = noise * account.solution.height_variance.sqrt() * normal();
        let true_rate = |at: usize| {
            let variance = observed.variances[at];
            let stray = (account.roughness * shape.looseness(at)).powi(2);
            // How far the reading is believed over the shape.
            let trust = match at {
                _ if at < division.smooth.start => 1.0,
                _ if division.spike == Some(at) => 0.0,
                _ => stray / (stray + variance),
            };
            let expected = (1.0 - trust) * (shape.rate(at, &account.solution) + lift)
                + trust * observed.rates[at];
            expected + noise * (trust * variance).sqrt() * normal()
        };
        let rates = (0..division.smooth.end.min(shape.peak + 1))
            .map(true_rate)
            .collect_vec();
        let last = rates.len() - 1;
        let top = rates[last];
        let is_saturated = |rate: &f64| *rate >= top + SATURATED_SHARE.ln();
        let well_before = |load: &f64| *load <= observed.loads[last] - PLATEAU_SPAN.ln();
        let earlier = observed.loads.iter().rposition(well_before);
        let has_plateau = shape.still_to_gain < LEVEL_GAIN
            && earlier.is_some_and(|at| rates[at] > top - PLATEAU_DEPTH);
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
fn chi_ratio(freedom: usize, normal: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom.max(1) as f64);
    let cube_root = 1.0 - variance + variance.sqrt() * normal;
    cube_root.max(0.15).powf(1.5)
}
