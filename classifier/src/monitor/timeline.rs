//! A device's verdicts over time, in bounded memory, and their charts.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use ssdwall_report::{Axis, Chart, Series};

use super::row::Line;

/// Samples are merged into at most this many stretches.
const MOST_STRETCHES: usize = 1000;

#[derive(Debug, Default)]
pub(super) struct Timeline {
    stretches: Vec<Stretch>,
    /// How many times the stretches have been merged in pairs.
    halvings: u32,
}

/// The worst of some neighbouring samples. What is not known is NaN.
#[derive(Clone, Debug)]
struct Stretch {
    time: String,
    first: u64,
    samples: u64,
    is_saturated: bool,
    headroom: f64,
    headroom_low: f64,
    util_percent: f64,
    bytes_per_s: f64,
    /// The queue, bandwidth and verdict of its first sample.
    example: (f64, f64, bool),
}

impl Stretch {
    fn join(&mut self, next: &Self) {
        self.samples += next.samples;
        self.is_saturated |= next.is_saturated;
        self.headroom = self.headroom.min(next.headroom);
        self.headroom_low = self.headroom_low.min(next.headroom_low);
        self.util_percent = self.util_percent.max(next.util_percent);
        self.bytes_per_s = self.bytes_per_s.max(next.bytes_per_s);
    }
}

impl Timeline {
    pub(super) fn add(&mut self, line: &Line) {
        let (verdict, activity) = (&line.verdict, line.activity.unwrap_or_default());
        let (is_saturated, bytes_per_s) = (
            verdict.state.is_saturated() == Some(true),
            activity.traffic.bytes_per_s(),
        );
        let mut sample = Stretch {
            time: String::new(),
            first: self
                .stretches
                .last()
                .map_or(0, |last| last.first + last.samples),
            samples: 1,
            is_saturated,
            headroom: verdict.headroom.likely.unwrap_or(f64::NAN),
            headroom_low: verdict.headroom.low.unwrap_or(f64::NAN),
            util_percent: activity.util_percent,
            bytes_per_s,
            example: (activity.queue_size, bytes_per_s, is_saturated),
        };
        match self.stretches.last_mut() {
            Some(last) if last.samples < 1 << self.halvings => last.join(&sample),
            _ => {
                line.time.clone_into(&mut sample.time);
                self.stretches.push(sample);
            }
        }
        if self.stretches.len() > MOST_STRETCHES {
            self.stretches = self.stretches.chunks(2).map(joined).collect();
            self.halvings += 1;
        }
    }

    /// Bandwidth against queue, with the `wall` in bytes per second and its name.
    pub(super) fn evidence(&self, device: &str, wall: Option<(f64, &str)>) -> Chart {
        let dots = |wanted: bool| {
            let examples = self.stretches.iter().map(|stretch| stretch.example);
            let chosen = examples.filter(|&(_, _, is_saturated)| is_saturated == wanted);
            Series::dots(chosen.map(|(queue, bytes_per_s, _)| (queue, bytes_per_s / 1e6)))
        };
        Chart::new(
            format!("{device}: bandwidth against queue"),
            Axis::log2("Queue size"),
            Axis::from_zero("MB/s"),
        )
        .with(dots(false).label("not saturated"))
        .with(dots(true).colour(1).label("saturated"))
        .with_all(wall.map(|(bytes_per_s, name)| {
            Series::level(bytes_per_s / 1e6).grey().dashed().label(name)
        }))
        .wide()
    }

    pub(super) fn charts(&self, device: &str) -> [Chart; 2] {
        // Times are shown as the log printed them, since its order of day and month cannot be known.
        let marked = self
            .stretches
            .iter()
            .skip(self.stretches.len() / 10)
            .step_by(self.stretches.len().div_ceil(5));
        let marks: Arc<BTreeMap<u64, String>> = Arc::new(
            marked
                .map(|stretch| (stretch.first, stretch.time.clone()))
                .collect(),
        );
        let time = || {
            let marks = Arc::clone(&marks);
            Axis::linear("Time")
                .ticks(marks.keys().map(|&at| at as f64).collect_vec())
                .labels(move |at| marks.get(&(at as u64)).cloned().unwrap_or_default())
        };
        let line = |value: fn(&Stretch) -> f64| {
            Series::line(
                self.stretches
                    .iter()
                    .map(|stretch| (stretch.first as f64, value(stretch))),
            )
        };
        let spells = self
            .stretches
            .chunk_by(|a, b| a.is_saturated == b.is_saturated)
            .map(joined);
        let boxes = spells.filter(|spell| spell.is_saturated).map(|spell| {
            let start = spell.first as f64 - 0.5;
            [(start, 102.0), (start + spell.samples as f64, 110.0)]
        });
        [
            Chart::new(
                format!("{device}: headroom and %util"),
                time(),
                Axis::linear("Percent").range(0.0..110.0),
            )
            .with(Series::boxes(boxes).colour(1).label("saturated"))
            .with(
                line(|stretch| stretch.util_percent.min(100.0))
                    .grey()
                    .label("%util"),
            )
            .with(
                line(|stretch| 100.0 * stretch.headroom_low)
                    .colour(5)
                    .label("headroom, at least"),
            )
            .with(line(|stretch| 100.0 * stretch.headroom).label("headroom")),
            Chart::new(
                format!("{device}: bandwidth"),
                time(),
                Axis::from_zero("MB/s"),
            )
            .with(line(|stretch| stretch.bytes_per_s / 1e6).colour(2)),
        ]
        .map(|chart| chart.wide().height(260))
    }
}

/// One stretch for several, of which there is at least one.
fn joined(stretches: &[Stretch]) -> Stretch {
    let mut whole = stretches[0].clone();
    stretches[1..].iter().for_each(|next| whole.join(next));
    whole
}
