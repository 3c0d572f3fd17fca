//! The ways in which bandwidth can rise to a wall, each with how common it is.
//!
//! Loads and bandwidths are natural logarithms here, so a difference of 0.05 is about 5%.

use itertools::{Itertools, iproduct};

use super::sums::Solution;

/// A rise that bends into a plateau at a knee.
#[derive(Clone, Copy)]
struct Form {
    /// The slope far below the knee. It is 1 where every added request finds a free channel.
    slope: f64,
    /// How abruptly the slope ends: 1 is a single queue, N / (N + k), and 40 a corner.
    sharpness: f64,
    /// How far into the bend a hard limit, such as a link's, cuts it off. The knee is then there.
    cut: Option<f64>,
    prior: f64,
}

const fn form(slope: f64, sharpness: f64, cut: Option<f64>, prior: f64) -> Form {
    Form {
        slope,
        sharpness,
        cut,
        prior,
    }
}

const CORNER: Form = form(1.0, 40.0, None, 0.15);
const ROUNDED: Form = form(1.0, 3.0, None, 0.09);
const FORMS: [Form; 23] = [
    CORNER,
    form(1.0, 6.0, None, 0.1),
    ROUNDED,
    form(1.0, 2.2, None, 0.06),
    form(1.0, 1.5, None, 0.04),
    form(1.0, 1.0, None, 0.04),
    form(1.0, 0.7, None, 0.04),
    form(1.0, 0.45, None, 0.06),
    form(1.0, 0.3, None, 0.06),
    form(1.0, 1.0, Some(0.0), 0.02),
    form(1.0, 1.2, Some(1.0), 0.02),
    form(1.0, 2.0, Some(0.2), 0.035),
    form(1.0, 2.0, Some(0.8), 0.035),
    form(0.6, 40.0, None, 0.07),
    form(0.6, 6.0, None, 0.04),
    form(0.6, 2.2, None, 0.04),
    form(0.6, 1.0, None, 0.02),
    form(0.3, 40.0, None, 0.05),
    form(0.3, 4.0, None, 0.04),
    form(0.3, 1.2, None, 0.025),
    form(0.12, 40.0, None, 0.04),
    form(0.12, 4.0, None, 0.025),
    form(0.12, 1.2, None, 0.015),
];
/// Contention can wear a plateau down: from this far past the knee, by this slope.
const DECLINE_STARTS: [f64; 3] = [0.0, 0.8, 2.0];
const DECLINE_SLOPES: [f64; 3] = [0.08, 0.18, 0.33];
/// A rise can stall on a first plateau: this far under the wall, for this span of load.
const STALL_DEPTHS: [f64; 3] = [0.3, 0.6, 1.0];
const STALL_SPANS: [f64; 3] = [0.7, 1.4, 2.1];
/// The odds of each of those declines and stalls against none.
const VARIANT_ODDS: f64 = 0.05;
/// How often the knee lies below, among and above the measured loads.
const KNEE_PLACES: [f64; 3] = [0.1, 0.65, 0.25];
/// Knees are tried this far apart, and closer where the loads are.
const KNEE_STEP: f64 = 0.3;
/// At most about this many gaps between loads get knees of their own.
const MAX_GAPS: usize = 48;

impl Form {
    /// How far the bandwidth lies under its limit at `past_knee`, which is negative before it.
    fn under_limit(&self, past_knee: f64) -> f64 {
        let past_bend = self.cut.map_or(past_knee, |cut| past_knee.min(0.0) + cut);
        self.slope * softplus(-self.sharpness * past_bend) / self.sharpness
    }
}

/// A form, with its knee placed, at the measured loads.
pub(super) struct Shape {
    pub ln_prior: f64,
    /// How far each load's bandwidth lies under the highest.
    pub shortfalls: Vec<f64>,
    /// The index of the last load with the highest bandwidth.
    pub peak: usize,
    /// What four times the highest load would add.
    pub still_to_gain: f64,
}

