//! What a device's verdicts come to: whether it was saturated, when, for how long, and at what wall.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use ssdwall_cli::Column::{self, Number, Text};
use ssdwall_cli::Row;
use ssdwall_dataset::Bound;
use ssdwall_history::Times;
use ssdwall_kernel::Traffic;
use ssdwall_report::{bandwidth, duration, percent, significant};

use super::row::Line;
use super::verdict::{Note, State};

/// The share of samples under the load that is called a device's usual peak.
const USUAL_PEAK: f64 = 0.95;

/// One device's verdicts.
#[derive(Debug, Default)]
pub(super) struct Summary {
    pub(super) device: String,
    samples_by_state: [u64; State::ALL.len()],
    /// Samples with a known headroom, by the percent of the wall that they used.
    samples_by_used: BTreeMap<u8, u64>,
    pub(super) notes: BTreeMap<Note, u64>,
    /// The lowest share of its wall at which it was full.
    lowest_speed: Option<f64>,
    spells: u64,
    spell: Spell,
    longest_spell: Spell,
    /// The highest bandwidth, and the limit at its mix.
    busiest: (f64, Option<(Traffic, Bound)>),
    peak_queue: f64,
    /// The first times of this run, which tell how long its samples are.
    times: Vec<String>,
    interval: Option<Duration>,
    /// The time that it was saturated, and the saturated samples whose length is not yet known.
    saturated_for: (Duration, u32),
}

/// Saturated samples in a row.
#[derive(Clone, Debug, Default)]
struct Spell {
    samples: u64,
    length: Option<Duration>,
    start: String,
    limit: Option<(Traffic, Bound)>,
}

/// A length as a time where that is known.
fn length(time: Option<Duration>, samples: u64) -> String {
    let plural = if samples == 1 { "" } else { "s" };
    time.map_or(format!("{samples} sample{plural}"), duration)
}

impl Summary {
    pub(super) fn new(device: &str) -> Self {
        Self {
            device: device.to_owned(),
            ..Self::default()
        }
    }

    /// Marks a break in the samples, after which they may have another length.
    pub(super) fn start_afresh(&mut self) {
        self.spell.samples = 0;
        self.times.clear();
        self.interval = None;
    }

    pub(super) fn add(&mut self, line: &Line) {
        let (verdict, activity) = (&line.verdict, line.activity.unwrap_or_default());
        self.samples_by_state[verdict.state as usize] += 1;
        if let Some(headroom) = verdict.headroom.likely {
            *self
                .samples_by_used
                .entry((100.0 * (1.0 - headroom)).round() as u8)
                .or_default() += 1;
        }
        match verdict.note {
            Some(Note::Slowed(_)) => {
                self.lowest_speed = verdict
                    .speed
                    .into_iter()
                    .chain(self.lowest_speed)
                    .reduce(f64::min)
            }
            Some(note) => *self.notes.entry(note).or_default() += 1,
            None => {}
        }
        if activity.traffic.bytes_per_s() > self.busiest.0 {
            self.busiest = (activity.traffic.bytes_per_s(), verdict.limit);
        }
        self.peak_queue = self.peak_queue.max(activity.queue_size);
        if self.times.len() < 8 {
            self.times.push(line.time.to_owned());
            self.interval = self.usual_step();
        }
        let is_saturated = verdict.state.is_saturated() == Some(true);
        let (time, untimed) = &mut self.saturated_for;
        *untimed = untimed.saturating_add(u32::from(is_saturated));
        if let Some(interval) = self.interval {
            *time += interval * std::mem::take(untimed);
        }

        if !is_saturated {
            self.spell.samples = 0;
            return;
        }
        if self.spell.samples == 0 {
            self.spells += 1;
            self.spell = Spell {
                start: line.time.to_owned(),
                ..Spell::default()
            };
        }
        self.spell.samples += 1;
        self.spell.length = self
            .interval
            .map(|step| step.mul_f64(self.spell.samples as f64));
        // A spell's first and last samples may straddle a change of mix.
        if self.spell.samples.is_power_of_two() && verdict.probability >= Some(0.5) {
            self.spell.limit = verdict.limit.or(self.spell.limit);
        }
        let size = |spell: &Spell| (spell.length, spell.samples);
        if size(&self.spell) > size(&self.longest_spell) {
            self.longest_spell.clone_from(&self.spell);
        }
    }

    pub(super) fn count(&self, state: State) -> u64 {
        self.samples_by_state[state as usize]
    }

    pub(super) fn samples(&self) -> u64 {
        self.samples_by_state.iter().sum()
    }

    pub(super) fn saturated(&self) -> u64 {
        self.count(State::Saturated) + self.count(State::Stalled)
    }

    pub(super) fn share(&self, count: u64) -> f64 {
        count as f64 / self.samples() as f64
    }

    /// The limit at the mix of its longest spell or, without one, of its highest bandwidth, and whether
    /// that is a wall.
    pub(super) fn limit(&self) -> Option<(Traffic, Bound)> {
        self.longest_spell.limit.or(self.busiest.1)
    }

    /// The percent of its wall that it used at its usual peak, if most samples tell.
    fn usual_peak(&self) -> Option<u8> {
        let known: u64 = self.samples_by_used.values().sum();
        let idle = self.count(State::Idle);
        let mut so_far = 0;
        let mut rising = self
            .samples_by_used
            .iter()
            .filter(|_| 2 * (known - idle) >= self.samples() - idle);
        let found = rising.find(|&(_, count)| {
            so_far += count;
            so_far as f64 >= USUAL_PEAK * known as f64
        });
        found.map(|(&used, _)| used)
    }

