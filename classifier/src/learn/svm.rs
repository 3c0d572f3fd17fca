//! The RBF support vector machine, with C and gamma from a grid search.

use ssdwall_svm::{Params, Svm};

use super::examples::Examples;
use super::scaler::Scaler;
use super::tuning::{Calibration, choose};

/// The values of C that are tried.
pub const COSTS: [f64; 3] = [1.0, 10.0, 100.0];
/// The values of gamma that are tried.
pub const GAMMAS: [f64; 3] = [0.01, 0.1, 1.0];
/// A fit's time grows with the square of its rows, and noisy labels multiply it. Beyond this many rows,
/// it takes [`SUBSAMPLE_ROWS`] of them.
pub const MOST_ROWS: usize = 30_000;
/// A subsample that is quick to fit, however noisy its labels.
pub const SUBSAMPLE_ROWS: usize = 8_000;

/// A fitted machine with the scaling of its features.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Its C and gamma.
    pub params: Params,
    scaler: Scaler,
    svm: Svm,
}

impl Machine {
    /// A machine for each of the rising `costs`.
    pub fn path(examples: &Examples, gamma: f64, costs: &[f64]) -> Vec<Self> {
        let scaler = Scaler::fit(&examples.rows, examples.width);
        let params = |c| Params::new(c, gamma);
        let svms = Svm::classifier_path(
            &scaler.apply(&examples.rows),
            examples.width,
            &examples.labels,
            &params(1.0),
            costs,
        );
        svms.into_iter()
            .zip(costs)
            .map(|(svm, &c)| Self {
                params: params(c),
                scaler: scaler.clone(),
                svm,
            })
            .collect()
    }

    /// The decision value of each row.
    pub fn scores(&self, rows: &[f64]) -> Vec<f64> {
        self.svm.predict(&self.scaler.apply(rows))
    }
}

/// The machine whose C and gamma do best on the examples' folds.
pub fn tuned(examples: &Examples) -> (Machine, Calibration) {
    let is_large = examples.labels.len() > MOST_ROWS;
    let examples = examples.thinned(if is_large { SUBSAMPLE_ROWS } else { MOST_ROWS });
    let choice = choose(&examples, |seen, unseen| {
        let grid = GAMMAS
            .iter()
            .flat_map(|&gamma| Machine::path(seen, gamma, &COSTS));
        grid.map(|machine| machine.scores(unseen)).collect()
    });
    let (gamma, cost) = (
        GAMMAS[choice.candidate / COSTS.len()],
        choice.candidate % COSTS.len(),
    );
    let mut path = Machine::path(&examples, gamma, &COSTS[..=cost]);
    (path.swap_remove(cost), choice.calibration)
}
