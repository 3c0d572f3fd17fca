//! From the paths on a command line to each drive's labelled samples.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use labeler::Drive;
use labeler::wall::Method;
use rayon::prelude::*;
use ssdwall_dataset::{
    Dataset, LABELED_FILE, Labeled, MANIFEST_FILE, Manifest, POINTS_FILE, Point, WALLS_FILE, Wall,
};

use crate::features;

/// Far above any statistic of a real drive, and far below what would overflow when squared.
const MAX_STATISTIC: f64 = 1e15;
/// A table's curves are drawn if it has no more different loads than this.
const MAX_DRAWN_LOADS: usize = 1024;

/// One drive's files.
#[derive(Debug)]
pub struct Source {
    /// Its name, unique among the drives that were read together.
    pub name: String,
    /// How it was measured, if that came with the samples.
    pub manifest: Option<Manifest>,
    /// Its walls, if they did.
    pub walls: Vec<Wall>,
    /// Its samples, labelled or not.
    pub samples: Vec<Labeled>,
}

/// Reads datasets, folders of datasets and tables of labelled samples. Each source comes with its
/// curves, for the report. A dataset that has no `labeled.csv` yet is labelled by the default method.
pub fn read(inputs: &[PathBuf]) -> Result<(Vec<Source>, Vec<Drive>)> {
    let places: Vec<PathBuf> = inputs
        .iter()
        .map(|input| places(input))
        .flatten_ok()
        .try_collect()?;
    let places = places
        .into_iter()
        .unique_by(|place| place.canonicalize().unwrap_or(place.clone()))
        .collect_vec();
    // Collected in order first, so that the same input always gives the same error.
    let read: Vec<_> = places.par_iter().map(|place| read_place(place)).collect();
    let (mut paths, mut sources, mut drives) = (Vec::new(), Vec::new(), Vec::new());
    for (place, found) in places.iter().zip(read) {
        for (source, drive) in found? {
            paths.push(place.as_path());
            sources.push(source);
            drives.push(drive);
        }
    }
    labeler::tell_apart(&mut drives, &paths);
    for (source, drive) in sources.iter_mut().zip(&drives) {
        source.name.clone_from(&drive.name);
    }
    Ok((sources, drives))
}

/// Whether a file that starts like this is a table of samples, and so no iostat log.
pub(crate) fn is_table(start: &[u8]) -> bool {
    let letters: String = start
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .map(|&byte| char::from(byte.to_ascii_lowercase()))
        .collect();
    letters.contains("bytespers")
}

/// The folders and the lone tables that `input` stands for.
fn places(input: &Path) -> Result<Vec<PathBuf>> {
    if input.ends_with(LABELED_FILE) && input.is_file() {
        return Ok(vec![std::path::absolute(input)?.with_file_name("")]);
    }
    if !input.is_dir() || input.join(LABELED_FILE).exists() {
        return Ok(vec![input.to_owned()]);
    }
    let found = labeler::find_datasets(input);
    ensure!(
        !found.is_empty(),
        "{} holds no dataset and no {LABELED_FILE}: give the --out folder of ssd-harness or ssd-labeler",
        input.display()
    );
    Ok(found)
}

fn read_place(place: &Path) -> Result<Vec<(Source, Drive)>> {
    let part = |name: &str| Some(place.join(name)).filter(|path| path.exists());
    let manifest = part(MANIFEST_FILE)
        .map(|_| Manifest::read(place))
        .transpose()?;
    let measured = |method| labeler::read(&[place.to_owned()], method);
    if place.is_dir() && part(LABELED_FILE).is_none() {
        let source = |drive: &Drive| Source {
            name: drive.name.clone(),
            manifest: manifest.clone(),
            walls: drive.walls().collect(),
            samples: drive.labeled().collect(),
        };
        return Ok(measured(Method::default())?
            .into_iter()
            .map(|drive| (source(&drive), drive))
            .collect());
    }

    let walls: Vec<Wall> = part(WALLS_FILE)
        .map(|path| ssdwall_table::read(&path))
        .transpose()?
        .unwrap_or_default();
    let mut sources = read_table(&part(LABELED_FILE).unwrap_or(place.to_owned()))?;
    for source in &mut sources {
        source.walls = walls
            .iter()
            .filter(|wall| wall.drive == source.name)
            .cloned()
            .collect();
    }
    if let ([] | [_], Some(manifest)) = (&sources[..], manifest) {
        let mut source = sources.pop().unwrap_or(Source {
            name: manifest.drive.name.clone(),
            manifest: None,
            walls,
            samples: Vec::new(),
        });
        source.manifest = Some(manifest);
        let dataset = match part(POINTS_FILE) {
            Some(_) => measured(Method::default())?.into_iter().next(),
            None => None,
        };
        let drive = curves(&source, dataset);
        return Ok(vec![(source, drive)]);
    }
    let drives: Vec<_> = sources
        .par_iter()
        .map(|source| curves(source, None))
        .collect();
    Ok(sources.into_iter().zip(drives).collect())
}

