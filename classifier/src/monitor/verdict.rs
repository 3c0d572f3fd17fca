//! The answer for one sample.

use std::fmt;

use serde::Serialize;
use ssdwall_limits::Gap;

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
