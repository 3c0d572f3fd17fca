//! Finds the mixes at which a history shows a drive that had no more to give.
//!
//! A long queue alone proves nothing: a fast drive needs one, and random arrivals make one on a drive
//! with room. So a level must show that more requests only waited. `docs/monitoring.md` has the rules.

use super::level::Level;
use crate::anchor::{Anchor, Position, Queueing};
use ssdwall_dataset::{Bound, SATURATED_SHARE};

/// Mixes within this squared distance are compared directly: sizes within 40%, read shares within 12 points.
pub(super) const NEAR: f64 = 0.12;
/// Shorter queues come and go with the arrivals, and stand on a false plateau behind some controllers.
const HEAVY_QUEUE: f64 = 6.0;
/// A drive that was idle half the time had more to give, whatever its mean queue.
const LEAST_BUSY: f64 = 0.5;
/// About a doubling of the queue.
const MORE_LOAD: f64 = 1.8;
/// Random arrivals at a share `u` of the wall lengthen the await by at most `1 / (1 - u)`. So an await
/// that stays this many times the unloaded one puts the drive past 90%.
const LASTING_WAIT: f64 = 10.0;
/// One reading is enough if its await is this many times the unloaded one.
const LONE_WAIT: f64 = 40.0;
/// Under a fixed number of threads, the published sweeps reach their walls at about this await.
const PINNED_WAIT: f64 = 4.0;
/// A drive with a sharp knee is past it at this await.
const SHARP_WAIT: f64 = 2.0;
/// An await within this factor of the unloaded one has not grown.
const LEVEL_WAIT: f64 = 1.08;
/// Speeds within this share of each other stand still.
const FLAT_SPEED: f64 = 0.01;
/// A queue that changed by this factor has moved.
const MOVED_QUEUE: f64 = 1.25;
/// The whole queue of a SATA drive.
const DEEP_QUEUE: f64 = 30.0;
/// Speeds within this factor of each other can be one wall, seen through noise.
const SAME_WALL: f64 = 1.15;
/// A speed counts as shown once this many readings have reached it.
const SHOWN_READINGS: f64 = 3.0;
/// The await of fewer requests than this is mostly rounding and luck.
const FEWEST_REQUESTS: f64 = 50.0;
/// No wall is known better than this from a history.
const LEAST_MARGIN: f64 = 0.02;

pub(super) fn is_heavy(level: &Level) -> bool {
    level.queue >= HEAVY_QUEUE && level.busy >= LEAST_BUSY
}

/// What the heavy levels of a history show.
#[derive(Debug, Default)]
pub(super) struct Evidence {
    /// One for each group of mixes at which the drive was full. Where it also ran much faster at another
    /// time, the anchor is that speed, as a lower bound.
    pub(super) anchors: Vec<Anchor>,
    /// The levels that may have been at the wall, where nothing shows whether they were.
    pub(super) doubtful: Vec<Level>,
}

/// A level, with those at mixes near it and their squared distances.
struct Neighbourhood<'a> {
    level: &'a Level,
    position: Position,
    around: Vec<(&'a Level, f64)>,
    unloaded_seconds: f64,
}

impl Evidence {
    pub(super) fn new(levels: &[Level]) -> Self {
        let placed: Vec<_> = levels
            .iter()
            .map(|level| (level, Position::of(&level.traffic)))
            .collect();
        let heavy = placed
            .iter()
            .filter(|(level, _)| is_heavy(level))
            .map(|&(level, position)| {
                let all = placed
                    .iter()
                    .map(|(other, at)| (*other, position.squared_distance(at)));
                let around: Vec<_> = all.filter(|&(_, squared)| squared <= NEAR).collect();
                let unloaded_seconds = unloaded_seconds(level, &around, levels);
                Neighbourhood {
                    level,
                    position,
                    around,
                    unloaded_seconds,
                }
            });
        let (mut full, others): (Vec<_>, Vec<_>) = heavy.partition(Neighbourhood::is_full);
        full.sort_by(|a, b| a.level.readings.total_cmp(&b.level.readings));
        let mut anchors = Vec::new();
        while let Some(leader) = full.pop() {
            // A stray reading or two is too little for an anchor of its own.
            let joins = |other: &mut Neighbourhood| {
                let reach = if other.level.readings < SHOWN_READINGS {
                    NEAR
                } else {
                    NEAR / 3.0
                };
                leader.position.squared_distance(&other.position) <= reach
            };
            let members = full.extract_if(.., joins).map(|member| member.level);
            anchors.push(leader.anchor(&members.chain([leader.level]).collect::<Vec<_>>()));
        }
        let doubtful = others.iter().filter(|other| other.is_doubtful());
        Self {
            anchors,
            doubtful: doubtful.map(|other| *other.level).collect(),
        }
    }
}

