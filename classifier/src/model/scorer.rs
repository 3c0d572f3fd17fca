//! The model that `model.json` uses: a logistic regression and boosted trees, blended as does best
//! within the training samples.

use std::fmt;

use serde::{Deserialize, Serialize};
use ssdwall_trees::{Ensemble, Loss, Params};

use crate::learn::lasso::{self, Lasso};
use crate::learn::{Calibration, Examples, choose, probability};

/// More rows than this no longer change a fit, so beyond it a subsample is taken.
pub(crate) const MOST_ROWS: usize = 50_000;

/// A fitted blend with its calibration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scorer {
    tree_share: f64,
    calibration: Calibration,
    learners: Learners,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Learners {
    logistic: Lasso,
    trees: Ensemble,
}

impl Scorer {
    /// Fits to `examples`, whose `increasing` features can only mean more saturation, with the best of
    /// the trees' `shares`.
    pub(crate) fn fit(examples: &Examples, increasing: &[usize], shares: &[f64]) -> Self {
        let examples = examples.thinned(MOST_ROWS);
        let (best, calibration) = choose(&examples, |seen, unseen| {
            Learners::fit(seen, increasing).blends(unseen, shares)
        });
        Self {
            tree_share: shares[best],
            calibration,
            learners: Learners::fit(&examples, increasing),
        }
    }

    /// The log odds of saturation, for one row of features.
    pub(crate) fn log_odds(&self, row: &[f64]) -> f64 {
        self.calibration
            .apply(self.learners.blends(row, &[self.tree_share]).concat())[0]
    }

    pub(crate) fn probability(&self, row: &[f64]) -> f64 {
        probability(self.log_odds(row))
    }

    /// Whether a scorer that was read from a file can score rows of this width.
    pub(crate) fn accepts(&self, width: usize) -> bool {
        self.learners.logistic.accepts(width) && self.learners.trees.accepts(width)
    }
}

impl fmt::Display for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.tree_share {
            0.0 => "logistic regression",
            1.0 => "boosted trees",
            _ => "logistic regression with boosted trees",
        })
    }
}

impl Learners {
    fn fit(seen: &Examples, increasing: &[usize]) -> Self {
        let params = Params {
            rounds: 40,
            learning_rate: 0.25,
            max_depth: 3,
            min_leaf: 10,
            increasing: increasing.to_vec(),
            ..Params::new(Loss::Logistic)
        };
        Self {
            logistic: lasso::path(&seen.rows, seen.width, &seen.labels, &[2e-3]).remove(0),
            trees: Ensemble::fit(&seen.rows, seen.width, &seen.targets(), &params),
        }
    }

    /// The rows' scores under each of the trees' `shares`.
    fn blends(&self, rows: &[f64], shares: &[f64]) -> Vec<Vec<f64>> {
        let (logistic, trees) = (self.logistic.scores(rows), self.trees.predict(rows));
        let blend = |share: &f64| {
            logistic
                .iter()
                .zip(&trees)
                .map(|(a, b)| (1.0 - share) * a + share * b)
                .collect()
        };
        shares.iter().map(blend).collect()
    }
}
