//! Assesses a device's samples by the limits that its own history shows.

use ssdwall_dataset::SATURATED_SHARE;
use ssdwall_kernel::Activity;
use ssdwall_limits::{Learned, Learner, Standing};

use super::assessment::{Assessment, NEARLY_IDLE_QUEUE};
use super::verdict::Note;
use crate::learn::probability;

/// The limits are fitted again at least this often, in readings.
const LONGEST_BETWEEN_FITS: u64 = 300;
/// The odds of saturation grow by a factor of e with this much of the wall.
const USED_PER_LOG_ODDS: f64 = 0.015;
/// The share of the critical queue at which the odds are even, since that queue is known only roughly.
const EVEN_QUEUE: f64 = 0.8;
/// A load under this share of the wall is not saturated on any reading of it.
const CLEARLY_BELOW: f64 = 0.9;

#[derive(Clone, Debug, Default)]
pub(super) struct Learning {
    pub(super) learner: Learner,
    learned: Learned,
    readings: u64,
    /// The count of readings at which the limits are next fitted.
    due: u64,
}

impl Learning {
    pub(super) fn new(learner: Learner) -> Self {
        Self {
            learner,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, activity: &Activity) {
        self.readings += 1;
        if self.learner.add(activity) {
            self.due = 0;
        }
    }

    /// Assesses a sample in which requests completed.
    pub(super) fn assess(&mut self, activity: &Activity) -> Assessment {
        if self.readings >= self.due {
            self.learned = self.learner.learned();
            self.due = self.readings + (self.readings / 16).clamp(1, LONGEST_BETWEEN_FITS);
        }
        if self.learned.is_single_load {
            return Assessment {
                is_saturated: (activity.queue() < NEARLY_IDLE_QUEUE).then_some(false),
                ..Assessment::unknown(Note::SingleLoad)
            };
        }
        let standing = Standing::new(self.learned.at(&activity.traffic), activity);
        if !standing.limit.bound.is_wall() {
            if self.learned.is_doubtful(activity) {
                return Assessment::unknown(Note::MayBeFull);
            }
            return Assessment {
                standing: Some(standing),
                is_saturated: Some(false),
                ..Assessment::unknown(Note::NeverFull)
            };
        }
        // Saturation takes both the bandwidth and the queue.
        let by_bandwidth = (standing.used - SATURATED_SHARE) / USED_PER_LOG_ODDS;
        let log_odds = by_bandwidth.min(10.0 * (standing.queue / EVEN_QUEUE).ln());
        // Random arrivals scatter a second's count by its square root, and lengthen the await by
        // at most 1 / (1 - used).
        let scatter = activity.traffic.iops().sqrt().recip();
        Assessment {
            standing: Some(standing),
            is_saturated: Some(log_odds >= 0.0),
            is_sure: log_odds >= 0.0
                && (standing.used >= CLEARLY_BELOW + 2.0 * scatter
                    || standing.wait >= 1.0 / (1.0 - CLEARLY_BELOW)),
            probability: Some(probability(log_odds)),
            ..Assessment::default()
        }
    }
}
