//! Verdicts on standard output.

use itertools::Itertools;
use serde::Serialize;
use ssdwall_cli::Column::{self, Number, Text};
use ssdwall_cli::Row;
use ssdwall_kernel::Activity;

use super::verdict::{Note, State, Verdict};

/// One device at one time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    pub(super) time: &'a str,
    pub(super) device: &'a str,
    /// `None` if the device could not be read.
    pub(super) activity: Option<Activity>,
    pub(super) verdict: Verdict,
}

impl Line<'_> {
    /// The queue as its source gives it. The counters leave out what never completes, so for a live
    /// device that has stalled it is the requests in flight.
    pub(super) fn queue_size(&self) -> Option<f64> {
        let activity = self.activity?;
        let stuck = activity
            .in_flight
            .filter(|_| self.verdict.state == State::Stalled);
        Some(stuck.map_or(activity.queue_size, |count| count as f64))
    }
}

/// A [`Line`] under the column names of CSV and JSON.
#[derive(Default, Serialize)]
pub(super) struct PrintedLine<'a> {
    time: &'a str,
    device: &'a str,
    iops: Option<f64>,
    bytes_per_s: Option<u64>,
    util_percent: Option<f64>,
    saturated: Option<u8>,
    probability: Option<f64>,
    headroom_percent: Option<f64>,
    await_ms: Option<f64>,
    queue_size: Option<f64>,
    verdict: State,
    note: Option<String>,
    headroom_low_percent: Option<f64>,
    headroom_high_percent: Option<f64>,
    speed_percent: Option<f64>,
    latency_headroom_percent: Option<f64>,
}

impl<'a> PrintedLine<'a> {
    pub(super) fn new(line: &Line<'a>) -> Self {
        let rounded = |value: f64, decimals: i32| {
            (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
        };
        let percent = |share: Option<f64>| share.map(|share| rounded(100.0 * share, 1));
        let (statistics, verdict) = (
            line.activity.map(|activity| activity.statistics()),
            &line.verdict,
        );
        Self {
            time: line.time,
            device: line.device,
            iops: statistics.map(|s| rounded(s.iops, 2)),
            bytes_per_s: statistics.map(|s| s.bytes_per_s.round() as u64),
            util_percent: statistics.map(|s| rounded(s.util_percent, 2)),
            saturated: verdict.state.is_saturated().map(u8::from),
            probability: verdict
                .probability
                .map(|probability| rounded(probability, 4)),
            headroom_percent: percent(verdict.headroom.likely),
            await_ms: statistics.map(|s| rounded(s.await_ms, 3)),
            queue_size: line.queue_size().map(|queue| rounded(queue, 2)),
            verdict: verdict.state,
            note: verdict.note.as_ref().map(Note::to_string),
            headroom_low_percent: percent(verdict.headroom.low),
            headroom_high_percent: percent(verdict.headroom.high),
            speed_percent: percent(verdict.speed),
            latency_headroom_percent: percent(verdict.latency_headroom),
        }
    }
}

impl Row for PrintedLine<'_> {
    const COLUMNS: &'static [Column] = &[
        Text("time", 8),
        Text("device", 9),
        Number("IOPS", 7),
        Number("MB/s", 7),
        Number("await", 6),
        Number("aqu-sz", 6),
        Number("%util", 5),
        Text("verdict", 11),
        Number("probability", 4),
        Number("%headroom", 3),
        Text("", 0),
    ];

    fn cells(&self) -> Vec<String> {
        let number = |value: Option<f64>, decimals: usize| {
            value.map_or("-".into(), |value| format!("{value:.decimals$}"))
        };
        let headroom = match (self.headroom_percent, self.headroom_low_percent) {
            (None, Some(low)) => format!("{}+", low.floor()),
            (likely, _) => number(likely, 0),
        };
        let to_target = self
            .latency_headroom_percent
            .map(|room| format!("{room:.0}% to the latency target"));
        vec![
            self.time.to_owned(),
            self.device.to_owned(),
            number(self.iops, 0),
            number(self.bytes_per_s.map(|bytes| bytes as f64 / 1e6), 1),
            number(self.await_ms, 2),
            number(self.queue_size, 1),
            number(self.util_percent, 1),
            self.verdict.to_string(),
            number(self.probability, 2),
            headroom,
            to_target.iter().chain(&self.note).join("; "),
        ]
    }
}
