//! Grows one tree from histograms of the loss's derivatives.

use derive_more::{Add, Sub, Sum};

use crate::bins::Binned;
use crate::params::Params;
use crate::tree::{Node, shortened};

/// Keeps a leaf finite when it has neither curvature nor a penalty.
const LEAST_CURVATURE: f64 = 1e-9;
/// Smaller gains are rounding.
const LEAST_GAIN: f64 = 1e-12;

/// Totals over a set of rows.
#[derive(Clone, Copy, Default, Add, Sub, Sum)]
struct Sums {
    descent: f64,
    curvature: f64,
    rows: f64,
}

/// The lowest and highest value that the increasing features leave to a node.
type Bounds = (f64, f64);

struct Split {
    feature: usize,
    bin: usize,
    sides: [Sums; 2],
}

struct Grower<'a> {
    binned: &'a Binned,
    predictions: &'a mut [f64],
    params: &'a Params,
    derivatives: Vec<Sums>,
    /// Bins kept for each feature in a histogram.
    stride: usize,
}

/// Grows a tree, and adds it to the `predictions`.
pub(crate) fn grow(
    binned: &Binned,
    targets: &[f64],
    predictions: &mut [f64],
    params: &Params,
) -> Node {
    let derivatives = (targets.iter().zip(&*predictions))
        .map(|(&target, &prediction)| params.loss.descent(target, prediction))
        .map(|(descent, curvature)| Sums {
            descent,
            curvature,
            rows: 1.0,
        })
        .collect();
    let stride = 1 + binned.thresholds.iter().map(Vec::len).max().unwrap_or(0);
    let mut grower = Grower {
        binned,
        predictions,
        params,
        derivatives,
        stride,
    };
    let mut rows: Vec<usize> = (0..targets.len()).collect();
    let total = grower.derivatives.iter().copied().sum();
    let histogram = grower.histogram(&rows);
    let unbounded = (f64::NEG_INFINITY, f64::INFINITY);
    grower.node(&mut rows, total, histogram, params.max_depth, unbounded)
}

impl Grower<'_> {
    fn node(
        &mut self,
        rows: &mut [usize],
        total: Sums,
        histogram: Vec<Sums>,
        depth: usize,
        bounds: Bounds,
    ) -> Node {
        let split = self
            .may_split(rows, depth)
            .then(|| self.best_split(&histogram, total, bounds));
        let Some(Split {
            feature,
            bin,
            sides,
        }) = split.flatten()
        else {
            return self.leaf(rows, total, bounds);
        };
        let (low, high) = self.partition(rows, feature, bin);
        let [low_histogram, high_histogram] =
            match self.may_split(low, depth - 1) || self.may_split(high, depth - 1) {
                true => self.divide(histogram, low, high),
                false => Default::default(),
            };
        let (mut low_bounds, mut high_bounds) = (bounds, bounds);
        if self.params.increasing.contains(&feature) {
            let middle = self
                .value(sides[0], bounds)
                .midpoint(self.value(sides[1], bounds));
            (low_bounds.1, high_bounds.0) = (middle, middle);
        }
        let children = [
            self.node(low, sides[0], low_histogram, depth - 1, low_bounds),
            self.node(high, sides[1], high_histogram, depth - 1, high_bounds),
        ];
        Node::Split(
            feature,
            self.binned.thresholds[feature][bin],
            Box::new(children),
        )
    }

    fn may_split(&self, rows: &[usize], depth: usize) -> bool {
        depth > 0 && rows.len() >= 2 * self.params.min_leaf
    }

    fn leaf(&mut self, rows: &[usize], total: Sums, bounds: Bounds) -> Node {
        let step = shortened(self.params.learning_rate * self.value(total, bounds));
        for &row in rows {
            self.predictions[row] += step;
        }
        Node::Leaf(step)
    }

    fn histogram(&self, rows: &[usize]) -> Vec<Sums> {
        let mut histogram = vec![Sums::default(); self.binned.thresholds.len() * self.stride];
        for &row in rows {
            let (codes, derivatives) = (self.binned.row(row), self.derivatives[row]);
            for (bins, &code) in histogram.chunks_exact_mut(self.stride).zip(codes) {
                let bin = &mut bins[usize::from(code)];
                *bin = *bin + derivatives;
            }
        }
        histogram
    }

    /// Both sides' histograms: the smaller side is counted, and the larger is what remains.
    fn divide(&self, mut whole: Vec<Sums>, low: &[usize], high: &[usize]) -> [Vec<Sums>; 2] {
        let low_is_smaller = low.len() < high.len();
        let smaller = self.histogram(if low_is_smaller { low } else { high });
        for (bin, &part) in whole.iter_mut().zip(&smaller) {
            *bin = *bin - part;
        }
        if low_is_smaller {
            [smaller, whole]
        } else {
            [whole, smaller]
        }
    }

    fn partition<'r>(
        &self,
        rows: &'r mut [usize],
        feature: usize,
        bin: usize,
    ) -> (&'r mut [usize], &'r mut [usize]) {
        let mut low = 0;
        // Swaps every row, since a branch here could not be predicted.
        for index in 0..rows.len() {
            let is_low = usize::from(self.binned.row(rows[index])[feature]) <= bin;
            rows.swap(low, index);
            low += usize::from(is_low);
        }
        rows.split_at_mut(low)
    }

    fn best_split(&self, histogram: &[Sums], total: Sums, bounds: Bounds) -> Option<Split> {
        let fewest = self.params.min_leaf.max(1) as f64;
        let mut best_gain = self.gain(total, self.value(total, bounds)) + LEAST_GAIN;
        let mut best = None;
        for (feature, bins) in histogram.chunks_exact(self.stride).enumerate() {
            let increasing = self.params.increasing.contains(&feature);
            let mut low = Sums::default();
            for (bin, &sums) in bins.iter().enumerate().filter(|(_, sums)| sums.rows > 0.0) {
                low = low + sums;
                let high = total - low;
                if high.rows < fewest {
                    break;
                }
                if low.rows < fewest {
                    continue;
                }
                let (low_value, high_value) = (self.value(low, bounds), self.value(high, bounds));
                let gain = self.gain(low, low_value) + self.gain(high, high_value);
                if gain > best_gain && !(increasing && low_value > high_value) {
                    (best_gain, best) = (
                        gain,
                        Some(Split {
                            feature,
                            bin,
                            sides: [low, high],
                        }),
                    );
                }
            }
        }
        best
    }

    /// Newton's step for a leaf.
    fn value(&self, sums: Sums, (lowest, highest): Bounds) -> f64 {
        (sums.descent / (sums.curvature + self.params.l2 + LEAST_CURVATURE)).clamp(lowest, highest)
    }

    /// How far a leaf of this value lowers the loss, to second order.
    fn gain(&self, sums: Sums, value: f64) -> f64 {
        value * (sums.descent - 0.5 * (sums.curvature + self.params.l2) * value)
    }
}
