//! The lab job's page: the finding, the walls, and how well saturation can be told.

mod accuracy;
mod explanation;
mod outcome;

use labeler::TestedDrive;
use ssdwall_report::Page;

pub(super) use outcome::Outcome;

/// The whole page.
pub(super) fn page(drives: &[TestedDrive], outcome: &Outcome) -> Page {
    let mut page = walls_only(drives, &outcome.finding());
    accuracy::add(&mut page, outcome);
    explanation::add(&mut page, outcome);
    page
}

/// The page up to the walls, which need no model.
pub(super) fn walls_only(drives: &[TestedDrive], finding: &str) -> Page {
    let mut page = Page::new(match drives {
        [only] => format!("Saturation of {}", only.name),
        _ => format!("Saturation of {} drives", drives.len()),
    });
    labeler::report::add_opening(&mut page, drives);
    page.finding(finding);
    labeler::report::add_sections(&mut page, drives);
    page
}
