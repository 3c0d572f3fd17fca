//! Nested cross-validation: every sample is scored by models that were scaled, tuned and fitted without
//! its fold.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use derive_more::Display;
use rayon::prelude::*;
use serde::Serialize;
use ssdwall_kernel::Statistics;

use super::anchors::{self, Run};
use super::best;
use super::folds;
use super::sample::Sample;
use crate::learn::{Examples, forest, roc, svm, tuning};
use crate::model::features;

/// `%util` claims to be the used share of the drive, so it is held to the share that defines saturation.
pub(crate) const BUSY_PERCENT: f64 = 100.0 * ssdwall_dataset::SATURATED_SHARE;
/// The queue size above which node_exporter's stock alert fires.
const STOCK_ALERT_QUEUE: f64 = 10.0;

/// A way to tell saturation.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "lowercase")]
pub enum Method {
    /// What `model.json` uses.
    #[default]
    Best,
    /// The paper's L1 logistic regression.
    Lasso,
    /// The paper's RBF SVM.
    Svm,
    /// A random forest on the same statistics.
    Forest,
    /// `%util`.
    Util,
    /// The best single threshold on the queue size.
    Queue,
    /// A queue size above 10, on any drive.
    Queue10,
}

impl Method {
    /// Every method, in the order of reports.
    pub const ALL: [Self; 7] = [
        Self::Best,
        Self::Lasso,
        Self::Svm,
        Self::Forest,
        Self::Util,
        Self::Queue,
        Self::Queue10,
    ];
}

/// What a method said of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Call {
    /// Higher is more saturated: log odds, the forest's share of votes, or the statistic itself for the rivals.
    pub score: f32,
    /// Whether it called the sample saturated.
    pub saturated: bool,
}

/// Samples with the fold of each.
#[derive(Clone, Debug, Default)]
pub struct Folded<'a> {
    /// The samples.
    pub samples: Vec<&'a Sample>,
    /// The fold that holds each one out.
    pub folds: Vec<u8>,
    pub(crate) unlabelled: &'a [Run],
}

impl Folded<'_> {
    /// The samples for which `keep`, given a sample and its fold, is true.
    pub fn filter(&self, keep: impl Fn(&Sample, u8) -> bool) -> Self {
        let pairs = self.samples.iter().copied().zip(self.folds.iter().copied());
        let (samples, folds) = pairs.filter(|&(sample, fold)| keep(sample, fold)).unzip();
        Self {
            samples,
            folds,
            ..*self
        }
    }

    /// Each sample's label.
    pub fn labels(&self) -> Vec<bool> {
        self.samples.iter().map(|sample| sample.saturated).collect()
    }

    /// The samples' features, with folds for tuning.
    pub fn examples(&self, features: features::Features) -> Examples {
        folds::examples(&self.samples, &self.folds, features)
    }

    /// Each sample's call by `method`, trained on the other folds.
    pub fn cross_validate(&self, method: Method, seed: u64) -> Vec<Call> {
        let hold_out = |fold: u8| {
            let (seen, unseen) = (
                self.filter(|_, other| other != fold),
                self.filter(|_, other| other == fold),
            );
            seen.call(method, &unseen.samples, seed).into_iter()
        };
        let last = self.folds.iter().copied().max().unwrap_or(0);
        let mut calls: Vec<_> = (0..=last).into_par_iter().map(hold_out).collect();
        self.folds
            .iter()
            .filter_map(|&fold| calls[usize::from(fold)].next())
            .collect()
    }

    /// Trains `method` on these samples, and calls the `unseen` ones.
    fn call(&self, method: Method, unseen: &[&Sample], seed: u64) -> Vec<Call> {
        let queue = |statistics: &Statistics| [statistics.queue_size];
        let (scores, threshold) = match method {
            _ if unseen.is_empty() => Default::default(),
            Method::Best => (self.best_scores(unseen, seed), 0.0),
            Method::Lasso => {
                let (lasso, calibration) = tuning::tuned_lasso(&self.examples(features::paper));
                let scores = lasso.scores(&rows(unseen, features::paper));
                (calibration.apply(scores), 0.0)
            }
            Method::Svm => {
                let seen = self.examples(features::general);
                (svm::tuned(&seen, &rows(unseen, features::general)).1, 0.0)
            }
            Method::Forest => {
                let votes = forest::votes(
                    &self.examples(features::paper),
                    &rows(unseen, features::paper),
                    seed,
                );
                (votes.expect("there are rows, and all are finite"), 0.5)
            }
            Method::Util => (rows(unseen, |all| [all.util_percent]), BUSY_PERCENT),
            Method::Queue => {
                let threshold = roc::best_threshold(&rows(&self.samples, queue), &self.labels());
                (rows(unseen, queue), threshold)
            }
            Method::Queue10 => (rows(unseen, queue), STOCK_ALERT_QUEUE.next_up()),
        };
        scores
            .into_iter()
            .map(|score| Call {
                score: score as f32,
                saturated: score >= threshold,
            })
            .collect()
    }

    /// The means of these samples' points, and of those without a label.
    pub(super) fn runs(&self) -> impl Iterator<Item = Run> {
        let labelled = Run::all(self.samples.iter().copied());
        labelled.into_iter().chain(self.unlabelled.iter().copied())
    }

    fn best_scores(&self, unseen: &[&Sample], seed: u64) -> Vec<f64> {
        let profiles = anchors::profiles(self.runs(), &BTreeMap::new());
        let measured = LazyCell::new(|| best::measured(&self.samples, self.unlabelled, seed));
        let general = LazyCell::new(|| best::general(&self.samples, seed));
        let score = |sample: &Sample| {
            let profile = profiles.get(&sample.drive);
            match profile.and_then(|profile| profile.standing(&sample.statistics.activity())) {
                Some(standing) => measured.log_odds(&features::queueing(&standing)),
                None => general.log_odds(&features::general(&sample.statistics)),
            }
        };
        unseen.iter().copied().map(score).collect()
    }
}

/// The samples' `features`, one row after another.
fn rows<const N: usize>(samples: &[&Sample], features: fn(&Statistics) -> [f64; N]) -> Vec<f64> {
    let row = |sample: &&Sample| features(&sample.statistics);
    samples.iter().flat_map(row).collect()
}
