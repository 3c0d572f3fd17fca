//! Finds the mixes at which a history shows a drive that had no more to give.
//!
//! A long queue alone proves nothing: a fast drive needs one, and random arrivals make one on a drive
//! with room. So a level must show that more requests only waited. `docs/monitoring.md` has the rules.

use super::level::Level;
use crate::anchor::{Anchor, Position, Queueing};
use ssdwall_dataset::SATURATED_SHARE;

/// Mixes within this squared distance are compared directly: sizes within 40%, read shares within 12 points.
const NEAR: f64 = 0.12;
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

/// An anchor for each group of mixes at which the drive was full. Where it also ran much faster at
/// another time, the anchor is that speed, as a lower bound.
pub(super) fn anchors(levels: &[Level]) -> Vec<Anchor> {
    let positions: Vec<_> = levels
        .iter()
        .map(|level| Position::of(&level.traffic))
        .collect();
    let near = |index: usize| {
        let positions = &positions;
        (0..levels.len())
            .filter(move |&other| positions[index].squared_distance(&positions[other]) <= NEAR)
    };
    let around = |index: usize| near(index).map(|other| &levels[other]).collect::<Vec<_>>();
    let unloaded = |index: usize| unloaded_seconds(&levels[index], &around(index), levels);
    let mut full: Vec<usize> = (0..levels.len())
        .filter(|&index| {
            is_heavy(&levels[index]) && is_full(&levels[index], &around(index), unloaded(index))
        })
        .collect();
    full.sort_by(|&a, &b| levels[a].readings.total_cmp(&levels[b].readings));

    let mut anchors = Vec::new();
    while let Some(&leader) = full.last() {
        let members: Vec<_> = near(leader).collect();
        let own: Vec<_> = full
            .extract_if(.., |index| members.contains(index))
            .map(|index| &levels[index])
            .collect();
        anchors.push(anchor(&own, &around(leader), unloaded(leader)));
    }
    anchors
}

/// Whether more requests only waited at `level`, which is among the levels `around` it.
fn is_full(level: &Level, around: &[&Level], unloaded_seconds: f64) -> bool {
    let did_as_much = |other: &Level| {
        let (own, others) = (&level.traffic, &other.traffic);
        others.iops() >= SATURATED_SHARE * own.iops()
            || others.bytes_per_s() >= SATURATED_SHARE * own.bytes_per_s()
    };
    let is_plateau = level.queue_floor >= HEAVY_QUEUE
        && around.iter().any(|other| {
            MORE_LOAD * other.queue_ceiling <= level.queue_floor && did_as_much(other)
        });
    let wait = level.await_seconds() / unloaded_seconds;
    let lasting_wait = wait * level.queue_floor / level.queue;
    is_plateau
        || lasting_wait >= LASTING_WAIT
        || wait >= LONE_WAIT
        || (level.pinned >= 0.5 && wait >= PINNED_WAIT)
}

/// The await that `level`'s mix would have without a queue, or a little more.
fn unloaded_seconds(level: &Level, around: &[&Level], all: &[Level]) -> f64 {
    let is_timed = |other: &&Level| {
        other.queue > 0.0 && other.readings * other.traffic.iops() >= FEWEST_REQUESTS
    };
    let timed = around.iter().copied().filter(is_timed);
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

/// The anchor of the levels that were `full` at one mix.
fn anchor(full: &[&Level], around: &[&Level], unloaded_seconds: f64) -> Anchor {
    let (best_full, best) = (shown(full), shown(around));
    let mut wall = Level::default();
    let at_wall = full
        .iter()
        .filter(|level| SAME_WALL * level.speed() >= best_full.speed());
    at_wall.for_each(|level| wall.join(level));
    let is_wall = best.speed() <= SAME_WALL * wall.speed();
    let top = if is_wall { &wall } else { best };

    let fast = around
        .iter()
        .filter(|level| level.speed() >= SATURATED_SHARE * top.speed());
    let least_queue = fast.map(|level| level.queue).fold(top.queue, f64::min);
    // By Little's law, no shorter queue can reach the wall.
    let unloaded_queue = unloaded_seconds * top.traffic.iops();
    Anchor {
        traffic: top.traffic,
        is_wall,
        margin: (2.0 * wall.scatter()).max(LEAST_MARGIN),
        queueing: Some(Queueing {
            unloaded_ms: 1e3 * unloaded_seconds,
            critical_queue: match is_wall {
                true => least_queue.min(PINNED_WAIT * unloaded_queue),
                false => least_queue.max(HEAVY_QUEUE),
            },
        }),
    }
}

/// The fastest of `levels`, of which there is one at least, that is more than a lucky reading or two.
fn shown<'a>(levels: &[&'a Level]) -> &'a Level {
    let mut levels = levels.to_vec();
    levels.sort_by(|a, b| b.speed().total_cmp(&a.speed()));
    let mut readings = 0.0;
    let is_shown = |level: &&&Level| {
        readings += level.readings;
        readings >= SHOWN_READINGS
    };
    levels.iter().find(is_shown).unwrap_or(&levels[0])
}
