//! The lab job's page: the finding, the walls, and how well saturation can be told.

mod accuracy;
mod explanation;
mod timeline;

use labeler::TestedDrive;
use ssdwall_report::{Page, percent};

use crate::evaluate::Method;
use crate::folds::Folds;
use crate::metrics::{Group, Scored};
use crate::model::Model;
use crate::train::Options;
pub(crate) use timeline::Timeline;

/// All that a training run found.
pub(crate) struct Outcome<'a> {
    pub(crate) drives: &'a [TestedDrive],
    pub(crate) model: &'a Model,
    /// All samples first, then each other group that could be scored.
    pub(crate) results: &'a [Scored<'a>],
    /// The groups that could not, and why.
    pub(crate) skipped: &'a [(Group, String)],
    /// The share of all samples that have no label.
    pub(crate) unlabelled_share: f64,
    pub(crate) options: &'a Options,
}

impl Outcome<'_> {
    pub(crate) fn finding(&self) -> String {
        let error = |method| percent(self.results[0].metric(method).error);
        let held_out = match self.options.folds {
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
            "On {held_out} that it had not seen, the model tells saturation from kernel statistics with an error of {} (AUC {:.3}), against {} for %util and {} for a tuned queue threshold.{unlabelled}",
            error(Method::Best),
            self.results[0].metric(Method::Best).auc,
            error(Method::Util),
            error(Method::Queue),
        )
    }

    pub(crate) fn page(&self) -> Page {
        let mut page = walls_only(self.drives, &self.finding());
        accuracy::add(&mut page, self);
        explanation::add(&mut page, self);
        page
    }
}

/// The page up to the walls, which need no model.
pub(crate) fn walls_only(drives: &[TestedDrive], finding: &str) -> Page {
    let mut page = Page::new(match drives {
        [only] => format!("Saturation of {}", only.name),
        _ => format!("Saturation of {} drives", drives.len()),
    });
    page.finding(finding);
    page.finding(labeler::report::finding(drives));
    labeler::report::add_sections(&mut page, drives);
    page
}
