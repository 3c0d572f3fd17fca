//! smartcore's random forest, a rival to the paper's two models.

use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;

use super::examples::Examples;

/// The trees in the forest.
pub const TREES: usize = 16;
/// A larger training set is subsampled to this many rows.
pub const MOST_ROWS: usize = 2_000;

/// For each of the `unseen` rows, the share of trees that call it true. Regression trees on labels of
/// 0 and 1 make the splits that the Gini index would.
pub fn votes(seen: &Examples, unseen: &[f64], seed: u64) -> Result<Vec<f64>, Failed> {
    let seen = seen.thinned(MOST_ROWS);
    let matrix =
        |rows: &[f64]| DenseMatrix::new(rows.len() / seen.width, seen.width, rows.to_vec(), false);
    let parameters = RandomForestRegressorParameters::default()
        .with_n_trees(TREES)
        .with_seed(seed);
    RandomForestRegressor::fit(&matrix(&seen.rows)?, &seen.targets(), parameters)?
        .predict(&matrix(unseen)?)
}
