//! The highest rate at which a latency target holds, and holds at every lower rate too.
//!
//! A short run's percentile is biased, and percentiles cannot be pooled. The share of requests over
//! the limit has neither fault, so each run is judged by that share over the one that is allowed.

mod crossing;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use ssdwall_dataset::{
    Direction, LatencyStatistic, LatencyStatus, LatencyTarget, Point, RATE_SLACK, rate_tolerance,
};

use crossing::{Bracket, Trial};

/// A target that was broken over a run of this length is broken, by however little.
const DECISIVE_SECONDS: f64 = 10.0;
/// A percentile is not known until about this many requests should have been slower than it.
const LEAST_TAIL_REQUESTS: f64 = 5.0;
/// Runs down to this share of the answer count towards those.
const SUPPORTING_SHARE: f64 = 0.8;
/// The part of the plausible answers that lies beyond each end of the interval.
const TAIL: f64 = 0.025;
/// An answer whose interval is this narrow needs no more runs.
const SETTLED_RATIO: f64 = 1.04;
/// A search goes in turn to these places among the plausible answers.
const PROBED_PLACES: [f64; 6] = [0.5, 0.2, 0.8, 0.5, TAIL, 1.0 - TAIL];

/// What one workload's open-loop points say of one target.
#[derive(Clone, Debug, Default)]
pub struct LatencyEstimate {
    /// What they say.
    pub status: LatencyStatus,
    /// The highest measured rate up to which it holds, if it was reached or always met.
    pub iops: Option<f64>,
    /// The low end of the 95% interval, which allows for runs that fell a little short of their rate.
    pub iops_low: Option<f64>,
    /// Its high end, which covers the rates that were not measured. It is the wall if nothing broke.
    pub iops_high: Option<f64>,
    /// The plausible answers, by rising rate.
    brackets: Vec<Bracket>,
}

impl LatencyEstimate {
    /// Judges `points`, which all ran one workload. No rate above `wall_iops` lasts, whatever a short
    /// run at it showed.
    pub fn new(points: &[Point], target: LatencyTarget, wall_iops: Option<f64>) -> Self {
        let directions = points
            .first()
            .map_or_default(|p| target.directions(p.workload));
        let trials = |&direction: &Direction| {
            let trial = |point| trial(point, target, direction, wall_iops);
            let trials = points.iter().filter_map(trial);
            trials
                .sorted_by(|a, b| a.iops.total_cmp(&b.iops))
                .collect_vec()
        };
        let by_direction = directions.iter().map(trials).collect_vec();
        if by_direction.is_empty() || by_direction.iter().any(Vec::is_empty) {
            return Self::default();
        }
        let drawn = (0..).zip(&by_direction);
        let drawn = drawn.map(|(seed, trials)| crossing::draw(trials, seed));
        let lower = |(a, b): (Bracket, Bracket)| if a.broke <= b.broke { a } else { b };
        let both = drawn.reduce(|reads, writes| reads.into_iter().zip(writes).map(lower).collect());
        let mut brackets = both.unwrap_or_default();
        brackets.sort_by(|a, b| a.held.total_cmp(&b.held));

        let [low, middle, high] = [TAIL, 0.5, 1.0 - TAIL].map(|place| at(&brackets, place));
        let status = status(middle, &by_direction);
        let is_met = matches!(status, LatencyStatus::Reached | LatencyStatus::AlwaysMet);
        Self {
            status,
            iops: is_met.then_some(middle.held),
            iops_low: is_met.then_some((1.0 - RATE_SLACK) * low.held),
            iops_high: Some(high.broke)
                .filter(|iops| iops.is_finite())
                .or(wall_iops),
            brackets,
        }
    }

