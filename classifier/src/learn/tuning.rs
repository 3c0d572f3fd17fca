//! The choice among candidates by inner cross-validation, and the calibration of its scores.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::examples::Examples;
use super::lasso::{self, Lasso};
use super::roc;

/// A later candidate, which is the more complex one, must beat an earlier one's AUC by this.
const WORTHWHILE_AUC: f64 = 1e-4;

/// Holds out each fold in turn, and picks the candidate whose held-out scores have the highest AUC.
/// `score` fits every candidate to its first argument, and returns each one's scores for the second.
/// Returns the best one's position, and its calibration, learned from rows that it had not seen.
pub fn choose(
    examples: &Examples,
    score: impl Fn(&Examples, &[f64]) -> Vec<Vec<f64>> + Sync,
) -> (usize, Calibration) {
    let folds = examples
        .folds
        .iter()
        .copied()
        .unique()
        .sorted()
        .collect_vec();
    let hold_out = |fold: u8| {
        let unseen = examples.filter(|row| examples.folds[row] == fold);
        (
            score(
                &examples.filter(|row| examples.folds[row] != fold),
                &unseen.rows,
            ),
            unseen.labels,
        )
    };
    let (scores, labels): (Vec<_>, Vec<_>) = folds.into_par_iter().map(hold_out).unzip();
    let labels = labels.concat();
    let pooled = |candidate: usize| {
        scores
            .iter()
            .flat_map(|fold| &fold[candidate])
            .copied()
            .collect_vec()
    };

    let candidates = 0..scores.first().map_or(0, Vec::len);
    let aucs = candidates
        .map(|candidate| roc::auc(&pooled(candidate), &labels))
        .collect_vec();
    let best = aucs.iter().copied().fold(0.0, f64::max);
    let candidate = aucs
        .iter()
        .position(|&auc| auc >= best - WORTHWHILE_AUC)
        .unwrap_or(0);
    (candidate, Calibration::fit(&pooled(candidate), &labels))
}

/// The regression whose penalty does best on the examples' folds.
pub fn tuned_lasso(examples: &Examples) -> (Lasso, Calibration) {
    let (examples, lambdas) = (&examples.thinned(lasso::MOST_ROWS), lasso::lambdas());
    let fit = |seen: &Examples, lambdas: &[f64]| {
        lasso::path(&seen.rows, seen.width, &seen.labels, lambdas)
    };
    let (best, calibration) = choose(examples, |seen, unseen| {
        fit(seen, &lambdas)
            .iter()
            .map(|lasso| lasso.scores(unseen))
            .collect()
    });
    (
        fit(examples, &lambdas[..=best]).swap_remove(best),
        calibration,
    )
}

/// Platt's scaling of a score to log odds, taking both labels as equally likely beforehand: how much of
/// a sweep was saturated says nothing of a drive in service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    slope: f64,
    offset: f64,
}

impl Calibration {
    fn fit(scores: &[f64], labels: &[bool]) -> Self {
        // A slight penalty keeps the slope finite when the scores part the labels perfectly.
        let line: Lasso =
            lasso::path(scores, 1, labels, &[0.05 / labels.len().max(1) as f64]).remove(0);
        let [at_zero, at_one] = [0.0, 1.0].map(|score| line.scores(&[score])[0]);
        Self {
            slope: at_one - at_zero,
            offset: at_zero - lasso::prior_log_odds(labels),
        }
    }

    /// The log odds of saturation at each score.
    pub fn apply(&self, mut scores: Vec<f64>) -> Vec<f64> {
        scores
            .iter_mut()
            .for_each(|score| *score = self.slope * *score + self.offset);
        scores
    }
}

/// The probability that log odds stand for.
pub fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
