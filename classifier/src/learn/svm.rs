//! The RBF support vector machine, with C and gamma from a grid search.

use ssdwall_svm::Svm;

use super::examples::Examples;
use super::scaler::Scaler;
use super::tuning::choose;

/// The values of C that are tried.
pub const COSTS: [f64; 3] = [1.0, 10.0, 100.0];
/// The values of gamma that are tried.
pub const GAMMAS: [f64; 3] = [0.01, 0.1, 1.0];
/// A fit's time grows with the square of its rows, and noisy labels multiply it. Beyond this many rows,
/// it takes [`SUBSAMPLE_ROWS`] of them.
pub const MOST_ROWS: usize = 30_000;
/// A subsample that is quick to fit, however noisy its labels.
pub const SUBSAMPLE_ROWS: usize = 8_000;

/// The C and gamma that do best on the examples' folds, and the log odds that they give the `unseen` rows.
pub fn tuned(examples: &Examples, unseen: &[f64]) -> ([f64; 2], Vec<f64>) {
    let is_large = examples.labels.len() > MOST_ROWS;
    let examples = examples.thinned(if is_large { SUBSAMPLE_ROWS } else { MOST_ROWS });
    let (best, calibration) = choose(&examples, |seen, unseen| {
        let at_gamma = |&gamma: &f64| scores(seen, unseen, gamma, &COSTS);
        GAMMAS.iter().flat_map(at_gamma).collect()
    });
    let (gamma, cost) = (GAMMAS[best / COSTS.len()], best % COSTS.len());
    let scores = scores(&examples, unseen, gamma, &COSTS[..=cost]).swap_remove(cost);
    ([COSTS[cost], gamma], calibration.apply(scores))
}

/// The decision values of the `unseen` rows, for each of the rising `costs`.
fn scores(seen: &Examples, unseen: &[f64], gamma: f64, costs: &[f64]) -> Vec<Vec<f64>> {
    let scaler = Scaler::fit(&seen.rows, seen.width);
    let (rows, unseen) = (scaler.apply(&seen.rows), scaler.apply(unseen));
    let svms = Svm::classifiers(&rows, seen.width, &seen.labels, gamma, costs);
    svms.iter().map(|svm| svm.predict(&unseen)).collect()
}
