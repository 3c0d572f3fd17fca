//! The model that `model.json` uses: a logistic regression and boosted trees, blended as does best
//! within the training samples.

use std::collections::BTreeMap;
use std::fmt;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};
use ssdwall_trees::{Ensemble, Loss, Params};

use crate::corpus::Sample;
use crate::features;
use crate::folds::{self, Folds};
use crate::learn::lasso::{self, Lasso};
use crate::learn::{Calibration, Examples, choose, probability};
use crate::profile::{self, Ratios, Run};

/// More rows than this no longer change a fit, so beyond it a subsample is taken.
pub(crate) const MOST_ROWS: usize = 50_000;
/// The trees' share of the blend. Of equals, the first is taken.
const TREE_SHARES: [f64; 3] = [0.5, 0.0, 1.0];
/// Without open-loop points, one imagined burst is added for this many samples.
const SAMPLES_PER_BURST: usize = 8;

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
    /// Learns to score samples against the profile of their drive, which the `unlabelled` runs sharpen.
    ///
    /// A profile fits the points that it came from better than any that it will meet. So each sample's
    /// features come from a profile that was made without the sample's point.
    pub(crate) fn measured(samples: &[&Sample], unlabelled: &[Run], seed: u64) -> Self {
        let runs = Run::all(samples.iter().copied());
        let folds = Folds::Point.deal(samples, seed);
        let fold_of: BTreeMap<usize, u8> = samples
            .iter()
            .map(|sample| sample.point)
            .zip(folds.iter().copied())
            .collect();
        let without = |fold: u8| {
            profile::fit(
                runs.iter()
                    .filter(|run| fold_of[&run.point] != fold)
                    .chain(unlabelled)
                    .copied(),
            )
        };
        let profiles = (0..=folds.iter().copied().max().unwrap_or(0))
            .map(without)
            .collect_vec();

        let lacks_bursts = !samples.iter().any(|sample| sample.is_open_loop);
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rows = Vec::new();
        for (sample, &fold, inner) in izip!(samples, &folds, folds::inner(&folds)) {
            if let Some(profile) = profiles[usize::from(fold)].get(&sample.drive) {
                let ratios = profile.ratios(&sample.statistics);
                rows.push((features::queueing(&ratios), sample.saturated, inner));
                if lacks_bursts && rng.usize(..SAMPLES_PER_BURST) == 0 {
                    rows.push((features::queueing(&burst(ratios, &mut rng)), false, inner));
                }
            }
        }
        Self::fit(
            &Examples::new(rows),
            features::QUEUEING_INCREASING,
            &TREE_SHARES,
        )
    }

    /// Learns to score samples of drives that have no profile. Drives differ by orders of magnitude, over
    /// which a regression extrapolates wildly, so only the trees count.
    pub(crate) fn general(samples: &[&Sample], seed: u64) -> Self {
        let folds = Folds::Drive
            .assign(samples, seed)
            .unwrap_or_else(|_| Folds::Point.deal(samples, seed));
        let rows = samples
            .iter()
            .zip(folds::inner(&folds))
            .map(|(sample, fold)| {
                (
                    features::general(&sample.statistics),
                    sample.saturated,
                    fold,
                )
            });
        Self::fit(&Examples::new(rows), features::GENERAL_INCREASING, &[1.0])
    }

    fn fit(examples: &Examples, increasing: &[usize], shares: &[f64]) -> Self {
        let examples = examples.thinned(MOST_ROWS);
        let choice = choose(&examples, |seen, unseen| {
            Learners::fit(seen, increasing).blends(unseen, shares)
        });
        Self {
            tree_share: shares[choice.candidate],
            calibration: choice.calibration,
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
        let targets = seen
            .labels
            .iter()
            .map(|&label| f64::from(label))
            .collect_vec();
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
            trees: Ensemble::fit(&seen.rows, seen.width, &targets, &params),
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

/// A sample of random arrivals on a drive with room, as queueing theory gives it: at a used share `u`,
/// bursts lengthen the queue by up to `u / (1 - u)`. A sweep at fixed loads never shows this, and a model
/// of one alone would take every long queue for saturation.
fn burst(like: Ratios, rng: &mut fastrand::Rng) -> Ratios {
    let bandwidth = 0.9 - 0.5 * rng.f64().powi(2);
    let wait = (1.0 / (1.0 - bandwidth)).powf(rng.f64());
    Ratios {
        bandwidth,
        wait,
        queue: bandwidth * wait,
        ..like
    }
}