impl Neighbourhood<'_> {
    fn levels(&self) -> impl Iterator<Item = &Level> {
        self.around.iter().map(|&(level, _)| level)
    }

    fn wait(&self, level: &Level) -> f64 {
        level.await_seconds() / self.unloaded_seconds
    }

    /// Whether more requests only waited.
    fn is_full(&self) -> bool {
        let (level, wait) = (self.level, self.wait(self.level));
        let did_as_much = |other: &Level| {
            let (own, others) = (&level.traffic, &other.traffic);
            others.iops() >= SATURATED_SHARE * own.iops()
                || others.bytes_per_s() >= SATURATED_SHARE * own.bytes_per_s()
        };
        let is_plateau = level.queue_floor >= HEAVY_QUEUE
            && self.levels().any(|other| {
                MORE_LOAD * other.queue_ceiling <= level.queue_floor && did_as_much(other)
            });
        let is_past_knee = (wait >= SHARP_WAIT && self.has_sharp_knee())
            || (wait >= PINNED_WAIT && !self.was_still_rising());
        is_plateau
            || wait * level.queue_floor / level.queue >= LASTING_WAIT
            || wait >= LONE_WAIT
            || (level.is_pinned() && is_past_knee)
            || (wait >= PINNED_WAIT && self.is_capped())
    }

    /// Whether its speed stood still, at the best of its mix, while the queue moved. A cap does that.
    fn is_capped(&self) -> bool {
        let level = self.level;
        // Half the scatter that random arrivals alone give a second's count.
        let flat = (0.5 / level.traffic.iops().sqrt()).min(FLAT_SPEED);
        let is_flat = |other: &Level| {
            other.readings >= SHOWN_READINGS
                && other.scatter() < flat
                && (other.speed() / level.speed() - 1.0).abs() < flat
        };
        let has_moved = |other: &Level| (other.queue / level.queue).ln().abs() >= MOVED_QUEUE.ln();
        is_flat(level)
            && !self.was_outrun()
            && self
                .levels()
                .any(|other| is_heavy(other) && is_flat(other) && has_moved(other))
    }

    fn was_outrun(&self) -> bool {
        (self.levels()).any(|other| other.speed() > SAME_WALL * self.level.speed())
    }

    /// Whether about half this queue was seen, and gave less.
    fn was_still_rising(&self) -> bool {
        // The first and last readings of a spell lie between two loads.
        let is_settled = |other: &&Level| {
            other.readings >= SHOWN_READINGS && other.queue_ceiling < MORE_LOAD * other.queue_floor
        };
        let at_half = self
            .levels()
            .filter(|other| (MORE_LOAD..2.5).contains(&(self.level.queue / other.queue)));
        let best = at_half
            .filter(is_settled)
            .map(Level::speed)
            .reduce(f64::max);
        best.is_some_and(|best| best < SATURATED_SHARE * self.level.speed())
    }

    /// Whether the await held level from a light load to half of this speed. Such a drive makes requests
    /// wait only when it is full.
    fn has_sharp_knee(&self) -> bool {
        let unhurried = self
            .levels()
            .filter(|level| level.readings >= SHOWN_READINGS && self.wait(level) <= LEVEL_WAIT);
        let (slowest, fastest) = unhurried
            .fold((f64::INFINITY, 0.0), |(low, high): (f64, f64), level| {
                (low.min(level.speed()), high.max(level.speed()))
            });
        fastest >= self.level.speed() / 2.0 && fastest >= 1.5 * slowest
    }

    /// Whether it is a steady, deep queue at the best speed of its mix, with nothing to show that it is short of the
    /// wall.
    fn is_doubtful(&self) -> bool {
        let level = self.level;
        let was_lighter = self.levels().any(|other| {
            other.readings >= SHOWN_READINGS && MORE_LOAD * other.queue <= level.queue
        });
        level.is_pinned()
            && !self.was_outrun()
            && (self.wait(level) >= SHARP_WAIT || (!was_lighter && level.queue >= DEEP_QUEUE))
    }

    /// The anchor of the levels that were `full` at about this mix.
    fn anchor(&self, full: &[&Level]) -> Anchor {
        let best_full = shown(full.iter().map(|&level| (level, level.speed())));
        let mut wall = Level::default();
        let at_wall = full
            .iter()
            .filter(|level| SAME_WALL * level.speed() >= best_full.1);
        at_wall.for_each(|level| wall.join(level));
        // Another mix may be cheaper, by about as much as it is distant.
        let best = shown(
            self.around
                .iter()
                .map(|&(level, squared)| (level, level.speed() / (1.0 + squared.sqrt()))),
        );
        let is_wall = best.1 <= SAME_WALL * wall.speed();
        let top = if is_wall { &wall } else { best.0 };

        let fast = self
            .levels()
            .filter(|level| level.speed() >= SATURATED_SHARE * top.speed());
        let least_queue = fast.map(|level| level.queue).fold(top.queue, f64::min);
        // By Little's law, no shorter queue can reach the wall.
        let unloaded_queue = self.unloaded_seconds * top.traffic.iops();
        Anchor {
            traffic: top.traffic,
            bound: Bound::of(is_wall, false),
            margin: (2.0 * wall.scatter()).max(LEAST_MARGIN),
            queueing: Some(Queueing {
                unloaded_ms: 1e3 * self.unloaded_seconds,
                critical_queue: match is_wall {
                    true => least_queue.min(PINNED_WAIT * unloaded_queue),
                    false => least_queue.max(HEAVY_QUEUE),
                },
            }),
        }
    }
}

