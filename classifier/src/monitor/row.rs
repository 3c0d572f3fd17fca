//! Verdicts on standard output.

use serde::Serialize;
use ssdwall_cli::Column::{self, Number, Text};
use ssdwall_cli::Row;
use ssdwall_kernel::Statistics;

use super::verdict::{State, Verdict};

/// One device at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) time: &'a str,
    pub(crate) device: &'a str,
    /// `None` if the device could not be read.
    pub(crate) statistics: Option<Statistics>,
    pub(crate) verdict: Verdict,
}

/// A [`Line`] under the column names of CSV and JSON.
#[derive(Default, Serialize)]
pub(crate) struct PrintedLine<'a> {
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
}

impl<'a> PrintedLine<'a> {
    pub(crate) fn new(
        &Line {
            time,
            device,
            statistics,
            verdict,
        }: &Line<'a>,
    ) -> Self {
        let rounded = |value: f64, decimals: i32| {
            (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
        };
        Self {
            time,
            device,
            iops: statistics.map(|s| rounded(s.iops, 2)),
            bytes_per_s: statistics.map(|s| s.bytes_per_s.round() as u64),
            util_percent: statistics.map(|s| rounded(s.util_percent, 2)),
            saturated: verdict.state.is_saturated().map(u8::from),
            probability: verdict
                .probability
                .map(|probability| rounded(probability, 4)),
            headroom_percent: verdict.headroom.map(|share| rounded(100.0 * share, 1)),
            await_ms: statistics.map(|s| rounded(s.await_ms, 3)),
            queue_size: statistics.map(|s| rounded(s.queue_size, 2)),
            verdict: verdict.state,
            note: verdict.note.map(|note| note.to_string()),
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
            number(self.headroom_percent, 0),
            self.note.clone().unwrap_or_default(),
        ]
    }
}
