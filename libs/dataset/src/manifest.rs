//! What a dataset was measured on, and how.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{IoType, LatencyTarget, MANIFEST_FILE, Workload};

/// The dataset format that this build writes.
pub const FORMAT_VERSION: u32 = 2;

/// How one of a manifest's gaps begins until its sweep has run to its end.
const UNFINISHED: &str = "The sweep has not finished";

/// The contents of `manifest.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// The [`FORMAT_VERSION`] that the dataset was written in.
    pub format_version: u32,
    /// The version of ssdwall that wrote it.
    pub product_version: String,
    /// The drive.
    pub drive: DriveIdentity,
    /// The block layer's settings for it, by their sysfs names.
    pub queue: BTreeMap<String, String>,
    /// The machine's name.
    pub host: Option<String>,
    /// The kernel's release.
    pub kernel_version: Option<String>,
    /// fio's version.
    pub fio_version: Option<String>,
    /// When the sweep began (RFC 3339).
    pub started: Option<String>,
    /// The harness's plan after flags, or null for imported results.
    pub plan: serde_json::Value,
    /// The seed of offsets and of the order of points.
    pub seed: u64,
    /// What was written before the sweep, so far.
    pub preconditioning: Option<Preconditioning>,
    /// Sentences for the report: how it was measured, and what to keep in mind.
    pub notes: Vec<String>,
    /// Sentences on the parts of the plan that gave no result.
    pub gaps: Vec<String>,
    /// The drive's health before the sweep.
    pub health_before: Health,
    /// The drive's health after it.
    pub health_after: Health,
    /// The last point, if the samples do not show it. A `points.csv` without it was cut short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_point: Option<u32>,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            product_version: env!("CARGO_PKG_VERSION").to_owned(),
            drive: DriveIdentity::default(),
            queue: BTreeMap::new(),
            host: None,
            kernel_version: None,
            fio_version: None,
            started: None,
            plan: serde_json::Value::Null,
            seed: 0,
            preconditioning: None,
            notes: Vec::new(),
            gaps: Vec::new(),
            health_before: Health::default(),
            health_after: Health::default(),
            last_point: None,
        }
    }
}

impl Manifest {
    /// Whether its sweep was stopped before its end, perhaps in the middle of a row.
    pub fn is_unfinished(&self) -> bool {
        self.gaps.iter().any(|gap| gap.starts_with(UNFINISHED))
    }

    /// Replaces its gaps by the one that says so.
    pub fn mark_unfinished(&mut self) {
        self.gaps = vec![format!(
            "{UNFINISHED}, so curves are missing or short. Run the same command again to resume it."
        )];
    }

    /// The latency targets that its sweep searched for.
    pub fn latency_targets(&self) -> Vec<LatencyTarget> {
        Vec::deserialize(&self.plan["latency"]).unwrap_or_default()
    }

    /// Whether the harness measured it. Otherwise it was imported.
    pub fn is_swept(&self) -> bool {
        self.plan.is_object()
    }

    /// Whether a sweep's wall at `workload` may be higher than the one that lasts.
    pub fn flatters(&self, workload: Workload) -> bool {
        workload.io_type() != IoType::Read && !self.is_conditioned()
    }

    /// Whether the whole drive was in a steady state. A scratch file leaves the rest of it as it was.
    pub fn is_conditioned(&self) -> bool {
        let is_steady = |done: &Preconditioning| done.is_steady && done.covers_drive;
        self.preconditioning.as_ref().is_some_and(is_steady) && self.plan["access"] != "scratch"
    }

    /// Reads the manifest of the dataset in `dir`.
    pub fn read(dir: &Path) -> Result<Self> {
        ssdwall_table::read_json(&dir.join(MANIFEST_FILE), FORMAT_VERSION)
    }

    /// Replaces the manifest in `dir`.
    pub fn write(&self, dir: &Path) -> Result<()> {
        ssdwall_table::write_json(&dir.join(MANIFEST_FILE), self)
    }
}

/// A drive's identity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DriveIdentity {
    /// What reports call it. Two datasets may give the same name to different drives.
    pub name: String,
    /// Its model, as sysfs gives it.
    pub model: Option<String>,
    /// Its serial number.
    pub serial: Option<String>,
    /// Its firmware revision.
    pub firmware: Option<String>,
    /// The kernel's name for the device.
    pub device: Option<String>,
    /// The device's size.
    pub capacity_bytes: Option<u64>,
    /// The size of each whole disk beneath it: one for a drive, and several for an array.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disk_bytes: Vec<u64>,
}

/// What a drive tells of its own state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    /// Its temperature.
    pub temperature_c: Option<f64>,
    /// The share of its rated endurance that is used up.
    pub wear_percent: Option<f64>,
    /// All that hosts have ever written to it.
    pub lifetime_written_bytes: Option<u64>,
}

/// What was written to a drive before its sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preconditioning {
    /// How often the whole target was written.
    pub fills: u32,
    /// Rounds of random writes after that.
    pub rounds: u32,
    /// Whether their speed settled.
    pub is_steady: bool,
    /// All that this wrote.
    pub written_bytes: u64,
    /// Each round, with the one under way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub random_writes: Vec<Round>,
    /// Whether the rounds went by the capacity of the whole drive, and not of a small part.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub covers_drive: bool,
}

/// One round of random writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// What it has written.
    pub bytes: u64,
    /// How long that took.
    pub seconds: f64,
}
