//! From one device's statistics, sample after sample, to verdicts that do not flap.

use std::fmt;

use labeler::capacity::Gap;
use serde::Serialize;
use ssdwall_kernel::Statistics;

use crate::model::{Assessment, Judge};

/// Samples in a row that must look saturated before the verdict turns: one may be a burst.
const SAMPLES_TO_ENTER: u32 = 2;
/// Samples in a row that must look unsaturated before it turns back, by the headroom that they show.
const SAMPLES_TO_LEAVE: [(f64, u32); 3] = [(0.25, 1), (0.1, 3), (0.0, 10)];

/// What a drive is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It has no requests.
    Idle,
    /// It can take more.
    Unsaturated,
    /// It is at its wall.
    Saturated,
    /// It holds requests and completes none.
    Stalled,
    /// The model cannot tell.
    #[default]
    Unknown,
}

impl State {
    /// Every state.
    pub const ALL: [Self; 5] = [
        Self::Idle,
        Self::Unsaturated,
        Self::Saturated,
        Self::Stalled,
        Self::Unknown,
    ];

    /// Whether the drive can take no more, if that is known.
    pub fn is_saturated(self) -> Option<bool> {
        (self != Self::Unknown).then_some(matches!(self, Self::Saturated | Self::Stalled))
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a verdict is unknown, or what is odd about a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    /// The model was measured on other drives.
    OtherDrive,
    /// The sweep did not reach this workload's wall.
    NoWall,
    /// The workload is too far from those measured.
    Outside(Gap),
    /// The bandwidth is far above the wall.
    TooFast,
    /// The device's counters cannot be read.
    Gone,
    /// The device was made anew.
    Restarted,
    /// The kernel's busy time exceeds the elapsed time.
    UtilAbove100,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherDrive => f.write_str("not a drive that the model was trained on"),
            Self::NoWall => f.write_str("the sweep did not reach the wall of this workload"),
            Self::Outside(gap) => write!(f, "outside the model: {gap}"),
            Self::TooFast => f.write_str("outside the model: far faster than the measured drive"),
            Self::Gone => f.write_str("the device is gone"),
            Self::Restarted => f.write_str("the device's counters restarted"),
            Self::UtilAbove100 => f.write_str("%util above 100 is a fault of kernel accounting"),
        }
    }
}

/// The answer for one sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// What the drive is doing, going by this sample and those just before.
    pub state: State,
    /// The probability of saturation, going by this sample alone.
    pub probability: Option<f64>,
    /// The unused share of the wall for the mix now running, from 0 to 1.
    pub headroom: Option<f64>,
    /// What else the reader should know.
    pub note: Option<Note>,
}

impl Verdict {
    pub(crate) fn unknown(note: Note) -> Self {
        Self {
            note: Some(note),
            ..Self::default()
        }
    }
}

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

    /// The verdict on a recorded sample, which does not show requests in flight. Busy time without
    /// completions counts as a stall only straight after real work, since some kernels report idle
    /// drives as busy.
    pub fn recorded(&mut self, statistics: &Statistics) -> Verdict {
        self.next(statistics, self.was_busy && statistics.util_percent >= 50.0)
    }

    /// The verdict on the next sample, throughout which the device did or did not hold requests.
    pub fn next(&mut self, statistics: &Statistics, holds_requests: bool) -> Verdict {
        let certain = |state, is_full: bool| Verdict {
            state,
            probability: Some(f64::from(is_full)),
            headroom: Some(f64::from(!is_full)),
            note: None,
        };
        let mut verdict = match self.judge.assess(statistics) {
            _ if statistics.iops == 0.0 && holds_requests => certain(State::Stalled, true),
            _ if statistics.iops == 0.0 => certain(State::Idle, false),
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
        self.was_busy = verdict.state == State::Stalled
            || (statistics.iops > 0.0 && statistics.queue_size >= 0.5);
        verdict.note = verdict
            .note
            .or((statistics.util_percent > 101.0).then_some(Note::UtilAbove100));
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
