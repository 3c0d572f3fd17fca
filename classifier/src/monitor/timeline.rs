//! The page of `predict`: when each device was saturated, and how much room it had.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use ssdwall_report::{Axis, Chart, Page, Series, bandwidth, percent};

use super::row::Line;
use super::verdict::{Note, State};

/// A device's samples are merged into at most this many stretches, so memory does not grow with a log.
const MOST_STRETCHES: usize = 1000;
/// Only the most saturated devices are drawn.
const MOST_CHARTED: usize = 24;

/// Verdicts, gathered by device.
#[derive(Debug, Default)]
pub(crate) struct Timeline(BTreeMap<String, Spells>);

#[derive(Debug, Default)]
struct Spells {
    stretches: Vec<Stretch>,
    /// How many times the stretches have been merged in pairs.
    halvings: u32,
    samples_by_state: [u64; State::ALL.len()],
    notes: BTreeMap<Note, u64>,
    /// The samples of the saturated spell under way, and its start.
    spell: (u64, String),
    longest_spell: (u64, String),
}

/// The worst of some neighbouring samples.
#[derive(Clone, Debug)]
struct Stretch {
    time: String,
    first: u64,
    last: u64,
    samples: u64,
    is_saturated: bool,
    /// NaN if unknown.
    headroom: f64,
    util_percent: f64,
    bytes_per_s: f64,
}

impl Stretch {
    fn join(&mut self, next: &Self) {
        self.last = next.last;
        self.samples += next.samples;
        self.is_saturated |= next.is_saturated;
        self.headroom = self.headroom.min(next.headroom);
        self.util_percent = self.util_percent.max(next.util_percent);
        self.bytes_per_s = self.bytes_per_s.max(next.bytes_per_s);
    }
}

impl Timeline {
    /// Adds a line, whose `position` rises through the input.
    pub(crate) fn add(&mut self, position: u64, line: &Line) {
        self.0
            .entry(line.device.to_owned())
            .or_default()
            .add(position, line);
    }

    pub(crate) fn page(&self) -> Page {
        let by_need = |(_, spells): &(&String, &Spells)| {
            (
                std::cmp::Reverse(spells.saturated()),
                spells.count(State::Idle),
            )
        };
        let devices = self.0.iter().sorted_by_key(by_need).collect_vec();
        let mut page = Page::new("Saturation over time");
        if let Some((name, spells)) = devices.first() {
            page.finding(match spells.saturated() {
                0 if devices
                    .iter()
                    .all(|(_, spells)| spells.count(State::Unknown) == 0) =>
                {
                    "No device was saturated at any time.".to_owned()
                }
                0 => "No device was found saturated, but the model could not judge every sample."
                    .to_owned(),
                count => format!(
                    "{name} was saturated in {} of its samples; the longest spell began at {}.",
                    spells.share(count),
                    spells.longest_spell.1
                ),
            });
        }
        let header = [
            "Device",
            "Samples",
            "Saturated",
            "Stalled",
            "Idle",
            "Unknown",
            "Longest spell (samples)",
            "Least headroom",
            "Peak bandwidth",
        ];
        page.table(
            header,
            devices.iter().map(|(name, spells)| spells.row(name)),
        );
        let busy = devices
            .iter()
            .filter(|(_, spells)| spells.count(State::Idle) < spells.samples());
        for (name, spells) in busy.take(MOST_CHARTED) {
            page.heading(name).charts(spells.charts(name));
            page.list(
                spells
                    .notes
                    .iter()
                    .map(|(note, &count)| format!("{} of samples: {note}.", spells.share(count))),
            );
        }
        page.text(format!("Up to {MOST_CHARTED} devices that did I/O are drawn. Where samples are too many to draw, each step shows the worst of its neighbours."));
        page
    }
}

impl Spells {
    fn add(
        &mut self,
        position: u64,
        &Line {
            time,
            statistics,
            verdict,
            ..
        }: &Line,
    ) {
        self.samples_by_state[verdict.state as usize] += 1;
        if let Some(note) = verdict.note {
            *self.notes.entry(note).or_default() += 1;
        }
        let is_saturated = verdict.state.is_saturated() == Some(true);
        if self.spell.0 == 0 {
            time.clone_into(&mut self.spell.1);
        }
        self.spell.0 = if is_saturated { self.spell.0 + 1 } else { 0 };
        if self.spell.0 > self.longest_spell.0 {
            self.longest_spell = self.spell.clone();
        }

        let statistics = statistics.unwrap_or_default();
        let sample = Stretch {
            time: time.to_owned(),
            first: position,
            last: position,
            samples: 1,
            is_saturated,
            headroom: verdict.headroom.unwrap_or(f64::NAN),
            util_percent: statistics.util_percent,
            bytes_per_s: statistics.bytes_per_s,
        };
        match self.stretches.last_mut() {
            Some(last) if last.samples < 1 << self.halvings => last.join(&sample),
            _ => self.stretches.push(sample),
        }
        if self.stretches.len() > MOST_STRETCHES {
            self.stretches = self.stretches.chunks(2).map(joined).collect();
            self.halvings += 1;
        }
    }

    fn count(&self, state: State) -> u64 {
        self.samples_by_state[state as usize]
    }

    fn samples(&self) -> u64 {
        self.samples_by_state.iter().sum()
    }

    fn saturated(&self) -> u64 {
        self.count(State::Saturated) + self.count(State::Stalled)
    }

    fn share(&self, count: u64) -> String {
        percent(count as f64 / self.samples() as f64)
    }

    fn row(&self, name: &str) -> Vec<String> {
        let whole = joined(&self.stretches);
        let shares = [
            State::Saturated,
            State::Stalled,
            State::Idle,
            State::Unknown,
        ]
        .map(|state| self.share(self.count(state)));
        let headroom = if whole.headroom.is_nan() {
            "unknown".into()
        } else {
            percent(whole.headroom)
        };
        let rest = [
            self.longest_spell.0.to_string(),
            headroom,
            bandwidth(whole.bytes_per_s),
        ];
        [name.to_owned(), self.samples().to_string()]
            .into_iter()
            .chain(shares)
            .chain(rest)
            .collect()
    }

    fn charts(&self, name: &str) -> [Chart; 2] {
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
            .map(joined)
            .filter(|spell| spell.is_saturated);
        let boxes = spells.map(|spell| {
            [
                (spell.first as f64 - 0.5, 102.0),
                (spell.last as f64 + 0.5, 110.0),
            ]
        });
        [
            Chart::new(
                format!("{name}: headroom and %util"),
                time(),
                Axis::linear("Percent").range(0.0..110.0),
            )
            .with(Series::boxes(boxes).colour(1).label("saturated"))
            .with(
                line(|stretch| stretch.util_percent.min(100.0))
                    .grey()
                    .label("%util"),
            )
            .with(line(|stretch| 100.0 * stretch.headroom).label("headroom")),
            Chart::new(
                format!("{name}: bandwidth"),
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
