//! A load as the share of its disk's limit that it uses, each interval at its own mix.

use anyhow::Result;
use forecaster_models::stats;
use ssdwall_kernel::Activity;
use ssdwall_limits::{Gap, Learner, Limit, Standing};

use crate::series::Series;
use crate::wall::SweptDrive;

/// The used share of each interval. The wall is 1.
#[derive(Clone, Debug)]
pub(crate) struct UsedShare {
    pub series: Series,
    /// Whether 1 is only a lower bound on the wall, at the mix of the busiest interval.
    pub is_lower_bound: bool,
    /// Why the wall at that mix is a guess, if it is.
    pub gap: Option<Gap>,
}

/// One interval against its limit.
#[derive(Clone, Copy, Default)]
struct Used {
    share: f64,
    is_lower_bound: bool,
    gap: Option<Gap>,
    /// Whether the drive was full below its wall: out of cache or credits, hot, or worn.
    is_slowed: bool,
    /// Whether it had the drive's own await under a light load.
    is_like_drive: bool,
}

impl Used {
    fn against(limit: Limit, activity: &Activity) -> Self {
        let standing = Standing::new(limit, activity);
        Self {
            share: standing.used,
            is_lower_bound: !limit.is_wall,
            gap: limit.gap,
            is_slowed: standing.is_slowed(activity),
            is_like_drive: standing.queue < 1.0 && (0.5..2.0).contains(&standing.wait),
        }
    }
}

impl UsedShare {
    /// Against the walls of a sweep.
    pub(crate) fn of_sweep(load: &Series, drive: &SweptDrive) -> Result<Self> {
        let usual = drive.limit(load)?;
        let at_usual_mix = Used {
            share: usual.wall.recip(),
            is_lower_bound: usual.is_lower_bound,
            gap: usual.gap,
            ..Used::default()
        };
        Ok(Self::new(load, at_usual_mix, |activity| {
            Used::against(drive.at(load, &activity.traffic), activity)
        }))
    }

    /// Against what its own history shows: a wall if it has been full, and else the most that it has delivered.
    pub(crate) fn of_history(load: &Series) -> Self {
        let mut learner = Learner::default();
        for reading in &load.readings {
            learner.add(&reading.activity());
        }
        let learned = learner.learned();
        let peak = stats::observed(&load.values).fold(f64::MIN_POSITIVE, f64::max);
        let of_peak = Used {
            share: peak.recip(),
            is_lower_bound: true,
            ..Used::default()
        };
        Self::new(load, of_peak, |activity| {
            let traffic = &activity.traffic;
            let of_delivered = traffic.iops() / learned.delivered(traffic).iops();
            // A light load of a rare mix is all that was ever delivered at that mix. A guessed wall says more.
            match learned.walls.as_ref().map(|walls| walls.at(traffic)) {
                Some(wall) => Used {
                    share: wall.used_by(traffic).min(of_delivered),
                    ..Used::against(wall, activity)
                },
                None => Used {
                    share: of_delivered,
                    ..of_peak
                },
            }
        })
    }

    /// `per_value` is what a value of 1 uses, for the points that have no reading.
    fn new(load: &Series, per_value: Used, of: impl Fn(&Activity) -> Used) -> Self {
        let mut sums = vec![(0.0, 0.0); load.values.len()];
        let mut busiest = Used {
            share: 0.0,
            ..per_value
        };
        // Readings that jitter belong to the nearest point, and those of a longer --interval to the one that they lie in.
        let step = load
            .readings
            .windows(2)
            .map(|pair| pair[1].time - pair[0].time)
            .find(|&step| step > 0);
        let slack = step.unwrap_or(0).min(load.grid.interval) / 2;
        let (mut was_slowed, mut is_that_drive) = (false, false);
        for reading in &load.readings {
            let activity = reading.activity();
            let mut used = if activity.traffic.iops() > 0.0 {
                of(&activity)
            } else {
                Used::default()
            };
            // A slower kind of disk that is full says nothing of the drive that is to replace it.
            is_that_drive |= used.is_like_drive;
            // One such reading may be the start or the end of a spell at the wall.
            if std::mem::replace(&mut was_slowed, used.is_slowed) && used.is_slowed && is_that_drive
            {
                (used.share, used.is_lower_bound) = (1.0, false);
            }
            let point = (reading.time - load.grid.start + slack).div_euclid(load.grid.interval);
            if let Some((sum, count)) = usize::try_from(point)
                .ok()
                .and_then(|point| sums.get_mut(point))
            {
                (*sum, *count) = (*sum + used.share, *count + 1.0);
                busiest = if used.share > busiest.share {
                    used
                } else {
                    busiest
                };
            }
        }
        let share = |((sum, count), value): ((f64, f64), &f64)| {
            if count > 0.0 {
                sum / count
            } else {
                value * per_value.share
            }
        };
        let earlier = load
            .earlier_peaks
            .iter()
            .map(|&(time, peak)| (time, peak * per_value.share));
        Self {
            series: Series {
                earlier_peaks: earlier.collect(),
                ..Series::new(
                    &load.name,
                    load.grid,
                    sums.into_iter().zip(&load.values).map(share).collect(),
                )
            },
            is_lower_bound: busiest.is_lower_bound,
            gap: busiest.gap,
        }
    }
}
