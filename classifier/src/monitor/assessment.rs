//! What one sample shows by itself.

use ssdwall_limits::Standing;

use super::verdict::Note;

/// A drive with a shorter queue than this was idle at least half the time.
pub(super) const NEARLY_IDLE_QUEUE: f64 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Assessment {
    /// The sample against the drive's limits, where those hold for it.
    pub(super) standing: Option<Standing>,
    /// Whether it looks saturated; `None` if that cannot be told.
    pub(super) is_saturated: Option<bool>,
    /// Whether no burst of arrivals could look like this, so that no second sample need confirm it.
    pub(super) is_sure: bool,
    pub(super) probability: Option<f64>,
    /// The share of the wall that is within the latency targets, if there are any.
    pub(super) allowed: Option<f64>,
    pub(super) note: Option<Note>,
}

impl Assessment {
    pub(super) fn unknown(why: Note) -> Self {
        Self {
            note: Some(why),
            ..Self::default()
        }
    }
}