    /// The usual time from one sample to the next, if the history has times.
    fn usual_step(&self) -> Option<Duration> {
        let times = Times::of(self.times.iter().map(|time| Some(time.as_str())))?;
        times.usual_step().map(Duration::from_secs)
    }

    /// The answer, in a few sentences.
    pub(super) fn finding(&self) -> String {
        let (device, longest) = (&self.device, &self.longest_spell);
        let unknown = self.count(State::Unknown);
        let mut text = match self.saturated() {
            0 if unknown == self.samples() - self.count(State::Idle) && unknown > 0 => {
                format!("It cannot be told whether {device} was saturated.")
            }
            0 if unknown > 0 => format!(
                "{device} was not found saturated, but {} of its samples could not be judged.",
                percent(self.share(unknown))
            ),
            0 => format!("{device} was never saturated."),
            count => format!(
                "{device} was saturated in {} of its samples; the longest spell began at {} and lasted {}. That makes \
                 {} in all, in {} spell{}.",
                percent(self.share(count)),
                longest.start,
                length(longest.length, longest.samples),
                length(
                    Some(self.saturated_for.0).filter(|time| !time.is_zero()),
                    count
                ),
                self.spells,
                if self.spells == 1 { "" } else { "s" },
            ),
        };
        if let Some((wall, bound)) = self.limit() {
            text += &format!(
                " Its wall is {} ({} IOPS) at {} KiB requests and {:.0}% reads.",
                bound.qualify(bandwidth(wall.bytes_per_s())),
                significant(wall.iops()),
                significant(wall.request_bytes() / 1024.0),
                100.0 * wall.read_ratio(),
            );
        }
        if let Some(speed) = self.lowest_speed {
            text += &format!(
                " At times it was full at only {:.0}% of its wall.",
                100.0 * speed
            );
        }
        text
    }

    pub(super) fn rank(&self) -> Rank<'_> {
        let limit = self.limit();
        Rank {
            device: &self.device,
            samples: self.samples(),
            saturated_percent: 100.0 * self.share(self.saturated()),
            unknown_percent: 100.0 * self.share(self.count(State::Unknown)),
            used_p95_percent: self.usual_peak(),
            longest_spell_start: &self.longest_spell.start,
            longest_spell_samples: self.longest_spell.samples,
            longest_spell_seconds: self.interval.map(|step| {
                let spell = &self.longest_spell;
                spell
                    .length
                    .unwrap_or(step.mul_f64(spell.samples as f64))
                    .as_secs_f64()
            }),
            peak_bytes_per_s: self.busiest.0.round(),
            peak_queue_size: self.peak_queue,
            wall_bytes_per_s: limit
                .filter(|limit| limit.1.is_wall())
                .map(|limit| limit.0.bytes_per_s().round()),
            at_least_bytes_per_s: limit
                .filter(|limit| !limit.1.is_wall())
                .map(|limit| limit.0.bytes_per_s().round()),
            bound: limit.map_or_default(|limit| limit.1),
            lowest_speed_percent: self.lowest_speed.map(|speed| (100.0 * speed).round()),
        }
    }
}

/// Sorts devices with the fullest first: by the time that they were saturated, then by how near they
/// came, and where no wall is known by their queue.
pub(super) fn fullest_first<T>(devices: &mut [T], summary: impl Fn(&T) -> &Summary) {
    devices.sort_by_cached_key(|device| {
        let summary = summary(device);
        let saturated = (1e9 * summary.share(summary.saturated())) as u64;
        let near = summary.usual_peak().filter(|&used| used > 0);
        std::cmp::Reverse((saturated, near, (1e3 * summary.peak_queue) as u64))
    });
}

/// A row of the ranked table.
#[derive(Default, Serialize)]
pub(super) struct Rank<'a> {
    device: &'a str,
    samples: u64,
    saturated_percent: f64,
    unknown_percent: f64,
    used_p95_percent: Option<u8>,
    longest_spell_start: &'a str,
    longest_spell_samples: u64,
    longest_spell_seconds: Option<f64>,
    peak_bytes_per_s: f64,
    peak_queue_size: f64,
    wall_bytes_per_s: Option<f64>,
    at_least_bytes_per_s: Option<f64>,
    lowest_speed_percent: Option<f64>,
    #[serde(skip)]
    bound: Bound,
}

impl Row for Rank<'_> {
    const COLUMNS: &'static [Column] = &[
        Text("Device", 24),
        Number("Samples", 0),
        Number("Saturated", 0),
        Number("Unknown", 0),
        Number("Used (p95)", 0),
        Number("Peak", 10),
        Number("Wall", 19),
        Text("Longest spell began", 0),
    ];

    fn cells(&self) -> Vec<String> {
        let limit = self.wall_bytes_per_s.or(self.at_least_bytes_per_s);
        vec![
            self.device.to_owned(),
            self.samples.to_string(),
            percent(self.saturated_percent / 100.0),
            percent(self.unknown_percent / 100.0),
            self.used_p95_percent
                .map_or("-".into(), |used| format!("{used}%")),
            bandwidth(self.peak_bytes_per_s),
            limit.map_or("-".into(), |limit| self.bound.qualify(bandwidth(limit))),
            self.longest_spell_start.to_owned(),
        ]
    }
}

/// The ranks of `summaries`, under their headings.
pub(super) fn table<'a>(
    summaries: impl IntoIterator<Item = &'a Summary>,
) -> ssdwall_report::TextTable {
    let headings = Rank::COLUMNS
        .iter()
        .map(|&(Text(heading, _) | Number(heading, _))| heading);
    ssdwall_report::TextTable::new(
        headings,
        summaries.into_iter().map(|summary| summary.rank().cells()),
    )
}
