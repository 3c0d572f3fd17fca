//! From one device's activity, sample after sample, to verdicts that do not flap.

use ssdwall_kernel::Activity;

use super::judge::{Assessment, Judge};
use super::verdict::{Note, State, Verdict};

/// Samples in a row that must look saturated before the verdict turns: one may be a burst.
const SAMPLES_TO_ENTER: u32 = 2;
/// Samples in a row that must look unsaturated before it turns back, by the headroom that they show.
const SAMPLES_TO_LEAVE: [(f64, u32); 3] = [(0.25, 1), (0.1, 3), (0.0, 10)];

/// Follows one device.
#[derive(Debug)]
pub struct Tracker<'a> {
    judge: Judge<'a>,
    state: State,
    /// Samples in a row that went against the state.
    dissent: u32,
    was_busy: bool,
}

impl<'a> Tracker<'a> {
    /// A tracker that has seen nothing yet.
    pub fn new(judge: Judge<'a>) -> Self {
        Self {
            judge,
            state: State::Unknown,
            dissent: 0,
            was_busy: false,
        }
    }

    /// Forgets the last verdict, after a break in the samples.
    pub fn start_afresh(&mut self) {
        *self = Self::new(self.judge);
    }

    /// The verdict on the next sample.
    pub fn next(&mut self, activity: &Activity) -> Verdict {
        let is_busy = activity.util_percent >= 50.0;
        let is_idle = activity.traffic.iops() == 0.0;
        let holds_requests = match activity.in_flight {
            // A request that came just before the reading is no stall.
            Some(count) => count > 0 && (self.was_busy || is_busy) && activity.discards == 0.0,
            // Some kernels report idle drives as busy, so in a log that counts only after real work.
            None => self.was_busy && is_busy,
        };
        let certain = |state, is_full: bool| Verdict {
            state,
            probability: Some(f64::from(is_full)),
            headroom: Some(f64::from(!is_full)),
            note: None,
        };
        let mut verdict = match self.judge.assess(activity) {
            _ if is_idle && holds_requests => certain(State::Stalled, true),
            _ if is_idle => certain(State::Idle, false),
            Assessment::Known {
                probability,
                headroom,
            } => {
                let state = self.steadied(probability >= 0.5, headroom.unwrap_or(1.0));
                Verdict {
                    state,
                    probability: Some(probability),
                    headroom,
                    note: headroom.is_none().then_some(Note::NoWall),
                }
            }
            Assessment::Unknown { why, guess } => Verdict {
                probability: guess,
                ..Verdict::unknown(why)
            },
        };
        if verdict.state != self.state {
            (self.state, self.dissent) = (verdict.state, 0);
        }
        self.was_busy = match activity.in_flight {
            Some(count) => count > 0,
            None => verdict.state == State::Stalled || activity.queue() >= 0.5,
        };
        verdict.note = verdict
            .note
            .or((activity.util_percent > 101.0).then_some(Note::UtilAbove100));
        verdict
    }

    fn steadied(&mut self, looks_saturated: bool, headroom: f64) -> State {
        let was_saturated = self.state.is_saturated().unwrap_or(looks_saturated);
        self.dissent = if looks_saturated == was_saturated {
            0
        } else {
            self.dissent + 1
        };
        let turns = match was_saturated {
            true => SAMPLES_TO_LEAVE
                .iter()
                .any(|&(room, samples)| headroom >= room && self.dissent >= samples),
            false => self.dissent >= SAMPLES_TO_ENTER,
        };
        if was_saturated == turns {
            State::Unsaturated
        } else {
            State::Saturated
        }
    }
}
