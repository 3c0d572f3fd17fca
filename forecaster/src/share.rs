//! A load as the share of its disk's limit that it uses, each interval at its own mix.

use anyhow::Result;
use forecaster_models::{Crossing, Fitted, Kind, Settings, stats};
use itertools::Itertools;
use ssdwall_dataset::Bound;
use ssdwall_kernel::Activity;
use ssdwall_limits::{Gap, Learner, Limit, Standing};

use crate::peaks::Peaks;
use crate::series::Series;
use crate::wall::SweptDrive;

/// The used share of each interval. The wall is 1.
#[derive(Clone, Debug)]
pub(crate) struct UsedShare {
    pub series: Series,
    /// Whether 1 is the wall or a bound on it, at the mix of the busiest interval.
    pub bound: Bound,
    /// Why the wall at that mix is a guess, if it is.
    pub gap: Option<Gap>,
}

/// When a `used` share will reach `limit` within a few `points`, going by the errors of a model of it.
pub(crate) fn near_crossing(used: &Series, points: usize, limit: f64) -> Result<Crossing> {
    let settings = Settings {
        calendar: used.grid.calendar(),
        ..Settings::default()
    };
    let mut fitted = Fitted::new(Kind::Auto, &used.values, 0, points, &settings)?;
    fitted.prepare_chances(&used.values, points, &settings)?;
    Ok(fitted.crossing(&used.values, points, limit)?)
}

/// One interval against its limit.
#[derive(Clone, Copy, Default)]
struct Used {
    share: f64,
    bound: Bound,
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
            bound: limit.bound,
            gap: limit.gap,
            is_slowed: standing.is_slowed(activity),
            is_like_drive: standing.is_light() && standing.has_unloaded_await(),
        }
    }
}

impl UsedShare {
    /// Against the walls of a sweep.
    pub(crate) fn of_sweep(load: &Series, drive: &SweptDrive) -> Result<Self> {
        let usual = drive.limit(load)?;
        let at_usual_mix = Used {
            share: usual.wall.recip(),
            bound: usual.bound,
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
            bound: Bound::Lower,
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
        let (mut was_slowed, mut is_that_drive) = (false, false);
        for (point, activity) in load.activities() {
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
                (used.share, used.bound) = (1.0, Bound::Exact);
            }
            let (sum, count) = &mut sums[point];
            (*sum, *count) = (*sum + used.share, *count + 1.0);
            if used.share > busiest.share {
                busiest = used;
            }
        }
        let share = |((sum, count), value): ((f64, f64), &f64)| {
            if count > 0.0 {
                sum / count
            } else {
                value * per_value.share
            }
        };
        let shares = sums.into_iter().zip(&load.values).map(share).collect_vec();
        // Of earlier days only the peak value is left, and the peaks of later ones tell what that uses.
        let days = Peaks::of(load).days;
        let ratios = days
            .peaks(&shares)
            .into_iter()
            .zip(days.peaks(&load.values));
        let ratios = ratios
            .map(|(share, value)| share / value)
            .filter(|ratio| ratio.is_finite());
        let per_peak = stats::median(ratios).unwrap_or(per_value.share);
        let earlier = load
            .earlier_peaks
            .iter()
            .map(|&(time, peak)| (time, peak * per_peak));
        Self {
            series: Series {
                earlier_peaks: earlier.collect(),
                ..Series::new(&load.name, load.grid, shares)
            },
            bound: busiest.bound,
            gap: busiest.gap,
        }
    }
}
