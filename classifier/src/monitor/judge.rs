//! Assesses a device's samples by a model of swept drives.

use itertools::Itertools;
use ssdwall_kernel::Activity;
use ssdwall_limits::{IMPOSSIBLE_SHARE, Standing};

use super::assessment::Assessment;
use super::verdict::Note;
use crate::model::profile::BOUND_TO_WALL;
use crate::model::{Model, SweptDrive, features};

/// Below this share of the least that its wall can be, a drive has room.
const SURELY_BELOW: f64 = 0.8;
/// A device is another drive once this many light samples have had another await, and none the swept one.
const SAMPLES_TO_MISFIT: u32 = 5;
/// Below this rate, a drive's await is mostly the time that it takes to wake.
const AWAKE_IOPS: f64 = 100.0;

/// A model, applied to one device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judge<'a> {
    model: &'a Model,
    /// Its drive that the device is taken for.
    drive: Option<&'a SweptDrive>,
    /// The samples that spoke against that; `None` once the device is known to be such a drive.
    doubts: Option<u32>,
    /// The latency targets that count; all of the drive's if empty.
    targets: &'a [String],
}

impl<'a> Judge<'a> {
    /// `is_certain` tells whether the device's identity, or the user, says that it is like `drive`.
    pub(super) fn new(
        model: &'a Model,
        drive: Option<&'a SweptDrive>,
        is_certain: bool,
        targets: &'a [String],
    ) -> Self {
        Self {
            model,
            drive,
            doubts: (!is_certain).then_some(0),
            targets,
        }
    }

    /// Whether the device may yet turn out to be another kind of drive.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.drive.is_some() && self.doubts.is_some()
    }

    /// The drive that the device was taken for, once its samples have shown that it is another.
    pub(super) fn misfit(&self) -> Option<&'a SweptDrive> {
        self.drive
            .filter(|_| self.doubts >= Some(SAMPLES_TO_MISFIT))
    }

    /// Assesses a sample in which requests completed.
    pub(super) fn assess(&mut self, activity: &Activity) -> Assessment {
        let Some(drive) = self.drive else {
            let row = features::general(&activity.statistics());
            return Assessment {
                probability: self
                    .model
                    .general
                    .as_ref()
                    .map(|scorer| scorer.probability(&row)),
                ..Assessment::unknown(Note::OtherDrive)
            };
        };
        let Some(standing) = drive.limits.standing(activity) else {
            return Assessment::unknown(Note::NoWall);
        };
        if let Some(gap) = standing.limit.gap {
            return Assessment::unknown(Note::Outside(gap));
        }
        self.check_fit(&standing, activity);
        let probability = self
            .model
            .measured
            .probability(&features::queueing(&standing));
        let known = Assessment {
            standing: Some(standing),
            is_saturated: Some(probability >= 0.5),
            probability: Some(probability),
            allowed: self.allowed(drive, activity),
            ..Assessment::default()
        };
        let has_room = standing.used < SURELY_BELOW * BOUND_TO_WALL && probability < 0.5;
        match standing.limit.bound.is_wall() {
            true if standing.used < IMPOSSIBLE_SHARE => known,
            true => Assessment::unknown(Note::TooFast),
            false if has_room => Assessment {
                note: Some(Note::NoWall),
                ..known
            },
            false => Assessment {
                standing: Some(standing),
                ..Assessment::unknown(Note::NoWall)
            },
        }
    }

    /// The share of the wall that the tightest target allows, if each has an answer at this mix.
    fn allowed(&self, drive: &SweptDrive, activity: &Activity) -> Option<f64> {
        let counts =
            |(name, _): &(&String, _)| self.targets.is_empty() || self.targets.contains(name);
        let shares = drive
            .latency_targets
            .iter()
            .filter(counts)
            .map(|(_, allowance)| allowance.at(&activity.traffic));
        shares.reduce(|a, b| Some(a?.min(b?)))?
    }

    /// A log does not name its drives, but their awaits under a light load tell them apart.
    fn check_fit(&mut self, standing: &Standing, activity: &Activity) {
        let is_too_fast = standing.limit.bound.is_wall() && standing.used >= IMPOSSIBLE_SHARE;
        let is_light = standing.is_light() && activity.traffic.iops() >= AWAKE_IOPS;
        if is_too_fast || is_light {
            self.doubts = self
                .doubts
                .filter(|_| is_too_fast || !standing.has_unloaded_await())
                .map(|doubts| doubts + 1);
        }
    }

    /// What the user should hear once about applying the model to `device` under this kernel.
    pub(super) fn warning(&self, device: &str, kernel: Option<&str>) -> Option<String> {
        let Some(drive) = self.drive else {
            let drives = self.model.drives.iter().join(", ");
            return Some(format!(
                "{device} is not known to be like the drives that the model was trained on: {drives:.300}. It gets no \
                 verdict; leave out --model to judge it by its own history, or apply one anyway with --drive NAME"
            ));
        };
        let (then, now) = drive.kernel_version.as_deref().zip(kernel)?;
        (then != now).then(|| {
            format!(
                "{} was measured under Linux {then}, and this is {now}: %util may mean \
            something else",
                drive.name
            )
        })
    }
}
