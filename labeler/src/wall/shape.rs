//! The ways in which bandwidth can rise to a wall, each with how common it is.
//!
//! Loads and bandwidths are natural logarithms here, so a difference of 0.05 is about 5%.

use itertools::{Itertools, iproduct};

use super::sums::Solution;

/// The sharpness of a corner, where the last free channel is taken.
const CORNER: f64 = 40.0;
/// The sharpness of a knee that uneven service times have rounded.
const ROUNDED: f64 = 3.0;
/// Slopes far below the knee, each with the sharpnesses of the bend that ends it. The slope is 1
/// where every added request finds a free channel; a sharpness of 1 is a single queue, N / (N + k).
/// The gentle slopes keep a curve that only creeps up from passing for a noisy plateau.
const RISES: [(f64, &[f64]); 4] = [
    (1.0, &[CORNER, 6.0, ROUNDED, 1.5, 1.0, 0.7, 0.45, 0.3]),
    (0.6, &[CORNER, 6.0, 2.2, 1.0]),
    (0.3, &[CORNER, 4.0]),
    (0.12, &[CORNER, 1.2]),
];
/// Bends that a link's limit cuts off: the sharpness, and how far into the bend the cut comes.
const CUT_RISES: [(f64, f64); 3] = [(1.2, 1.0), (2.0, 0.2), (2.0, 0.8)];
/// Contention can wear a plateau down: from this far past the knee, by this slope.
const DECLINE_STARTS: [f64; 3] = [0.0, 0.8, 2.0];
const DECLINE_SLOPES: [f64; 3] = [0.08, 0.18, 0.33];
/// A rise can stall on a first plateau: this far under the wall, for this span of load.
const STALL_DEPTHS: [f64; 3] = [0.3, 0.6, 1.0];
const STALL_SPANS: [f64; 3] = [0.7, 1.4, 2.1];
/// The odds of one decline or stall against one plain rise.
const VARIANT_ODDS: f64 = 0.07;
/// How often the knee lies below, among and above the measured loads.
const KNEE_PLACES: [f64; 3] = [0.05, 0.65, 0.25];
/// Knees are tried this far apart, and closer where the loads are.
const KNEE_STEP: f64 = 0.3;
/// At most about this many gaps between loads get knees of their own.
const MAX_GAPS: usize = 48;

/// A rise to a plateau, with its knee placed, at the measured loads.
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

/// Every shape worth trying on `loads`, which rise. For speed, stalls and declines are tried only on
/// a curve that hints at them.
pub(super) fn shapes(loads: &[f64], may_stall: bool, may_decline: bool) -> Vec<Shape> {
    let highest = loads[loads.len() - 1];
    let mut shapes = Vec::new();
    for (knee, share) in knees(loads) {
        // `gap` gives how far the bandwidth lies under its limit, at a load that far past the knee.
        let mut add = |odds: f64, gap: &dyn Fn(f64) -> f64| {
            let gaps = loads.iter().map(|load| gap(load - knee)).collect_vec();
            let lowest_last = |a: &&f64, b: &&f64| b.total_cmp(a);
            let peak = gaps.iter().position_max_by(lowest_last).unwrap_or(0);
            shapes.push(Shape {
                ln_prior: (share * odds).ln(),
                shortfalls: gaps.iter().map(|gap| gap - gaps[peak]).collect(),
                peak,
                still_to_gain: gaps[peak] - gap(highest + 4_f64.ln() - knee),
            });
        };
        for (slope, sharpnesses) in RISES {
            for &sharpness in sharpnesses {
                add(slope.sqrt(), &|past| slope * bend(past, sharpness));
            }
        }
        for (sharpness, cut) in CUT_RISES {
            add(1.0, &|past| bend(past.min(0.0) + cut, sharpness));
        }
        let declines = iproduct!([CORNER, ROUNDED], DECLINE_STARTS, DECLINE_SLOPES);
        for (sharpness, start, slope) in
            declines.filter(|d| may_decline && knee + d.1 + KNEE_STEP < highest)
        {
            let gap = |past: f64| bend(past, sharpness) + slope * (past - start).max(0.0);
            add(VARIANT_ODDS, &gap);
        }
        // A stall whose jump lies past the last load cannot be told from a wall, so it is not tried.
        for (depth, span) in
            iproduct!(STALL_DEPTHS, STALL_SPANS).filter(|_| may_stall && knee <= highest)
        {
            let gap = |past: f64| (-past).max(0.0) - (-past - depth).clamp(0.0, span);
            add(VARIANT_ODDS, &gap);
        }
    }
    shapes
}

/// Places for the knee, with the share of curves that each stands for.
fn knees(loads: &[f64]) -> Vec<(f64, f64)> {
    let (lowest, highest) = (loads[0], loads[loads.len() - 1]);
    let [below, among, above] = KNEE_PLACES;
    let outside = [
        (lowest - 3.0, below),
        (highest + 0.4, above / 2.0),
        (highest + 3.0, above / 2.0),
    ];
    let marks = loads.iter().step_by(loads.len().div_ceil(MAX_GAPS));
    let gaps = marks.chain([&highest]).dedup().tuple_windows();
    let inside = gaps.flat_map(|(&from, &to)| {
        let steps = ((to - from) / KNEE_STEP).round().max(2.0);
        let width = (to - from) / steps;
        let share = among * width / (highest - lowest);
        (0..steps as usize).map(move |step| (to - step as f64 * width, share))
    });
    inside.chain(outside).collect()
}

/// How far a rise of slope 1 lies under its limit at `past_knee`, which is negative before the knee.
fn bend(past_knee: f64, sharpness: f64) -> f64 {
    match -sharpness * past_knee {
        far if far.abs() > 12.0 => (-past_knee).max(0.0),
        near => near.exp().ln_1p() / sharpness,
    }
}
