//! Follows a drive that has fallen below its wall: its cache or credits ran out, or it is hot or worn.

use ssdwall_kernel::Activity;

use crate::model::profile::Standing;

/// A drive that is full above this share of its wall has not slowed: walls are not known better.
const FULL_SPEED: f64 = 0.9;
/// A light load cannot show a cap on the rate, so the cap is believed for this many healthy samples.
const SAMPLES_TO_RECOVER: u32 = 8;
/// A drive that delivers this many times its slowed wall without strain has recovered.
const RECOVERED: f64 = 1.15;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slowdown {
    /// The share of its wall that the drive can give now, if that is less than all.
    pub(super) speed: Option<f64>,
    healthy_samples: u32,
    /// Whether the last sample was one of a full drive below its wall; `None` before the first.
    was_full: Option<bool>,
}

impl Slowdown {
    /// Takes in an idle sample.
    pub(super) fn rest(&mut self) {
        self.was_full = Some(false);
    }

    /// Takes in a sample, and returns whether the drive was full at less than its wall.
    pub(super) fn is_full(&mut self, standing: &Standing, activity: &Activity) -> bool {
        // Some devices count no busy time at all.
        let busy = Some(activity.util_percent / 100.0)
            .filter(|&busy| busy > 0.01)
            .unwrap_or(1.0);
        // A drive that ran at its wall for part of the sample, and was idle for the rest, has the same
        // means as a slow one.
        let had_a_rest = busy < 0.5 || standing.used >= FULL_SPEED * busy;
        let is_full = standing.is_overwhelmed() && !had_a_rest;
        let was_full = self.was_full.replace(is_full);
        if is_full {
            // One such sample may be the start or the end of a spell at the wall.
            if was_full != Some(false) {
                (self.speed, self.healthy_samples) = (Some(standing.used), 0);
            }
            return true;
        }
        let Some(speed) = self.speed else {
            return false;
        };
        self.healthy_samples = if standing.is_too_slow() && !had_a_rest {
            0
        } else {
            self.healthy_samples + 1
        };
        if standing.used > RECOVERED * speed || self.healthy_samples >= SAMPLES_TO_RECOVER {
            self.speed = None;
        }
        false
    }
}