    /// The rate that a search should run on this `turn`, unless the answer is known well enough.
    pub fn doubtful_iops(&self, turn: usize) -> Option<f64> {
        let is_settled = |end: Bracket| match self.status {
            LatencyStatus::Reached | LatencyStatus::AlwaysMet => {
                let top = if end.broke.is_finite() {
                    end.broke
                } else {
                    end.held
                };
                top <= SETTLED_RATIO * at(&self.brackets, TAIL).held && !end.is_unconfirmed
            }
            _ => false,
        };
        if self.brackets.is_empty() || is_settled(at(&self.brackets, 1.0 - TAIL)) {
            return None;
        }
        let Bracket {
            held,
            broke,
            is_unconfirmed,
        } = at(&self.brackets, PROBED_PLACES[turn % PROBED_PLACES.len()]);
        Some(if broke.is_infinite() {
            held
        } else if is_unconfirmed {
            broke
        } else {
            (held + broke) / 2.0
        })
    }
}

fn at(sorted: &[Bracket], place: f64) -> Bracket {
    sorted[(place * (sorted.len() - 1) as f64).round() as usize]
}

fn status(answer: Bracket, by_direction: &[Vec<Trial>]) -> LatencyStatus {
    let enough = |tail_requests: f64| tail_requests >= LEAST_TAIL_REQUESTS;
    let shows_breach = |trials: &Vec<Trial>| {
        let lowest = (trials.iter()).take_while(|t| SUPPORTING_SHARE * t.iops <= answer.broke);
        enough(lowest.map(|trial| trial.ratio * trial.weight).sum())
    };
    let shows_holding = |trials: &Vec<Trial>| {
        let range = SUPPORTING_SHARE * answer.held..answer.broke;
        let near = trials.iter().filter(|trial| range.contains(&trial.iops));
        enough(near.map(|trial| trial.weight).sum())
    };
    match answer {
        Bracket { held: 0.0, .. } if by_direction.iter().any(shows_breach) => {
            LatencyStatus::NeverMet
        }
        _ if !by_direction.iter().all(shows_holding) => LatencyStatus::TooFewRequests,
        _ if answer.broke.is_finite() => LatencyStatus::Reached,
        _ => LatencyStatus::AlwaysMet,
    }
}

/// What `point` says of one direction, if it ran in open loop and recorded that latency.
fn trial(
    point: &Point,
    target: LatencyTarget,
    direction: Direction,
    wall_iops: Option<f64>,
) -> Option<Trial> {
    let offered = point.offered_bytes_per_s? / point.workload.block_bytes as f64;
    let reads = f64::from(point.workload.read_percent) / 100.0;
    let (mean_ms, histogram) = point.latency_of(direction);
    let share = match direction {
        Direction::Read => reads,
        Direction::Write => 1.0 - reads,
    };
    let requests = point.iops * point.seconds;
    let (ratio, weight, latency_ms) = match target.statistic {
        LatencyStatistic::Mean => (mean_ms? / target.limit_ms, share * requests, mean_ms?),
        LatencyStatistic::Percentile(percent) => {
            let (histogram, allowed) = (histogram?, 1.0 - percent / 100.0);
            (
                histogram.share_over(target.limit_ms) / allowed,
                histogram.requests() as f64 * allowed,
                histogram.percentile_ms(percent),
            )
        }
    };
    let tolerance = rate_tolerance(requests);
    let miss = point.iops / offered - 1.0;
    // In an overload, fio's depth bounds the queue. An application's would grow without end.
    let is_overloaded = miss < -tolerance || wall_iops.is_some_and(|wall| offered >= wall);
    let iops = if is_overloaded || miss > tolerance {
        point.iops
    } else {
        offered
    };
    // Whatever delays one request delays those that arrive while it waits.
    let bunch = 1.0 + share * iops * latency_ms.min(target.limit_ms) / 1e3;
    let is_sound = [iops, weight, bunch, ratio + 1.0]
        .iter()
        .all(|n| n.is_finite() && *n > 0.0);
    (is_sound && (ratio > 1.0 || !is_overloaded)).then_some(Trial {
        iops,
        ratio,
        weight,
        variance: bunch / weight,
        is_decisive: ratio > 1.0
            && point.seconds >= DECISIVE_SECONDS
            && weight >= LEAST_TAIL_REQUESTS,
    })
}
