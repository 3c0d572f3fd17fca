//! All that a training run found.

use ssdwall_report::percent;

use crate::model::Model;
use crate::train::evaluate::Method;
use crate::train::folds::Folds;
use crate::train::metrics::{Group, Scored};

pub(crate) struct Outcome<'a> {
    pub(crate) model: &'a Model,
    /// All samples first, then each other group that could be scored.
    pub(crate) results: &'a [Scored<'a>],
    /// The groups that could not, and why.
    pub(crate) skipped: &'a [(Group, String)],
    /// The share of all samples that have no label.
    pub(crate) unlabelled_share: f64,
    pub(crate) folds: Folds,
    pub(crate) seed: u64,
}

impl Outcome<'_> {
    pub(crate) fn finding(&self) -> String {
        let error = |method| percent(self.results[0].metric(method).error);
        let held_out = match self.folds {
            Folds::Point => "runs",
            Folds::Shuffled => "samples",
            Folds::BlockSize => "block sizes",
            Folds::Drive => "drives",
        };
        let unlabelled = match self.unlabelled_share {
            0.0 => String::new(),
            share => format!(
                " That leaves out the {} of samples whose true state is not known.",
                percent(share)
            ),
        };
        format!(
            "On {held_out} that it had not seen, the model tells saturation from kernel statistics with an error of \
             {} (AUC {:.3}), against {} for %util and {} for a tuned queue threshold.{unlabelled}",
            error(Method::Best),
            self.results[0].metric(Method::Best).auc,
            error(Method::Util),
            error(Method::Queue),
        )
    }
}
