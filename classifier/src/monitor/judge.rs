//! What one sample shows by itself, by a model.

use itertools::Itertools;
use ssdwall_kernel::Activity;

use super::verdict::Note;
use crate::model::profile::BOUND_TO_WALL;
use crate::model::{Model, SweptDrive, features};

/// No burst or error of interpolation takes a drive this far past its wall.
const IMPOSSIBLE_SHARE: f64 = 1.6;
/// Below this share of the least that its wall can be, a drive has room.
const SURELY_BELOW: f64 = 0.8;

/// A model, applied to one device.
#[derive(Clone, Copy, Debug)]
pub struct Judge<'a> {
    /// The model.
    pub model: &'a Model,
    /// Its drive that the device is taken for.
    pub drive: Option<&'a SweptDrive>,
}

pub(super) enum Assessment {
    Known {
        probability: f64,
        headroom: Option<f64>,
    },
    Unknown {
        why: Note,
        guess: Option<f64>,
    },
}

impl Judge<'_> {
    /// Assesses a sample in which requests completed.
    pub(super) fn assess(&self, activity: &Activity) -> Assessment {
        let Some(drive) = self.drive else {
            let row = features::general(&activity.statistics());
            return Assessment::Unknown {
                why: Note::OtherDrive,
                guess: self
                    .model
                    .general
                    .as_ref()
                    .map(|scorer| scorer.probability(&row)),
            };
        };
        let unknown = |why| Assessment::Unknown { why, guess: None };
        let Some(standing) = drive.limits.standing(activity) else {
            return unknown(Note::NoWall);
        };
        let probability = self
            .model
            .measured
            .probability(&features::queueing(&standing));
        let known = |headroom| Assessment::Known {
            probability,
            headroom,
        };
        match (standing.limit.gap, standing.limit.is_wall) {
            (Some(gap), _) => unknown(Note::Outside(gap)),
            (None, true) if standing.used < IMPOSSIBLE_SHARE => {
                known(Some((1.0 - standing.used).max(0.0)))
            }
            (None, true) => unknown(Note::TooFast),
            (None, false) if standing.used < SURELY_BELOW * BOUND_TO_WALL && probability < 0.5 => {
                known(None)
            }
            (None, false) => unknown(Note::NoWall),
        }
    }

    /// What the user should hear once about applying the model to `device` under this kernel.
    pub(super) fn warning(&self, device: &str, kernel: Option<&str>) -> Option<String> {
        let Some(drive) = self.drive else {
            let drives = self.model.drives.iter().join(", ");
            return Some(format!(
                "{device} is not known to be like the drives that the model was trained on: {drives:.300}. It gets no verdict; --drive NAME applies one anyway"
            ));
        };
        let (then, now) = drive.kernel_version.as_deref().zip(kernel)?;
        (then != now).then(|| format!("{} was measured under Linux {then}, and this is {now}: %util may mean something else, though no verdict rests on it", drive.name))
    }
}
