//! A device's history, in bounded memory.

use serde::{Deserialize, Serialize};
use ssdwall_kernel::Activity;

use super::learned::Learned;
use super::level::{Level, speed};
use crate::anchor::Position;

/// Beyond this many levels, the quarter that tell least are forgotten.
const MOST_LEVELS: usize = 512;
/// A queue counts as lasting when this many readings in a row show it.
const LASTING_READINGS: usize = 3;
/// A queue that moves by less than this factor over those readings is pinned.
const PINNED_WITHIN: f64 = 1.05;

/// Which level a reading belongs to: its size, read shares, flushes, queue and rate, each rounded.
type Key = [i16; 6];

/// Gathers one device's readings, from which its limits are learned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Learner {
    /// In the order of their keys.
    levels: Vec<(Key, Level)>,
    /// The queues of the last few readings.
    #[serde(skip)]
    recent: Vec<f64>,
}

impl Learner {
    /// Takes in the next reading. Returns whether it shows a heavy load of a kind that is still new,
    /// so that the limits may have changed.
    pub fn add(&mut self, activity: &Activity) -> bool {
        let (traffic, queue) = (activity.traffic, activity.queue());
        if self.recent.len() == LASTING_READINGS {
            self.recent.remove(0);
        }
        self.recent.push(queue);
        if speed(&traffic) == 0.0 {
            return false;
        }
        let queue_floor = self.recent.iter().copied().fold(queue, f64::min);
        let queue_ceiling = self.recent.iter().copied().fold(queue, f64::max);
        let is_pinned =
            self.recent.len() == LASTING_READINGS && queue_ceiling < PINNED_WITHIN * queue_floor;
        let reading = Level {
            readings: 1.0,
            traffic,
            queue,
            queue_floor,
            queue_ceiling,
            pinned: f64::from(is_pinned),
            busy: activity.busy(),
            speed_squared: speed(&traffic).powi(2),
            peak: traffic,
        };
        let key = key(&reading);
        let index = self
            .levels
            .binary_search_by_key(&key, |level| level.0)
            .unwrap_or_else(|index| {
                self.levels.insert(index, (key, Level::default()));
                index
            });
        let level = &mut self.levels[index].1;
        level.join(&reading);
        let is_news =
            level.readings <= (2 * LASTING_READINGS) as f64 && super::evidence::is_heavy(level);
        if self.levels.len() > MOST_LEVELS {
            self.forget();
        }
        is_news
    }

    /// Marks a break, after which the earlier readings say nothing of the next one's queue.
    pub fn start_afresh(&mut self) {
        self.recent.clear();
    }

    /// The limits that the readings so far show.
    pub fn learned(&self) -> Learned {
        Learned::new(&self.levels().copied().collect::<Vec<_>>())
    }

    /// The readings so far, with those that are alike taken together.
    pub fn levels(&self) -> impl Iterator<Item = &Level> {
        self.levels.iter().map(|(_, level)| level)
    }

    /// Common levels tell the unloaded latency, and heavy or fast ones the wall.
    fn forget(&mut self) {
        let fastest = self.levels().map(Level::speed).fold(0.0, f64::max);
        let worth = |level: &Level| {
            level.readings.sqrt() * (level.queue + 1.0) * (level.speed() / fastest + 0.1)
        };
        self.levels
            .sort_by(|a, b| worth(&b.1).total_cmp(&worth(&a.1)));
        self.levels.truncate(MOST_LEVELS * 3 / 4);
        self.levels.sort_by_key(|level| level.0);
    }
}

fn key(reading: &Level) -> Key {
    let Position {
        log_size,
        read_shares,
        flush_share,
    } = Position::of(&reading.traffic);
    // Where nothing waits, fine steps would only use up levels.
    let rate_steps = if reading.queue < 1.0 { 2.0 } else { 8.0 };
    [
        3.0 * log_size,
        10.0 * read_shares[0],
        4.0 * read_shares[1],
        8.0 * flush_share,
        4.0 * reading.queue.ln_1p(),
        rate_steps * reading.traffic.iops().ln(),
    ]
    .map(|value| value.round() as i16)
}
