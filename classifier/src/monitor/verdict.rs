//! The answer for one sample.

use std::fmt;

use serde::Serialize;
use ssdwall_dataset::Bound;
use ssdwall_kernel::Traffic;
use ssdwall_limits::Gap;

/// What a drive is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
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
    pub(super) const ALL: [Self; 5] = [
        Self::Idle,
        Self::Unsaturated,
        Self::Saturated,
        Self::Stalled,
        Self::Unknown,
    ];

    /// Whether the drive can take no more, if that is known.
    pub(super) fn is_saturated(self) -> Option<bool> {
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
pub(super) enum Note {
    /// The model was measured on other drives.
    OtherDrive,
    /// The sweep did not reach this workload's wall.
    NoWall,
    /// The workload is too far from those measured.
    Outside(Gap),
    /// The bandwidth is far above the wall.
    TooFast,
    /// The device is not the kind of drive that the model was measured on.
    Misfit,
    /// The drive is full at this percent of its wall.
    Slowed(u8),
    /// The history never reached this workload's wall.
    NeverFull,
    /// The queue is long and the drive at its best, but nothing shows whether that is its wall.
    MayBeFull,
    /// The history shows one load only.
    SingleLoad,
    /// Most of the queue is discards.
    Discards,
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
            Self::Misfit => f.write_str("unlike the model's drive, so judged by its own history"),
            Self::Slowed(percent) => write!(f, "the drive runs at {percent}% of its measured wall"),
            Self::NeverFull => f.write_str("not yet seen full at this mix"),
            Self::MayBeFull => f.write_str("a long queue at its best speed so far: it may be full"),
            Self::SingleLoad => f.write_str("a single load so far: too little to tell"),
            Self::Discards => f.write_str("busy with discards, whose cost is not known"),
            Self::Gone => f.write_str("the device is gone"),
            Self::Restarted => f.write_str("the device's counters restarted"),
            Self::UtilAbove100 => f.write_str("%util above 100 is a fault of kernel accounting"),
        }
    }
}

/// The unused share of the wall for the mix now running, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Headroom {
    /// The best estimate; `None` where the wall is not known.
    pub(super) likely: Option<f64>,
    /// The least that it may be.
    pub(super) low: Option<f64>,
    /// The most that it may be.
    pub(super) high: Option<f64>,
}

impl Headroom {
    pub(super) fn exactly(share: f64) -> Self {
        Self {
            likely: Some(share),
            low: Some(share),
            high: Some(share),
        }
    }
}

/// The answer for one sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Verdict {
    /// What the drive is doing, going by this sample and those just before.
    pub(super) state: State,
    /// The probability of saturation, going by this sample alone.
    pub(super) probability: Option<f64>,
    pub(super) headroom: Headroom,
    /// The unused share of what the drive gives within its latency targets.
    pub(super) latency_headroom: Option<f64>,
    /// The share of its measured wall that the drive can give now: 1, unless it has slowed.
    pub(super) speed: Option<f64>,
    /// The present mix at its measured wall, and whether that is the wall or only a lower bound.
    pub(super) limit: Option<(Traffic, Bound)>,
    /// What else the reader should know.
    pub(super) note: Option<Note>,
}

impl Verdict {
    pub(super) fn unknown(note: Note) -> Self {
        Self {
            note: Some(note),
            ..Self::default()
        }
    }

    /// For a drive that is idle or stalled, which needs no limits to tell.
    pub(super) fn certain(state: State) -> Self {
        let is_full = state == State::Stalled;
        Self {
            state,
            probability: Some(f64::from(is_full)),
            headroom: Headroom::exactly(f64::from(!is_full)),
            ..Self::default()
        }
    }
}
