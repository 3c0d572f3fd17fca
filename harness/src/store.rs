//! The output folder: a dataset that grows by whole points, and that a later run takes up again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_dataset::{
    Dataset, DriveIdentity, MANIFEST_FILE, Manifest, POINTS_FILE, Point, SAMPLES_FILE, Sample,
};
use ssdwall_output::{Folder, Results};

use crate::runner::Measurement;

/// Where fio's own output is kept.
const RAW_FOLDER: &str = "raw";

/// The files that the later stages make of a dataset.
pub(crate) fn derived_files() -> Vec<&'static str> {
    labeler::FILES
        .into_iter()
        .chain(classifier::train::FILES)
        .unique()
        .collect()
}

pub(crate) struct Store {
    dir: PathBuf,
    pub(crate) dataset: Dataset,
    /// The tables may have been through a spreadsheet, so they are rewritten before they grow.
    is_as_found: bool,
    /// Keeps a second sweep out of the folder.
    _lock: File,
}

impl Store {
    /// Starts the sweep that `manifest` describes in `dir`, or resumes it there.
    pub(crate) fn open(dir: &Path, manifest: Manifest) -> Result<Self> {
        let shown = dir.display();
        let lock = fs::create_dir_all(dir).and_then(|()| File::open(dir));
        let lock = lock.with_context(|| format!("cannot make the folder {shown}"))?;
        (lock.try_lock()).with_context(|| format!("another sweep is running in {shown}"))?;
        let is_resumed = Self::stored(dir, &manifest)?.is_some() && dir.join(POINTS_FILE).exists();
        let dataset = if is_resumed {
            let mut dataset = Dataset::read(dir).or_else(|_| read_without_torn_rows(dir))?;
            // The last column of a row that was cut short.
            dataset.points.pop_if(|point| point.source.is_empty());
            dataset.manifest.drive.name = manifest.drive.name;
            let searched = dataset.manifest.plan["latency"].clone();
            dataset.manifest.plan = manifest.plan;
            if dataset.manifest.latency_targets().is_empty() && searched.is_array() {
                dataset.manifest.plan["latency"] = searched;
            }
            dataset
        } else {
            // First, so that the folder is known as ours wherever this is cut short.
            manifest.write(dir)?;
            let dataset = Dataset {
                manifest,
                ..Dataset::default()
            };
            dataset.write(dir)?;
            dataset
        };
        Ok(Self {
            dir: dir.to_owned(),
            dataset,
            is_as_found: is_resumed,
            _lock: lock,
        })
    }

    /// The manifest of an earlier run of the same sweep in `dir`. Anything else there that the sweep
    /// would mix with or replace is refused.
    pub(crate) fn stored(dir: &Path, wanted: &Manifest) -> Result<Option<Manifest>> {
        let shown = dir.display();
        let is_new = !dir.join(MANIFEST_FILE).exists();
        let mut names = derived_files();
        if is_new {
            names.extend([POINTS_FILE, SAMPLES_FILE, RAW_FOLDER]);
        }
        let out = Folder::claim(dir, Results::Lab, &names, &[dir.to_owned()])?;
        if is_new {
            return out.ensure_unused().map(|()| None);
        }
        let stored = Manifest::read(dir)?;
        ensure!(
            is_same_drive(&stored.drive, &wanted.drive),
            "{shown} holds a sweep of another drive ({}): choose another --out",
            stored.drive.serial.as_ref().unwrap_or(&stored.drive.name)
        );
        if let Some(difference) = plan_difference(&stored, wanted) {
            anyhow::bail!("{shown} holds another plan ({difference}): choose another --out");
        }
        Ok(Some(stored))
    }

    pub(crate) fn next_number(&self) -> u32 {
        self.dataset
            .points
            .iter()
            .map(|p| p.point.saturating_add(1))
            .max()
            .unwrap_or(1)
    }

    /// A drain has no samples, and fio's output of it is not kept.
    pub(crate) fn add_drain(&mut self, drain: Point) -> Result<()> {
        self.append(
            Point {
                source: "none".into(),
                ..drain
            },
            Vec::new(),
        )
    }

    fn append(&mut self, point: Point, samples: Vec<Sample>) -> Result<()> {
        if std::mem::take(&mut self.is_as_found) {
            self.dataset.write(&self.dir)?;
        }
        self.dataset.append(&self.dir, point, samples)
    }

    pub(crate) fn add(&mut self, mut measurement: Measurement) -> Result<()> {
        let point = &mut measurement.point;
        point.source = format!("{RAW_FOLDER}/{:05}.json", point.point);
        // What fio printed before its JSON is kept beside it, so that the JSON opens anywhere.
        let text = &measurement.fio_text;
        let (messages, json) = text.split_at(text.find("{\n").unwrap_or(text.len()));
        let path = self.dir.join(&point.source);
        ssdwall_table::write_atomically(&path, |out| Ok(out.write_all(json.as_bytes())?))?;
        if !messages.trim().is_empty() {
            let write = |out: &mut dyn std::io::Write| Ok(out.write_all(messages.as_bytes())?);
            ssdwall_table::write_atomically(&path.with_extension("log"), write)?;
        }
        self.append(measurement.point, measurement.samples)
    }

    pub(crate) fn save_manifest(&self) -> Result<()> {
        self.dataset.manifest.write(&self.dir)
    }
}

/// Kernel names change between boots, so they count only where there is no serial number.
fn is_same_drive(a: &DriveIdentity, b: &DriveIdentity) -> bool {
    let identity = |drive: &DriveIdentity| {
        let name = drive.serial.clone().or(drive.device.clone());
        (
            name,
            drive.model.clone(),
            drive.firmware.clone(),
            drive.capacity_bytes,
        )
    };
    identity(a) == identity(b)
}

fn plan_difference(stored: &Manifest, wanted: &Manifest) -> Option<String> {
    if stored.seed != wanted.seed {
        return Some(format!("seed {}, not {}", stored.seed, wanted.seed));
    }
    // A sweep may be given more to write, and other latency targets. Its points stay as they are.
    let is_fixed = |key: &str| !["write_limit", "latency", "latency_seconds"].contains(&key);
    let mut keys = (wanted.plan.as_object()?.iter()).filter(|(key, _)| is_fixed(key));
    let (key, value) = keys.find(|(key, value)| stored.plan[key] != **value)?;
    Some(format!("{key} {}, not {value}", stored.plan[key]))
}

/// A power cut can leave half a row.
fn read_without_torn_rows(dir: &Path) -> Result<Dataset> {
    drop_torn_row(&dir.join(POINTS_FILE))?;
    drop_torn_row(&dir.join(SAMPLES_FILE))?;
    Dataset::read(dir)
}

fn drop_torn_row(path: &Path) -> Result<()> {
    let cut = || {
        let bytes = fs::read(path)?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n');
        let length = whole.map_or(bytes.len(), |end| end + 1);
        File::options()
            .write(true)
            .open(path)?
            .set_len(length as u64)
    };
    cut().with_context(|| format!("cannot open {}", path.display()))
}
