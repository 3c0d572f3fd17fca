//! Small least-squares problems: linear by Cholesky's method, non-linear by Levenberg and Marquardt's.

use crate::stats::dot;

/// The products of each column with itself and with the columns before it.
pub(crate) fn gram(columns: &[impl AsRef<[f64]>]) -> Vec<Vec<f64>> {
    let products = |row: usize| {
        columns[..=row]
            .iter()
            .map(|column| dot(column.as_ref(), columns[row].as_ref()))
            .collect()
    };
    (0..columns.len()).map(products).collect()
}

/// Turns the lower triangle of a symmetric matrix into its Cholesky factor.
///
/// A column that the earlier ones explain becomes zero, and so drops out of every solution.
/// With a regression's target as the last column, the last row holds the signed length of the target
/// that each column explains beyond those before it, and ends in the length of the residual.
pub(crate) fn cholesky(mut lower: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for row in 0..lower.len() {
        let (done, rest) = lower.split_at_mut(row);
        let current = &mut rest[0];
        for (index, earlier) in done.iter().enumerate() {
            let shared = current[index] - dot(&earlier[..index], current);
            current[index] = divide(shared, earlier[index]);
        }
        let left = current[row] - dot(&current[..row], &current[..row]);
        current[row] = if left > 1e-12 * current[row] {
            left.sqrt()
        } else {
            0.0
        };
    }
    lower
}

/// The weights by which the other columns best give the last one, from their [`gram`] matrix.
fn solve(gram: Vec<Vec<f64>>) -> Vec<f64> {
    let mut factor = cholesky(gram);
    let mut vector = factor.pop().unwrap_or_default();
    vector.pop();
    for (index, row) in factor.iter().enumerate().rev() {
        let value = divide(vector[index], row[index]);
        vector
            .iter_mut()
            .zip(row)
            .for_each(|(earlier, weight)| *earlier -= weight * value);
        vector[index] = value;
    }
    vector
}

fn divide(value: f64, pivot: f64) -> f64 {
    if pivot > 0.0 { value / pivot } else { 0.0 }
}

/// Moves `point` until the sum of the squared `residuals` falls by less than the share
/// `tolerance` in a step, and returns that sum.
pub(crate) fn minimise(
    point: &mut [f64],
    tolerance: f64,
    residuals: impl Fn(&[f64]) -> Vec<f64>,
) -> f64 {
    const MAX_STEPS: usize = 100;
    const NUDGE: f64 = 1e-6;
    let mut current = residuals(point);
    let mut sum = dot(&current, &current);
    let mut damping = 1e-4;
    for _ in 0..MAX_STEPS {
        let slope = |index: usize| {
            let mut nudged = point.to_vec();
            nudged[index] += NUDGE;
            let mut slope = residuals(&nudged);
            slope
                .iter_mut()
                .zip(&current)
                .for_each(|(slope, current)| *slope = (*slope - current) / NUDGE);
            slope
        };
        let slopes: Vec<_> = (0..point.len()).map(slope).collect();
        let products = gram(&slopes.iter().chain([&current]).collect::<Vec<_>>());
        let before = sum;
        while damping < 1e6 {
            let mut damped = products.clone();
            damped
                .iter_mut()
                .enumerate()
                .for_each(|(index, row)| row[index] += damping * sum);
            let step = solve(damped);
            let moved: Vec<f64> = point
                .iter()
                .zip(step)
                .map(|(value, step)| value - step)
                .collect();
            let trial = residuals(&moved);
            let trial_sum = dot(&trial, &trial);
            if trial_sum <= sum {
                point.copy_from_slice(&moved);
                (current, sum, damping) = (trial, trial_sum, damping / 5.0);
                break;
            }
            damping *= 8.0;
        }
        if before - sum <= tolerance * sum {
            break;
        }
    }
    sum
}
