//! The model that `model.json` uses: whichever learner does best within the training samples.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ssdwall_trees::{Ensemble, Loss, Params};

use crate::corpus::Sample;
use crate::features;
use crate::folds::{self, Folds};
use crate::learn::lasso::{self, Lasso};
use crate::learn::{Calibration, Examples, choose};
use crate::profile::{Profile, Run};

/// More rows than this no longer change a fit, so beyond it a subsample is taken.
pub(crate) const MOST_ROWS: usize = 50_000;

/// Each drive's profile, by the drive's position.
pub(crate) type Profiles = BTreeMap<usize, Profile>;

/// A fitted learner with its calibration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scorer {
    learner: Learner,
    calibration: Calibration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Learner {
    Logistic(Lasso),
    Trees(Ensemble),
}

type Candidate<'a> = &'a (dyn Fn(&Examples) -> Learner + Sync);

impl Scorer {
    /// Learns to score samples against the profile of their drive.
    ///
    /// A profile fits the points that it came from better than any that it will meet. So each sample's
    /// features come from a profile that was made without the sample's point.
    pub(crate) fn measured(samples: &[&Sample], seed: u64) -> Self {
        let runs = Run::all(samples);
        let folds = Folds::Point.deal(samples, seed);
        let fold_of: BTreeMap<usize, u8> = samples
            .iter()
            .map(|sample| sample.point)
            .zip(folds.iter().copied())
            .collect();
        let without = |fold: u8| {
            profiles(
                &runs
                    .iter()
                    .filter(|run| fold_of[&run.point] != fold)
                    .copied()
                    .collect_vec(),
            )
        };
        let (whole, crossed) = (
            profiles(&runs),
            (0..=folds.iter().copied().max().unwrap_or(0))
                .map(without)
                .collect_vec(),
        );
        let rows = itertools::izip!(samples, &folds, folds::inner(&folds)).filter_map(
            |(sample, &fold, inner)| {
                let profile = crossed[usize::from(fold)]
                    .get(&sample.drive)
                    .or(whole.get(&sample.drive))?;
                Some((
                    features::queueing(&sample.statistics, profile),
                    sample.saturated,
                    inner,
                ))
            },
        );
        Self::choose(
            &Examples::new(rows),
            &[&|seen| trees(seen, vec![0, 1, 2, 3]), &logistic],
        )
    }

    /// Learns to score samples of drives that have no profile, choosing by how well each drive is told
    /// from the others.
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
        Self::choose(
            &Examples::new(rows),
            &[&logistic, &|seen| trees(seen, vec![0])],
        )
    }

    fn choose(examples: &Examples, candidates: &[Candidate]) -> Self {
        let examples = examples.thinned(MOST_ROWS);
        let choice = choose(&examples, |seen, unseen| {
            candidates
                .iter()
                .map(|fit| fit(seen).scores(unseen))
                .collect()
        });
        Self {
            learner: candidates[choice.candidate](&examples),
            calibration: choice.calibration,
        }
    }

    /// The log odds of saturation, for one row of features.
    pub(crate) fn log_odds(&self, row: &[f64]) -> f64 {
        self.calibration.apply(self.learner.scores(row))[0]
    }

    pub(crate) fn probability(&self, row: &[f64]) -> f64 {
        crate::learn::probability(self.log_odds(row))
    }

    /// Whether a scorer that was read from a file can score rows of this width.
    pub(crate) fn accepts(&self, width: usize) -> bool {
        match &self.learner {
            Learner::Logistic(lasso) => lasso.accepts(width),
            Learner::Trees(trees) => trees.accepts(width),
        }
    }
}

impl fmt::Display for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.learner {
            Learner::Logistic(_) => "logistic regression",
            Learner::Trees(_) => "boosted trees",
        })
    }
}

impl Learner {
    fn scores(&self, rows: &[f64]) -> Vec<f64> {
        match self {
            Self::Logistic(lasso) => lasso.scores(rows),
            Self::Trees(trees) => trees.predict(rows),
        }
    }
}

fn logistic(seen: &Examples) -> Learner {
    Learner::Logistic(lasso::path(&seen.rows, seen.width, &seen.labels, &[1e-3]).remove(0))
}

fn trees(seen: &Examples, increasing: Vec<usize>) -> Learner {
    let targets = seen
        .labels
        .iter()
        .map(|&label| f64::from(label))
        .collect_vec();
    let params = Params {
        rounds: 60,
        learning_rate: 0.2,
        max_depth: 3,
        min_leaf: 10,
        increasing,
        ..Params::new(Loss::Logistic)
    };
    Learner::Trees(Ensemble::fit(&seen.rows, seen.width, &targets, &params))
}

/// The profile of each drive that has a saturated run.
pub(crate) fn profiles(runs: &[Run]) -> Profiles {
    let drives = runs.chunk_by(|a, b| a.drive == b.drive);
    drives
        .filter_map(|runs| Some((runs[0].drive, Profile::fit(runs)?)))
        .collect()
}
