//! `model.json`: what was learned, and on which drives.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use labeler::capacity::Capacity;
use serde::{Deserialize, Serialize};
use ssdwall_dataset::{MODEL_FILE, Manifest, Pattern};
use ssdwall_kernel::Statistics;

use crate::best::Scorer;
use crate::evaluate::Folded;
use crate::features;
use crate::input::Source;
use crate::profile::Profile;
use crate::verdict::Note;

/// The model format that this build writes.
pub const FORMAT_VERSION: u32 = 1;
/// No burst or error of interpolation takes a drive this far past its wall.
const IMPOSSIBLE_SHARE: f64 = 1.6;
/// Below this share of a lower bound on the wall, a drive has room.
const SURELY_BELOW: f64 = 0.8;

/// All that prediction needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The [`FORMAT_VERSION`] that it was written in.
    pub format_version: u32,
    /// The version of ssdwall that wrote it.
    pub product_version: String,
    /// How many labelled samples it was trained on.
    pub samples: usize,
    /// The drives that they came from.
    pub drives: Vec<Drive>,
    /// Scores a sample against the profile of its drive.
    pub(crate) measured: Scorer,
    /// Guesses for a drive without a profile. It takes several drives to learn.
    pub(crate) general: Option<Scorer>,
}

/// A drive that the model knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drive {
    /// Its name, unique in the model.
    pub name: String,
    /// What it told of itself; `None` if its samples came without a manifest.
    pub identity: Option<Identity>,
    /// The kernel that it was measured under.
    pub kernel_version: Option<String>,
    /// Its measured walls, by pattern.
    pub walls: BTreeMap<Pattern, Capacity>,
    /// `None` if none of its samples was saturated.
    profile: Option<Profile>,
}

/// What a device tells of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The drive's model. Virtual devices have none.
    pub model: Option<String>,
    /// Its serial number.
    pub serial: Option<String>,
    /// The kernel's name for it.
    pub device: Option<String>,
}

impl Drive {
    fn new(source: &Source, profile: Option<Profile>) -> Self {
        let walls = [Pattern::Random, Pattern::Sequential]
            .into_iter()
            .filter_map(|pattern| {
                let measured = Capacity::from_walls(
                    source
                        .walls
                        .iter()
                        .filter(|wall| wall.workload.pattern == pattern),
                );
                Some((
                    pattern,
                    measured.or_else(|| profile.as_ref()?.reached_walls(pattern))?,
                ))
            });
        Self {
            name: source.name.clone(),
            identity: source.manifest.as_ref().and_then(Identity::of),
            kernel_version: source
                .manifest
                .as_ref()
                .and_then(|manifest| manifest.kernel_version.clone()),
            walls: walls.collect(),
            profile,
        }
    }
}

impl Identity {
    /// The identity in a dataset's manifest; `None` for imported results, whose drive was never asked.
    pub fn of(manifest: &Manifest) -> Option<Self> {
        let ssdwall_dataset::DriveIdentity {
            model,
            serial,
            device,
            ..
        } = manifest.drive.clone();
        (model.is_some() || !manifest.plan.is_null()).then_some(Self {
            model,
            serial,
            device,
        })
    }

    /// Its model or, without one, the start of its name, which tells `loop0` from `vda`.
    fn kind(&self) -> Option<&str> {
        self.model
            .as_deref()
            .or_else(|| self.device.as_deref()?.get(..2))
    }
}

impl Model {
    /// The model of all samples.
    pub(crate) fn fit(sources: &[Source], folded: &Folded, seed: u64) -> Self {
        let mut profiles = folded.profiles();
        let drives = sources
            .iter()
            .enumerate()
            .map(|(index, source)| Drive::new(source, profiles.remove(&index)));
        Self {
            format_version: FORMAT_VERSION,
            product_version: env!("CARGO_PKG_VERSION").to_owned(),
            samples: folded.samples.len(),
            drives: drives.collect(),
            measured: Scorer::measured(&folded.samples, folded.unlabelled, seed),
            general: (sources.len() > 1).then(|| Scorer::general(&folded.samples, seed)),
        }
    }

