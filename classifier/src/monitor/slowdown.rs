//! Follows a drive that has fallen below its wall: its cache or credits ran out, or it is hot or worn.

use ssdwall_kernel::Activity;
use ssdwall_limits::Standing;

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
        self.healthy_samples = self.healthy_samples.saturating_add(1);
        self.speed
            .take_if(|_| self.healthy_samples >= SAMPLES_TO_RECOVER);
    }

    /// Takes in a sample, and returns whether the drive was full at less than its wall.
    pub(super) fn is_full(&mut self, standing: &Standing, activity: &Activity) -> bool {
        let is_full = standing.is_slowed(activity);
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
        self.healthy_samples = if standing.is_too_slow() && !standing.had_a_rest(activity) {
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
