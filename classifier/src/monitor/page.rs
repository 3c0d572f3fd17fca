//! The page for a history: the answer, and then the evidence.

use ssdwall_report::{Page, percent};

use super::summary::{self, Summary};
use super::timeline::Timeline;
use super::verdict::State;

/// Only the fullest devices are drawn.
const MOST_CHARTED: usize = 24;

/// The page of `devices`, the fullest first.
pub(super) fn page(devices: &[(Summary, Timeline)]) -> Page {
    let mut page = Page::new("Saturation over time");
    let summaries = || devices.iter().map(|(summary, _)| summary);
    if devices.len() > 1 {
        let saturated = summaries()
            .filter(|summary| summary.saturated() > 0)
            .count();
        let verb = if saturated == 1 { "was" } else { "were" };
        page.finding(format!(
            "{saturated} of {} devices {verb} saturated at some time.",
            devices.len()
        ));
    }
    if let Some(fullest) = summaries().next() {
        page.finding(fullest.finding());
    }
    summary::table(summaries()).add_to(&mut page);

    let busy = devices
        .iter()
        .filter(|(summary, _)| summary.count(State::Idle) < summary.samples());
    for (index, (summary, timeline)) in busy.take(MOST_CHARTED).enumerate() {
        page.heading(&summary.device);
        if index > 0 {
            page.text(summary.finding());
        }
        let wall = summary
            .limit()
            .map(|(traffic, bound)| (traffic.bytes_per_s(), bound.name()));
        page.charts([timeline.evidence(&summary.device, wall)]);
        page.charts(timeline.charts(&summary.device));
        let notes = summary.notes.iter();
        page.list(notes.map(|(note, &count)| {
            format!("{} of samples: {note}.", percent(summary.share(count)))
        }));
    }
    page.text(format!(
        "A full drive shows as bandwidth that stays level while the queue grows. Each mix of requests has a wall of \
         its own, and the line is that of the mix named above. Up to {MOST_CHARTED} devices that did I/O are drawn. \
         Where samples are too many to draw, the dots are an even choice of them, and each step in time shows the \
         worst of its neighbours."
    ));
    page
}
