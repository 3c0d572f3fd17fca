//! What an earlier labelling stored.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use ssdwall_dataset::{
    Dataset, LABELED_FILE, LATENCY_WALLS_FILE, Labeled, LatencyWall, MANIFEST_FILE, Manifest,
    POINTS_FILE, Point, WALLS_FILE, Wall,
};

use crate::average::mean;
use crate::drive::TestedDrive;
use crate::wall::MAX_LOADS;

/// The drives in a folder with a `labeled.csv`, or in such a table alone. `label` is for those that
/// come without walls.
pub(super) fn read(source: &Path, label: fn(Dataset) -> TestedDrive) -> Result<Vec<TestedDrive>> {
    let part = |name: &str| Some(source.join(name)).filter(|path| path.exists());
    let samples = Labeled::read(&part(LABELED_FILE).unwrap_or(source.into()))?;
    let walls = part(WALLS_FILE).map(|path| ssdwall_table::read::<Wall>(&path));
    let walls = walls.transpose()?.unwrap_or_default();
    let latency_walls = part(LATENCY_WALLS_FILE).map(|path| ssdwall_table::read(&path));
    let latency_walls: Vec<LatencyWall> = latency_walls.transpose()?.unwrap_or_default();
    let names = samples.iter().map(|sample| &sample.drive);
    let names = names.chain(walls.iter().map(|wall| &wall.drive));
    let names = names.unique().cloned().collect_vec();
    let mut samples = samples.into_iter().into_group_map_by(|s| s.drive.clone());
    let mut walls = walls.into_iter().into_group_map_by(|w| w.drive.clone());
    let mut latency_walls = latency_walls
        .into_iter()
        .into_group_map_by(|w| w.drive.clone());
    let is_dataset = names.len() == 1 && part(MANIFEST_FILE).is_some();
    let drive = |name: String| {
        let samples = samples.remove(&name).unwrap_or_default();
        let dataset = match part(POINTS_FILE) {
            Some(_) if is_dataset => Dataset::read(source)?,
            None if is_dataset => rebuilt(Manifest::read(source)?, &samples),
            _ => rebuilt(Manifest::default(), &samples),
        };
        let mut drive = match walls.remove(&name) {
            Some(walls) => TestedDrive::with_walls(dataset, walls),
            None => label(dataset),
        };
        if let Some(rows) = latency_walls.remove(&name) {
            let targets = rows.iter().map(|row| row.target);
            drive.latency_targets = targets.unique_by(ToString::to_string).collect();
            drive.stored_latency_walls = rows;
        }
        (drive.name, drive.stored_samples) = (name, Some(samples));
        Ok(drive)
    };
    names.into_iter().map(drive).collect()
}

/// A point for each closed-loop run among `samples`, so that its curve can be drawn.
fn rebuilt(mut manifest: Manifest, samples: &[Labeled]) -> Dataset {
    let note = "These curves are rebuilt from the labelled samples, since the dataset did not come \
                with them. Training takes the labels as given.";
    manifest.notes.push(note.to_owned());
    let closed_loop = samples.iter().filter(|s| s.offered_bytes_per_s.is_none());
    let runs = closed_loop.filter_map(|s| Some(((s.workload, s.load?, &s.point), s)));
    let mut runs = runs.into_group_map();
    if runs.keys().unique_by(|(_, load, _)| load).count() > MAX_LOADS {
        runs.clear();
    }
    let runs = runs.into_iter().sorted_by_key(|&(key, _)| key);
    let points = runs.zip(1..).map(|(((workload, load, _), run), point)| {
        let of = |value: fn(&&Labeled) -> f64| mean(&run.iter().map(value).collect_vec());
        Point {
            point,
            workload,
            load,
            jobs: 1,
            bytes_per_s: of(|sample| sample.statistics.bytes_per_s),
            latency_mean_ms: Some(of(|sample| sample.statistics.await_ms)),
            ..Point::default()
        }
    });
    Dataset {
        manifest,
        points: points.collect(),
        samples: Vec::new(),
    }
}