    /// Reads a model file, or the [`MODEL_FILE`] of a folder.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::read(&path.join(MODEL_FILE));
        }
        let remedy =
            "--model needs the model.json of `ssd-classifier train`, and not one of ssd-forecaster";
        let model: Self = ssdwall_table::read_json(path, FORMAT_VERSION).context(remedy)?;
        let is_whole = model.measured.accepts(features::QUEUEING)
            && model
                .general
                .iter()
                .all(|scorer| scorer.accepts(features::GENERAL));
        ensure!(is_whole, "{} is damaged: train it again", path.display());
        Ok(model)
    }

    /// The names of its drives, for messages.
    pub fn drive_names(&self) -> String {
        format!(
            "{:.300}",
            self.drives.iter().map(|drive| &drive.name).join(", ")
        )
    }

    /// Judges as the drive of this name.
    pub fn judge_as(&self, name: &str) -> Result<Judge<'_>> {
        let drive = self.drives.iter().find(|drive| drive.name == name);
        ensure!(
            drive.is_some(),
            "the model has no drive `{name}`; it has {}",
            self.drive_names()
        );
        Ok(Judge { model: self, drive })
    }

    /// Judges as the drive that a device's name and identity point to: the same unit, or else the first
    /// of the same model. A model of one drive applies unless the identity speaks against it.
    pub fn judge_for(&self, name: &str, identity: Option<&Identity>) -> Judge<'_> {
        let evidence = |drive: &Drive| {
            let (mut same_model, mut same_unit) = (false, false);
            if let (Some(ours), Some(theirs)) = (&drive.identity, identity) {
                (ours.kind() == theirs.kind()).then_some(())?;
                same_model = ours.model.is_some();
                same_unit = ours.serial.is_some() && ours.serial == theirs.serial;
            }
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
        Judge {
            model: self,
            drive: candidates
                .max_by_key(|&(signs, _)| signs)
                .map(|(_, drive)| drive),
        }
    }
}

/// A model, applied to one device.
#[derive(Clone, Copy, Debug)]
pub struct Judge<'a> {
    model: &'a Model,
    /// The measured drive that the device is taken for.
    pub drive: Option<&'a Drive>,
}

/// What one sample shows by itself.
pub(crate) enum Assessment {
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
    pub(crate) fn assess(&self, statistics: &Statistics) -> Assessment {
        let Some(drive) = self.drive else {
            let guess = self
                .model
                .general
                .as_ref()
                .map(|scorer| scorer.probability(&features::general(statistics)));
            return Assessment::Unknown {
                why: Note::OtherDrive,
                guess,
            };
        };
        let unknown = |why| Assessment::Unknown { why, guess: None };
        let ratios = drive
            .profile
            .as_ref()
            .map(|profile| profile.ratios(statistics));
        let Some((ratios, wall)) =
            ratios.and_then(|ratios| Some((ratios, drive.walls.get(&ratios.pattern)?)))
        else {
            return unknown(Note::NoWall);
        };
        let Statistics {
            request_bytes,
            read_ratio,
            bytes_per_s,
            ..
        } = *statistics;
        let share = bytes_per_s / wall.bytes_per_s(request_bytes, read_ratio);
        let probability = self
            .model
            .measured
            .probability(&features::queueing(&ratios));
        match wall.gap(request_bytes, read_ratio) {
            None if share < IMPOSSIBLE_SHARE => Assessment::Known {
                probability,
                headroom: Some((1.0 - share).max(0.0)),
            },
            // The sweep ran this workload faster than it runs now, though it found no wall.
            _ if ratios.is_covered && ratios.bandwidth < SURELY_BELOW && probability < 0.5 => {
                Assessment::Known {
                    probability,
                    headroom: None,
                }
            }
            _ if ratios.is_covered && ratios.bandwidth < IMPOSSIBLE_SHARE => unknown(Note::NoWall),
            gap => unknown(gap.map_or(Note::TooFast, Note::Outside)),
        }
    }

    /// What the user should hear once about applying the model to `device` under this kernel.
    pub fn warning(&self, device: &str, kernel: Option<&str>) -> Option<String> {
        let Some(drive) = self.drive else {
            let names = self.model.drive_names();
            return Some(format!(
                "{device} is not known to be one of the model's drives ({names}), so it gets no verdict; --drive NAME applies one anyway"
            ));
        };
        let (then, now) = drive.kernel_version.as_deref().zip(kernel)?;
        (then != now).then(|| format!("{} was measured under Linux {then}, and this is {now}: %util may mean something else, though no verdict rests on it", drive.name))
    }
}