/// The await that `level`'s mix would have without a queue, or a little more.
fn unloaded_seconds(level: &Level, around: &[(&Level, f64)], all: &[Level]) -> f64 {
    let is_timed = |other: &&Level| {
        other.queue > 0.0 && other.readings * other.traffic.iops() >= FEWEST_REQUESTS
    };
    let timed = around.iter().map(|&(other, _)| other).filter(is_timed);
    let own = timed
        .clone()
        .map(Level::await_seconds)
        .fold(level.await_seconds(), f64::min);
    if timed.clone().any(|other| other.queue < HEAVY_QUEUE) {
        return own;
    }
    // This mix was never seen lightly loaded. Another's await stands in, with generous allowances: four
    // times as long for the other direction, and the further bytes at half the best bandwidth.
    let best_bandwidth = all
        .iter()
        .map(|other| other.traffic.bytes_per_s())
        .fold(0.0, f64::max);
    let borrowed = |other: &Level| {
        let direction = 1.0 + 3.0 * (level.traffic.read_ratio() - other.traffic.read_ratio()).abs();
        let further_bytes =
            (level.traffic.request_bytes() - other.traffic.request_bytes()).max(0.0);
        direction * other.await_seconds() + 2.0 * further_bytes / best_bandwidth
    };
    all.iter()
        .filter(is_timed)
        .map(borrowed)
        .fold(own, f64::min)
}

/// Of one or more levels with their speeds, the fastest that is more than a lucky reading or two.
fn shown<'a>(levels: impl Iterator<Item = (&'a Level, f64)>) -> (&'a Level, f64) {
    let mut levels: Vec<_> = levels.collect();
    levels.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut readings = 0.0;
    let is_shown = |(level, _): &&(&Level, f64)| {
        readings += level.readings;
        readings >= SHOWN_READINGS
    };
    *levels.iter().find(is_shown).unwrap_or(&levels[0])
}
