//! What a history shows of a device's limits.

use ssdwall_dataset::Bound;
use ssdwall_kernel::{Activity, Traffic};

use super::evidence::{Evidence, NEAR};
use super::level::{Level, speed};
use crate::anchor::Position;
use crate::limits::{Limit, Limits};

/// Read shares vary by chance, so a mix within a share of a peak's, in each rate, counts as the peak's.
/// That share is twice the scatter of a second's count, kept within this range.
const MIX_SLACK: (f64, f64) = (0.03, 0.1);
/// A history whose speeds lie within this factor, but for a few readings, shows a single load.
const SINGLE_LOAD: f64 = 1.3;
/// The share of readings, at each end, that may be the start or the end of that load.
const STRAY_READINGS: f64 = 0.05;

/// A device's walls, where its history reached them, and everywhere the most that it has delivered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learned {
    /// The limits at the mixes where it was full; `None` if it never was.
    pub walls: Option<Limits>,
    /// Its fastest readings, without those that another outdid in every rate.
    pub peaks: Vec<Traffic>,
    /// Whether it shows one load only, which is too little to tell how far that is from the wall.
    pub is_single_load: bool,
    doubtful: Vec<Level>,
}

impl Learned {
    pub(super) fn new(levels: &[Level]) -> Self {
        let mut by_speed: Vec<_> = levels.iter().collect();
        by_speed.sort_by(|a, b| speed(&b.peak).total_cmp(&speed(&a.peak)));
        let mut peaks = Vec::new();
        for level in &by_speed {
            if times_delivered(&peaks, &level.peak) < 1.0 {
                peaks.push(level.peak);
            }
        }
        let Evidence { anchors, doubtful } = Evidence::new(levels);
        let walls = Limits::new(anchors);
        let total: f64 = levels.iter().map(|level| level.readings).sum();
        let speed_after = |share: f64| {
            let mut readings = 0.0;
            let passes = |level: &&&Level| {
                readings += level.readings;
                readings > share * total
            };
            by_speed
                .iter()
                .find(passes)
                .map_or(0.0, |level| level.speed())
        };
        let is_single_load = walls.is_none()
            && speed_after(STRAY_READINGS) <= SINGLE_LOAD * speed_after(1.0 - STRAY_READINGS);
        Self {
            walls,
            peaks,
            is_single_load,
            doubtful,
        }
    }

    /// The limits at the mix of `traffic`, which holds some requests: the wall if the history tells it,
    /// and else the most that the device has delivered.
    pub fn at(&self, traffic: &Traffic) -> Limit {
        let delivered = self.delivered(traffic);
        let wall = self.walls.as_ref().map(|walls| walls.at(traffic));
        // Away from its anchors a wall is a guess, which the history itself may have beaten.
        let holds = |wall: &Limit| {
            wall.gap.is_none()
                && (wall.distance < 0.5 || wall.used_by(&delivered) < 1.0 + wall.margin)
        };
        wall.filter(holds).unwrap_or(Limit {
            traffic: delivered,
            bound: Bound::Lower,
            margin: 0.0,
            distance: 0.0,
            gap: None,
            queueing: None,
        })
    }

    /// Whether `activity` may be at the wall, though nothing shows that it is or that it is not.
    pub fn is_doubtful(&self, activity: &Activity) -> bool {
        let is_near = |level: &Level| {
            Position::of(&level.traffic).squared_distance(&Position::of(&activity.traffic)) <= NEAR
        };
        self.doubtful
            .iter()
            .any(|level| activity.queue() >= 0.9 * level.queue && is_near(level))
    }

    /// The most that the device has delivered at the mix of `traffic`, which it is taken to have delivered too.
    pub fn delivered(&self, traffic: &Traffic) -> Traffic {
        *traffic * times_delivered(&self.peaks, traffic).max(1.0)
    }
}

/// How many times `traffic` fits within the best of `peaks`.
fn times_delivered(peaks: &[Traffic], traffic: &Traffic) -> f64 {
    // A rate that the traffic lacks gives infinity or NaN, and `min` passes over both.
    let shares = traffic.rates().map(f64::recip);
    let totals = [traffic.iops(), traffic.bytes_per_s()].map(f64::recip);
    let times = |peak: &Traffic| {
        let (iops, bytes) = (peak.iops(), peak.bytes_per_s());
        let share = (2.0 / iops.sqrt()).clamp(MIX_SLACK.0, MIX_SLACK.1);
        let slack = [iops, iops, bytes, bytes, iops].map(|total| share * total);
        let (rates, in_all) = (peak.rates(), (iops * totals[0]).min(bytes * totals[1]));
        (0..rates.len()).fold(in_all, |least, of| {
            least.min((rates[of] + slack[of]) * shares[of])
        })
    };
    peaks.iter().map(times).fold(0.0, f64::max)
}
