//! The walls' part of a report.

mod charts;
mod comparison;
mod datasheet;
mod drive;
mod finding;
mod ranking;

use ssdwall_report::Page;

use crate::drive::TestedDrive;
use crate::wall::Method;

pub(crate) use datasheet::{Datasheet, latency_wall_cell};
pub use finding::finding;

/// Adds what a report opens with: one drive's datasheet, or several drives side by side.
pub fn add_opening(page: &mut Page, drives: &[TestedDrive]) {
    page.finding(finding(drives));
    match drives {
        [] => {}
        [only] => drive::add_datasheet(page.heading("Datasheet"), only),
        _ => comparison::add(page, drives),
    }
}

/// Adds each drive's method, curves and excluded points.
pub fn add_sections(page: &mut Page, drives: &[TestedDrive]) {
    match drives {
        [] => return,
        [only] => drive::add(page, only, Page::heading),
        _ => add_each(page, drives),
    }
    page.heading("How walls are found").text(
        "Queue depth is the number of requests outstanding over all of fio's jobs; the tables call it \
         load. Where one depth was run in several ways, the best speaks for the drive.",
    );
    page.text(match drives[0].method {
        Some(Method::Sustained) => {
            "A wall is the highest bandwidth that a curve sustains, and its critical depth is the \
             lowest that gives 95% of it. Intervals are 95% ones; that of the critical depth also \
             covers the depths that were not measured. A sample is labelled saturated from the \
             top of that interval on, and unsaturated below it; inside it, it gets no label."
        }
        Some(Method::Slope) => {
            "By the slope rule of Kim, Park and Park, the critical depth is the first after which \
             each doubling of depth adds under 5%, on the plateau after any jump. The wall is that \
             plateau's mean, and its interval is the plateau's range. A sample is labelled \
             saturated from the critical depth on."
        }
        None => "These walls were stored without the name of the method that found them.",
    });
}

fn add_each(page: &mut Page, drives: &[TestedDrive]) {
    page.heading("Each drive");
    let mut drawn = 0;
    for (shown, drive) in drives.iter().enumerate() {
        if drawn >= charts::MAX_DRAWN_CURVES {
            page.caution(format!(
                "The other {} drives are in walls.csv. For a drive's curves, run ssd-labeler on it alone.",
                drives.len() - shown
            ));
            break;
        }
        page.folded(&drive.name, |page| {
            drive::add_datasheet(page.subheading("Datasheet"), drive);
            drive::add(page, drive, Page::subheading);
        });
        drawn += drive.curves.len().max(5);
    }
}
