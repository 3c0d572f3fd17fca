//! `model.json`: what was learned, and on which drives.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ssdwall_dataset::MODEL_FILE;

use super::identity::Identity;
use super::scorer::Scorer;
use super::swept::SweptDrive;
use super::{features, first_release};

/// The model format that this build writes.
const FORMAT_VERSION: u32 = 2;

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

    /// Reads a model file of any release, or the [`MODEL_FILE`] of a folder.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::read(&path.join(MODEL_FILE));
        }
        let read = || -> Result<Self> {
            let mut stored: serde_json::Value = ssdwall_table::read_json(path, FORMAT_VERSION)?;
            let parsed =
                first_release::upgrade(&mut stored).and_then(|()| serde_json::from_value(stored));
            parsed.with_context(|| format!("cannot read {}", path.display()))
        };
        let model = read().context(
            "--model needs the model.json of `ssd-classifier train`, and not one of ssd-forecaster",
        )?;
        let is_whole = model.measured.accepts(features::QUEUEING)
            && model
                .general
                .iter()
                .all(|scorer| scorer.accepts(features::GENERAL));
        ensure!(is_whole, "{} is damaged: train it again", path.display());
        Ok(model)
    }

    /// The drive of this name.
    pub fn drive(&self, name: &str) -> Result<&SweptDrive> {
        let names = self.drives.iter().map(|drive| &drive.name).join(", ");
        let found = self.drives.iter().find(|drive| drive.name == name);
        found.with_context(|| format!("the model has no drive `{name}`; it has {names:.300}"))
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