impl Shape {
    /// `gap` gives the distance under any fixed bandwidth.
    fn new(prior: f64, loads: &[f64], gap: impl Fn(f64) -> f64) -> Self {
        let gaps = loads.iter().map(|&load| gap(load)).collect_vec();
        let lowest_last = |a: &&f64, b: &&f64| b.total_cmp(a);
        let peak = gaps.iter().position_max_by(lowest_last).unwrap_or(0);
        Self {
            ln_prior: prior.ln(),
            shortfalls: gaps.iter().map(|gap| gap - gaps[peak]).collect(),
            peak,
            still_to_gain: gaps[peak] - gap(loads[loads.len() - 1] + 4_f64.ln()),
        }
    }

    /// What moving the knee, and tilting the rise, do to the level at `index`.
    pub(super) fn bends(&self, index: usize) -> [f64; 2] {
        let shortfall = self.shortfalls[index];
        [shortfall / (0.35 + shortfall), shortfall]
    }

    /// The bandwidth at `index`, once the shape is fitted.
    pub(super) fn rate(&self, index: usize, fitted: &Solution) -> f64 {
        let [shift, tilt] = self.bends(index);
        fitted.height - self.shortfalls[index] + shift * fitted.bends[0] + tilt * fitted.bends[1]
    }

    /// How freely the level at `index` strays from the shape: 0 on the plateau, 1 far below it.
    pub(super) fn looseness(&self, index: usize) -> f64 {
        self.shortfalls[index] / (0.1 + self.shortfalls[index])
    }
}

/// Every shape worth trying on `loads`, which rise. Variants are tried only where hinted at.
pub(super) fn shapes(loads: &[f64], may_stall: bool, may_decline: bool) -> Vec<Shape> {
    let (knees, highest) = (knees(loads), loads[loads.len() - 1]);
    let level = iproduct!(&knees, FORMS).map(|(&(knee, share), form)| {
        Shape::new(share * form.prior, loads, |load| {
            form.under_limit(load - knee)
        })
    });
    let declines = iproduct!(&knees, [CORNER, ROUNDED], DECLINE_STARTS, DECLINE_SLOPES);
    let declining = declines
        .filter(|&(&(knee, _), _, start, _)| may_decline && knee + start < highest - 0.3)
        .map(|(&(knee, share), form, start, slope)| {
            let gap =
                |load: f64| form.under_limit(load - knee) + slope * (load - knee - start).max(0.0);
            Shape::new(share * form.prior * VARIANT_ODDS, loads, gap)
        });
    // A stall whose jump lies past the last load cannot be told from a wall, so it is not tried.
    let stalls = iproduct!(&knees, STALL_DEPTHS, STALL_SPANS)
        .filter(|&(&(knee, _), ..)| may_stall && knee < highest + 0.01);
    let stalling = stalls.map(|(&(knee, share), depth, span)| {
        let gap = |load: f64| (knee - load).max(0.0) - (knee - load - depth).clamp(0.0, span);
        Shape::new(share * CORNER.prior * VARIANT_ODDS, loads, gap)
    });
    level.chain(declining).chain(stalling).collect()
}

/// Places for the knee, with the share of curves that each stands for.
fn knees(loads: &[f64]) -> Vec<(f64, f64)> {
    let (lowest, highest) = (loads[0], loads[loads.len() - 1]);
    let [below, among, above] = KNEE_PLACES;
    let outside = [
        (lowest - 3.0, below / 2.0),
        (lowest - 0.4, below / 2.0),
        (highest + 0.4, above / 2.0),
        (highest + 3.0, above / 2.0),
    ];
    let marks = loads.iter().step_by(loads.len().div_ceil(MAX_GAPS));
    let gaps = marks.chain([&highest]).dedup().tuple_windows();
    let inside = gaps.flat_map(|(&from, &to)| {
        let steps = ((to - from) / KNEE_STEP).round().max(2.0);
        let width = (to - from) / steps;
        let share = among * width / (highest - lowest);
        (1..=steps as usize).map(move |step| (from + step as f64 * width, share))
    });
    inside.chain(outside).collect()
}

fn softplus(x: f64) -> f64 {
    if x.abs() > 12.0 {
        x.max(0.0)
    } else {
        (1.0 + x.exp()).ln()
    }
}
