//! The slope rule of Kim, Park and Park, "Machine Learning based Performance Modeling of Flash
//! SSDs" (CIKM 2017).

use itertools::Itertools;
use ssdwall_dataset::Status;

use super::estimate::{Bounded, Estimate};
use super::level::{Level, SATURATED_SHARE, lowest_load_of};
use crate::average::{highest, mean};

/// The gain for each doubling of load under which a curve is flat. The paper publishes none.
const FLAT_GAIN: f64 = 0.05;
/// A rise of this much over a plateau leads to a second one.
const JUMP: f64 = 0.2;

pub(super) fn estimate(levels: &[Level]) -> Estimate {
    let is_flat = |(from, to): (&Level, &Level)| {
        let doublings = (f64::from(to.load) / f64::from(from.load)).log2();
        to.bytes_per_s / from.bytes_per_s < (1.0 + FLAT_GAIN).powf(doublings)
    };
    let flat_steps = levels.iter().tuple_windows().map(is_flat).collect_vec();
    // A plateau holds for two steps, or to the end. The paper takes the one after a jump for
    // writes; reads that jump are treated alike.
    let holds = |start: usize| flat_steps[start..].iter().take(2).all(|&flat| flat);
    let plateau = |start: usize| {
        let steps = flat_steps[start..].iter().take_while(|&&flat| flat).count();
        let limit = levels[start].bytes_per_s / (1.0 + JUMP);
        let flat = levels[start..=start + steps].iter().map(|l| l.bytes_per_s);
        flat.take_while(|&rate| rate > limit).collect_vec()
    };
    let jumps_later = |start: usize| {
        let limit = levels[start].bytes_per_s * (1.0 + JUMP);
        levels[start..].iter().any(|l| l.bytes_per_s > limit)
    };
    let found = (0..flat_steps.len()).find(|&start| holds(start) && !jumps_later(start));
    let start = found.unwrap_or(flat_steps.len());
    let rates = plateau(start);
    // A curve without a plateau may be saturated wherever it is near its last value.
    let is_near_top = |level: &Level| level.bytes_per_s >= SATURATED_SHARE * rates[0];
    let near_top = levels.iter().position(is_near_top);
    Estimate {
        status: found.map_or(Status::NotReached, |_| Status::Reached),
        top: Bounded {
            value: mean(&rates),
            low: rates.iter().copied().fold(f64::INFINITY, f64::min),
            high: highest(rates.iter().copied()),
        },
        knee: Bounded {
            value: levels[start].load,
            low: lowest_load_of(levels, found.or(near_top).unwrap_or(start)),
            high: levels[start].load,
        },
    }
}