/// A table's drives, in the order in which they first appear.
fn read_table(path: &Path) -> Result<Vec<Source>> {
    let (mut sources, mut positions) = (Vec::new(), BTreeMap::new());
    for row in ssdwall_table::read::<Labeled>(path)? {
        check(&row).with_context(|| {
            format!(
                "{}: point {:.60} at {} s",
                path.display(),
                row.point,
                row.time_s
            )
        })?;
        let position = *positions.entry(row.drive.clone()).or_insert(sources.len());
        if position == sources.len() {
            sources.push(Source {
                name: row.drive.clone(),
                manifest: None,
                walls: Vec::new(),
                samples: Vec::new(),
            });
        }
        sources[position].samples.push(row);
    }
    Ok(sources)
}

fn check(
    Labeled {
        statistics,
        workload,
        ..
    }: &Labeled,
) -> Result<()> {
    for (name, value) in features::PAPER_NAMES
        .into_iter()
        .zip(features::paper(statistics))
        .chain([("%util", statistics.util_percent)])
    {
        ensure!(
            (0.0..=MAX_STATISTIC).contains(&value),
            "the {name} cannot be {value:?}"
        );
    }
    ensure!(
        statistics.read_ratio <= 1.0,
        "read_ratio is {}, but must be a share from 0 to 1",
        statistics.read_ratio
    );
    ensure!(
        workload.read_percent <= 100,
        "read_percent cannot be {}",
        workload.read_percent
    );
    Ok(())
}

/// A source's curves, with its stored walls and the method that gave them. Without a `measured` dataset
/// they are rebuilt from the samples.
fn curves(source: &Source, measured: Option<Drive>) -> Drive {
    let by_default = measured.unwrap_or_else(|| Drive::new(rebuilt(source), Method::default()));
    let agrees = |drive: &Drive| {
        let answer = |wall: &Wall| (wall.workload, wall.critical_load);
        source
            .walls
            .iter()
            .map(answer)
            .sorted()
            .eq(drive.walls().map(|wall| answer(&wall)).sorted())
    };
    let may_differ = !source.walls.is_empty() && !agrees(&by_default);
    let by_slope = may_differ
        .then(|| Drive::new(by_default.dataset.clone(), Method::Slope))
        .filter(agrees);
    let mut drive = by_slope.unwrap_or(by_default);
    drive.name.clone_from(&source.name);
    drive.adopt(&source.walls);
    drive
}

fn rebuilt(source: &Source) -> Dataset {
    let mut manifest = source.manifest.clone().unwrap_or_default();
    manifest.notes.push("These curves are rebuilt from the labelled samples, since the dataset did not come with them. Training takes the labels as given.".into());
    let closed_loop = source
        .samples
        .iter()
        .filter(|row| row.offered_bytes_per_s.is_none());
    let runs = closed_loop
        .filter_map(|row| {
            Some((
                (row.workload, row.load.filter(|&load| load > 0)?, &row.point),
                &row.statistics,
            ))
        })
        .into_group_map();
    let is_drawn = runs.keys().map(|(_, load, _)| load).unique().count() <= MAX_DRAWN_LOADS;
    let runs = runs
        .into_iter()
        .filter(|_| is_drawn)
        .sorted_by_key(|&(key, _)| key);
    let points = runs
        .zip(1..)
        .map(|(((workload, load, _), samples), point)| {
            let mean = |value: fn(&ssdwall_kernel::Statistics) -> f64| {
                samples.iter().copied().map(value).sum::<f64>() / samples.len() as f64
            };
            Point {
                point,
                workload,
                load,
                jobs: 1,
                bytes_per_s: mean(|s| s.bytes_per_s),
                iops: mean(|s| s.iops),
                latency_mean_ms: Some(mean(|s| s.await_ms)),
                ..Point::default()
            }
        });
    Dataset {
        manifest,
        points: points.collect(),
        samples: Vec::new(),
    }
}
