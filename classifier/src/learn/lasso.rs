//! L1-penalised logistic regression by proximal Newton steps (Friedman, Hastie and Tibshirani, Journal of
//! Statistical Software 33, 2010). It minimises the mean log loss plus lambda times the absolute weights
//! of the standardised features.
//!
//! There are few features and many rows, so each step passes over the rows once to build the Hessian,
//! and coordinate descent then runs on that small matrix alone.

use serde::{Deserialize, Serialize};

use super::scaler::Scaler;

/// More rows than this no longer change a fit, so beyond it tuning takes a subsample.
pub const MOST_ROWS: usize = 50_000;

/// The most features, with the intercept in the last place. A fixed size lets the loops unroll.
const SLOTS: usize = 8;
const INTERCEPT: usize = SLOTS - 1;
type Vector = [f64; SLOTS];

/// A fit ends once a step promises to lower the objective by less than this share.
const TOLERANCE: f64 = 1e-6;
/// A row that is right by this margin adds nothing that the tolerance would notice.
const CERTAIN_MARGIN: f64 = 20.0;
const MOST_STEPS: usize = 60;
const MOST_SWEEPS: usize = 2000;

/// A fitted regression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lasso {
    /// The penalty.
    pub lambda: f64,
    /// The weight of each standardised feature.
    pub weights: Vec<f64>,
    intercept: f64,
    scaler: Scaler,
}

impl Lasso {
    /// The log odds of each row.
    pub fn scores(&self, rows: &[f64]) -> Vec<f64> {
        let scaled = self.scaler.apply(rows);
        scaled
            .chunks_exact(self.weights.len())
            .map(|row| self.intercept + dot(row, &self.weights))
            .collect()
    }

    /// Whether a regression that was read from a file can score rows of this width.
    pub fn accepts(&self, width: usize) -> bool {
        self.weights.len() == width && self.scaler.width() == width
    }
}

/// The penalties that are tried, three to a decade. With the first, hardly a feature is left.
pub fn lambdas() -> Vec<f64> {
    (2..=17)
        .map(|step| 10_f64.powf(-f64::from(step) / 3.0))
        .collect()
}

/// A regression for each of the falling `lambdas`, each started from the one before.
///
/// # Panics
/// With more than seven features.
pub fn path(rows: &[f64], width: usize, labels: &[bool], lambdas: &[f64]) -> Vec<Lasso> {
    assert!(width <= INTERCEPT, "too many features");
    let scaler = Scaler::fit(rows, width);
    let padded = |row: &[f64]| {
        std::array::from_fn(|slot| {
            row.get(slot)
                .copied()
                .unwrap_or(f64::from(slot == INTERCEPT))
        })
    };
    let rows: Vec<Vector> = scaler.apply(rows).chunks_exact(width).map(padded).collect();
    let mut start = [0.0; SLOTS];
    start[INTERCEPT] = prior_log_odds(labels);
    let mut at = Expansion::new(&rows, labels, start);
    let fit = |&lambda: &f64| {
        for _ in 0..MOST_STEPS {
            match at.improved(&rows, labels, lambda) {
                Some(better) => at = better,
                None => break,
            }
        }
        Lasso {
            lambda,
            weights: at.weights[..width].to_vec(),
            intercept: at.weights[INTERCEPT],
            scaler: scaler.clone(),
        }
    };
    lambdas.iter().map(fit).collect()
}

/// The log odds of a true label, kept finite by half a row of each.
pub(super) fn prior_log_odds(labels: &[bool]) -> f64 {
    let positives = labels.iter().filter(|&&label| label).count();
    ((positives as f64 + 0.5) / ((labels.len() - positives) as f64 + 0.5)).ln()
}

/// The mean log loss at some weights, to second order.
struct Expansion {
    weights: Vector,
    loss: f64,
    gradient: Vector,
    hessian: [Vector; SLOTS],
}

impl Expansion {
    fn new(rows: &[Vector], labels: &[bool], weights: Vector) -> Self {
        ssdwall_svm::vectorised(
            #[inline(always)]
            || Self::summed(rows, labels, weights),
        )
    }

    #[inline(always)]
    fn summed(rows: &[Vector], labels: &[bool], weights: Vector) -> Self {
        let share = 1.0 / rows.len().max(1) as f64;
        let (mut loss, mut gradient, mut hessian) = (0.0, [0.0; SLOTS], [[0.0; SLOTS]; SLOTS]);
        // Each factor is at most 2, so one logarithm can serve 512 rows.
        for (rows, labels) in rows.chunks(512).zip(labels.chunks(512)) {
            let mut product = 1.0;
            for (row, &label) in rows.iter().zip(labels) {
                let sign = if label { 1.0 } else { -1.0 };
                let margin = sign * dot(row, &weights);
                if margin > CERTAIN_MARGIN {
                    continue;
                }
                let odds = (-margin.abs()).exp();
                product *= 1.0 + odds;
                loss += share * (-margin).max(0.0);
                let wrong = if margin > 0.0 { odds } else { 1.0 } / (1.0 + odds);
                add_scaled(&mut gradient, row, -share * sign * wrong);
                for (line, value) in hessian.iter_mut().zip(row) {
                    add_scaled(line, row, share * wrong * (1.0 - wrong) * value);
                }
            }
            loss += share * f64::ln(product);
        }
        Self {
            weights,
            loss,
            gradient,
            hessian,
        }
    }

