//! Turns what single samples show into verdicts that do not flap.

use ssdwall_kernel::Activity;
use ssdwall_limits::Standing;

use super::assessment::{Assessment, NEARLY_IDLE_QUEUE};
use super::slowdown::Slowdown;
use super::verdict::{Headroom, Note, State, Verdict};

/// Samples in a row that must look saturated before the verdict turns: one may be a burst.
const SAMPLES_TO_ENTER: u32 = 2;
/// With less headroom than this, a sample that looks unsaturated may be a dip in a full drive's speed.
const CLEAR_HEADROOM: f64 = 0.1;
/// Samples in a row that must look unsaturated while the queue stays: with clear headroom, and without.
const SAMPLES_TO_LEAVE: [u32; 2] = [3, 10];
/// A drive that holds requests and completes fewer than this a second completes next to none.
const TRICKLE_IOPS: f64 = 10.0;
/// A few large requests a second are still work.
const TRICKLE_BYTES_PER_S: f64 = 2e6;

/// What carries over from one sample to the next.
#[derive(Debug, Default)]
pub(super) struct Hysteresis {
    state: State,
    /// Samples in a row that went against the state.
    dissent: u32,
    /// The queue of the last sample that looked saturated.
    backlog: f64,
    held_requests: bool,
    slowdown: Slowdown,
}

impl Hysteresis {
    pub(super) fn is_stalled(&self, activity: &Activity) -> bool {
        let (iops, is_busy) = (activity.traffic.iops(), activity.util_percent >= 50.0);
        let held = match activity.in_flight {
            // A request that came just before the reading is no stall.
            Some(count) if self.held_requests || (is_busy && iops == 0.0) => count as f64,
            Some(_) => 0.0,
            // From Linux 5.7 a log's queue leaves out what never completes, and some older kernels show
            // idle drives as busy. So busy time alone counts only straight after real work.
            None => activity
                .queue_size
                .max(f64::from(self.held_requests && is_busy && iops == 0.0)),
        };
        // One slow request that did complete is no stall.
        let least_held = if iops > 0.0 { iops.max(2.0) } else { 1.0 };
        held >= least_held
            && iops < TRICKLE_IOPS
            && activity.traffic.bytes_per_s() < TRICKLE_BYTES_PER_S
            && activity.discards == 0.0
            && (is_busy || iops == 0.0)
    }

    pub(super) fn judge(&mut self, assessment: Assessment, activity: &Activity) -> Verdict {
        let Assessment {
            standing,
            probability,
            note,
            ..
        } = assessment;
        let is_slowed = standing.is_some_and(|standing| self.slowdown.is_full(&standing, activity));
        let is_nearly_idle = activity.queue() < NEARLY_IDLE_QUEUE;
        let Some(looks_saturated) = is_slowed.then_some(true).or(assessment.is_saturated) else {
            return Verdict {
                probability,
                note,
                ..Verdict::default()
            };
        };
        let headroom = standing.map_or_else(Headroom::default, |standing| self.headroom(&standing));
        let state = match is_nearly_idle {
            true => State::Unsaturated,
            false => self.steadied(looks_saturated, &assessment, headroom, activity.queue()),
        };
        let speed = standing.map(|_| self.slowdown.speed.unwrap_or(1.0));
        let slowed = self
            .slowdown
            .speed
            .map(|speed| Note::Slowed((100.0 * speed).round() as u8));
        Verdict {
            state,
            probability: if is_nearly_idle && looks_saturated {
                probability.and(Some(0.0))
            } else if is_slowed {
                Some(1.0)
            } else {
                probability
            },
            headroom: if state == State::Saturated {
                Headroom::exactly(0.0)
            } else {
                headroom
            },
            latency_headroom: assessment
                .allowed
                .zip(headroom.likely)
                .map(|(allowed, left)| match state {
                    State::Unsaturated if allowed > 0.0 => (1.0 - (1.0 - left) / allowed).max(0.0),
                    _ => 0.0,
                }),
            speed,
            limit: standing.map(|standing| (standing.limit.traffic, standing.limit.bound)),
            note: slowed.or(note),
        }
    }

    fn headroom(&self, standing: &Standing) -> Headroom {
        let used = standing.used / self.slowdown.speed.unwrap_or(1.0);
        // A drive that has been full at its present speed has shown its wall.
        let is_wall = standing.limit.bound.is_wall() || self.slowdown.speed.is_some();
        let left = |error: f64| (1.0 - used * (1.0 + error)).clamp(0.0, 1.0);
        let margin = if is_wall { standing.limit.margin } else { 0.0 };
        Headroom {
            likely: is_wall.then(|| left(0.0)),
            low: Some(left(margin)),
            high: is_wall.then(|| left(-margin)),
        }
    }

    fn steadied(
        &mut self,
        looks_saturated: bool,
        assessment: &Assessment,
        headroom: Headroom,
        queue: f64,
    ) -> State {
        let was_saturated = self.state.is_saturated().unwrap_or(looks_saturated);
        self.dissent = if looks_saturated == was_saturated {
            0
        } else {
            self.dissent + 1
        };
        let has_room = headroom.likely.is_none_or(|room| room >= CLEAR_HEADROOM);
        let has_drained = queue < self.backlog / 2.0
            || assessment
                .standing
                .is_none_or(|standing| standing.queue < 1.0);
        let needed = match (was_saturated, has_room) {
            (false, _) if assessment.is_sure => 1,
            (false, _) => SAMPLES_TO_ENTER,
            (true, true) if has_drained => 1,
            (true, _) => SAMPLES_TO_LEAVE[usize::from(!has_room)],
        };
        if looks_saturated {
            self.backlog = queue;
        }
        let turns = self.dissent >= needed;
        if was_saturated != turns {
            State::Saturated
        } else {
            State::Unsaturated
        }
    }

    /// Takes the state that a sample was given.
    pub(super) fn advance(&mut self, state: State, activity: &Activity) {
        if state == State::Idle {
            self.slowdown.rest();
        }
        if state != self.state {
            (self.state, self.dissent) = (state, 0);
        }
        self.held_requests = match activity.in_flight {
            Some(count) => count > 0,
            None => state == State::Stalled || activity.queue() >= NEARLY_IDLE_QUEUE,
        };
    }
}
