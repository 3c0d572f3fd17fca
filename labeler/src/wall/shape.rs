//! The ways in which bandwidth can rise to a wall, each with how common it is.
//!
//! Loads and bandwidths are natural logarithms here, so a difference of 0.05 is about 5%.

use itertools::{Itertools, iproduct};

use super::sums::Solution;

/// The slope far below the knee. It is 1 where every added request finds a free channel.
const SLOPES: [(f64, f64); 4] = [(1.0, 0.55), (0.6, 0.2), (0.3, 0.15), (0.12, 0.1)];
/// How abruptly the slope ends: 1 is a single queue, N / (N + k), and 40 a corner.
const SHARPNESSES: [(f64, f64); 7] = [
    (0.7, 0.02),
    (1.0, 0.07),
    (1.5, 0.08),
    (2.2, 0.13),
    (3.0, 0.17),
    (6.0, 0.2),
    (40.0, 0.33),
];
/// Contention can wear a plateau down: from this far past the knee, by this slope.
const DECLINE_STARTS: [f64; 3] = [0.0, 0.8, 2.0];
const DECLINE_SLOPES: [f64; 3] = [0.08, 0.18, 0.33];
const DECLINING_SHARPNESSES: [f64; 2] = [3.0, 40.0];
/// The odds of each of those 18 declines.
const DECLINE_ODDS: f64 = 0.005;
/// How often the knee lies below, among and above the measured loads.
const KNEE_PLACES: [f64; 3] = [0.1, 0.65, 0.25];
/// Knees are tried this far apart, and closer where the loads are.
const KNEE_STEP: f64 = 0.3;
/// At most about this many gaps between loads get knees of their own.
const MAX_GAPS: usize = 48;

/// A smooth rise that bends into a plateau.
pub(super) struct Shape {
    pub ln_prior: f64,
    /// How far each load's bandwidth lies under the highest.
    pub shortfalls: Vec<f64>,
    /// What four times the highest load would add.
    pub still_to_gain: f64,
    /// The index of the last load with the highest bandwidth.
    pub peak: usize,
}

impl Shape {
    fn declining(ln_prior: f64, gaps: Vec<f64>) -> Self {
        let lowest_first = |a: &&f64, b: &&f64| b.total_cmp(a);
        let peak = gaps.iter().position_max_by(lowest_first).unwrap_or(0);
        Self {
            ln_prior,
            shortfalls: gaps.iter().map(|gap| gap - gaps[peak]).collect(),
            still_to_gain: 0.0,
            peak,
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

    /// How far the level at `index` strays from the shape, in units of noise times roughness.
    pub(super) fn looseness(&self, index: usize) -> f64 {
        self.shortfalls[index] / (0.1 + self.shortfalls[index])
    }
}

/// Every shape worth trying on `loads`, which rise. Declining ones are left out unless `may_decline`.
pub(super) fn shapes(loads: &[f64], may_decline: bool) -> Vec<Shape> {
    let highest = loads[loads.len() - 1];
    let mut shapes = Vec::new();
    for ((knee, knee_prior), (sharpness, sharpness_prior)) in iproduct!(knees(loads), SHARPNESSES) {
        let under_limit = |load: f64| softplus(sharpness * (knee - load)) / sharpness;
        let at_end = under_limit(highest);
        let shortfalls = loads.iter().map(|&l| under_limit(l) - at_end).collect_vec();
        let still_to_gain = at_end - under_limit(highest + 4_f64.ln());
        shapes.extend(SLOPES.map(|(slope, slope_prior)| Shape {
            ln_prior: (knee_prior * sharpness_prior * slope_prior).ln(),
            shortfalls: shortfalls.iter().map(|gap| slope * gap).collect(),
            still_to_gain: slope * still_to_gain,
            peak: loads.len() - 1,
        }));
        if may_decline && DECLINING_SHARPNESSES.contains(&sharpness) {
            let ways = iproduct!(DECLINE_STARTS, DECLINE_SLOPES)
                .map(|(after, slope)| (knee + after, slope));
            let ways = ways.filter(|(start, _)| *start < highest - 0.3);
            shapes.extend(ways.map(|(start, slope)| {
                let lost = loads.iter().map(|load| slope * (load - start).max(0.0));
                let gaps = shortfalls.iter().zip(lost).map(|(gap, lost)| gap + lost);
                Shape::declining((knee_prior * DECLINE_ODDS).ln(), gaps.collect())
            }));
        }
    }
    shapes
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