    /// The expansion after one step, shortened until it pays; `None` at the optimum.
    fn improved(&self, rows: &[Vector], labels: &[bool], lambda: f64) -> Option<Self> {
        let penalty =
            |weights: &Vector| lambda * weights[..INTERCEPT].iter().map(|w| w.abs()).sum::<f64>();
        let objective = self.loss + penalty(&self.weights);
        let target = self.minimum(lambda);
        let step: Vector = std::array::from_fn(|slot| target[slot] - self.weights[slot]);
        let promise = penalty(&self.weights) - penalty(&target) - dot(&self.gradient, &step);
        let lengths = std::iter::successors(Some(1.0), |length| Some(length / 2.0));
        lengths
            .take_while(|length| length * promise > TOLERANCE * objective)
            .find_map(|length| {
                let mut weights = self.weights;
                add_scaled(&mut weights, &step, length);
                let next = Self::new(rows, labels, weights);
                (next.loss + penalty(&weights) <= objective - 0.01 * length * promise)
                    .then_some(next)
            })
    }

    /// The weights that minimise this expansion plus the penalty.
    fn minimum(&self, lambda: f64) -> Vector {
        // The intercept is eliminated first: near the boundary every feature moves with it, and
        // coordinate descent would crawl.
        let with_intercept = self.hessian[INTERCEPT];
        let pivot = with_intercept[INTERCEPT] + 1e-12;
        let (mut hessian, mut slopes) = (self.hessian, self.gradient);
        add_scaled(
            &mut slopes,
            &with_intercept,
            -self.gradient[INTERCEPT] / pivot,
        );
        for (line, shared) in hessian.iter_mut().zip(with_intercept) {
            add_scaled(line, &with_intercept, -shared / pivot);
        }
        let mut weights = self.weights;
        for _ in 0..MOST_SWEEPS {
            let mut progress = 0.0;
            for slot in (0..INTERCEPT).filter(|&slot| hessian[slot][slot] > 1e-14) {
                let curvature = hessian[slot][slot];
                let pull = curvature * weights[slot] - slopes[slot];
                let weight = (pull - pull.clamp(-lambda, lambda)) / curvature;
                let change = weight - std::mem::replace(&mut weights[slot], weight);
                add_scaled(&mut slopes, &hessian[slot], change);
                progress += curvature * change * change;
            }
            if progress < 1e-6 * TOLERANCE * self.loss {
                break;
            }
        }
        weights[INTERCEPT] -= (self.gradient[INTERCEPT] + dot(&with_intercept, &weights)
            - dot(&with_intercept, &self.weights))
            / pivot;
        weights
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(always)]
fn add_scaled(sum: &mut Vector, vector: &Vector, factor: f64) {
    for slot in 0..SLOTS {
        sum[slot] += factor * vector[slot];
    }
}

#[cfg(test)]
mod tests {
    use smartcore::linalg::basic::arrays::Array;
    use smartcore::linalg::basic::matrix::DenseMatrix;
    use smartcore::linear::logistic_regression::LogisticRegression;

    use super::*;

    /// Two features that matter, one that nearly repeats the first, and one of noise.
    fn draw() -> (Vec<f64>, Vec<bool>) {
        let mut rng = fastrand::Rng::with_seed(1);
        let row = |_| {
            let [a, b, blur, noise, luck] = std::array::from_fn(|_| rng.f64() - 0.5);
            (
                [a, 100.0 * b, a + 0.3 * blur, noise],
                2.0 * a - b + 2.0 * luck > 0.2,
            )
        };
        let (rows, labels): (Vec<_>, _) = (0..2000).map(row).unzip();
        (rows.concat(), labels)
    }

    #[test]
    fn without_a_penalty_it_is_smartcores_logistic_regression() {
        let (rows, labels) = draw();
        let ours = path(&rows, 4, &labels, &[0.0]).remove(0);
        let x = DenseMatrix::new(labels.len(), 4, ours.scaler.apply(&rows), false).unwrap();
        let y: Vec<i32> = labels.iter().map(|&label| i32::from(label)).collect();
        let theirs = LogisticRegression::fit(&x, &y, Default::default()).unwrap();
        for (feature, weight) in ours.weights.iter().enumerate() {
            assert!((weight - theirs.coefficients().get((0, feature))).abs() < 0.01);
        }
        assert!((ours.intercept - theirs.intercept().get((0, 0))).abs() < 0.01);
    }

    #[test]
    fn each_fit_on_the_path_meets_the_conditions_of_its_optimum() {
        let (rows, labels) = draw();
        let fits = path(&rows, 4, &labels, &lambdas());
        for fit in &fits {
            let scaled = fit.scaler.apply(&rows);
            let errors = fit
                .scores(&rows)
                .into_iter()
                .zip(&labels)
                .map(|(score, &label)| f64::from(label) - 1.0 / (1.0 + (-score).exp()));
            for (feature, &weight) in fit.weights.iter().enumerate() {
                let pull = errors
                    .clone()
                    .zip(scaled.chunks(4))
                    .map(|(error, row)| error * row[feature])
                    .sum::<f64>()
                    / 2000.0;
                let balanced = if weight == 0.0 {
                    pull.clamp(-fit.lambda, fit.lambda)
                } else {
                    fit.lambda.copysign(weight)
                };
                assert!(
                    (pull - balanced).abs() < 5e-4,
                    "lambda {}, feature {feature}",
                    fit.lambda
                );
            }
        }
        assert!(fits[3].weights[0] > 0.0 && fits[3].weights[1] < 0.0 && fits[3].weights[3] == 0.0);
    }
}
