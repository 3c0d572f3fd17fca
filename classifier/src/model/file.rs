//! A model of swept drives.

use serde::{Deserialize, Serialize};

use super::features;
use super::identity::Identity;
use super::scorer::Scorer;
use super::swept::SweptDrive;

/// The model format that this build writes.
pub(super) const FORMAT_VERSION: u32 = 2;

/// All that the monitor needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    format_version: u32,
    product_version: String,
    /// How many labelled samples it was trained on.
    samples: usize,
    /// The drives that they came from.
    pub drives: Vec<SweptDrive>,
    /// Scores a sample against the limits of its drive.
    pub(crate) measured: Scorer,
    /// Guesses for a drive without limits. It takes several drives to learn.
    pub(crate) general: Option<Scorer>,
}

impl Model {
    pub(crate) fn new(
        samples: usize,
        drives: Vec<SweptDrive>,
        measured: Scorer,
        general: Option<Scorer>,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            product_version: env!("CARGO_PKG_VERSION").to_owned(),
            samples,
            drives,
            measured,
            general,
        }
    }

    /// Whether a model that was read from a file can score samples.
    pub(super) fn is_whole(&self) -> bool {
        self.measured.accepts(features::QUEUEING)
            && self
                .general
                .iter()
                .all(|scorer| scorer.accepts(features::GENERAL))
    }

    /// The drive that a device's name and identity point to: the same unit, or else the first like it.
    /// The only drive of a model applies unless the identity speaks against it.
    pub fn drive_for(&self, name: &str, identity: Option<&Identity>) -> Option<&SweptDrive> {
        let evidence = |drive: &SweptDrive| {
            let (same_unit, same_model) = match (&drive.identity, identity) {
                (Some(ours), Some(theirs)) if ours.is_like(theirs) => {
                    (ours.is_same_unit(theirs), ours.model.is_some())
                }
                (Some(_), Some(_)) => return None,
                // A row of a log is one device, and an array's limits are those of its members together.
                (Some(ours), None) if ours.is_array() => return None,
                _ => (false, false),
            };
            let signs = [
                same_unit,
                drive.name == name,
                same_model,
                self.drives.len() == 1,
            ];
            signs.contains(&true).then_some(signs)
        };
        let candidates = self
            .drives
            .iter()
            .rev()
            .filter_map(|drive| Some((evidence(drive)?, drive)));
        candidates
            .max_by_key(|&(signs, _)| signs)
            .map(|(_, drive)| drive)
    }
}
