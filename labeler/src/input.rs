//! From the paths on a command line to drives with distinct names.

mod stored;
mod table;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use ssdwall_dataset::{Dataset, LABELED_FILE, MANIFEST_FILE, POINTS_FILE, Status, Wall};
use walkdir::WalkDir;

use crate::drive::TestedDrive;
use crate::wall::{MAX_LOADS, Method};

pub use table::TableOptions;

/// How deep under a folder datasets are looked for.
const MAX_DEPTH: usize = 4;

/// Reads datasets, folders of datasets and tables of curves, and finds their walls.
pub fn read(inputs: &[PathBuf], method: Method) -> Result<Vec<TestedDrive>> {
    read_with(inputs, method, &TableOptions::default())
}

/// The same as [`read`], with `options` for the tables.
pub fn read_with(
    inputs: &[PathBuf],
    method: Method,
    options: &TableOptions,
) -> Result<Vec<TestedDrive>> {
    let label = |dataset| TestedDrive::new(dataset, method);
    read_each(inputs, &[MANIFEST_FILE], |source| {
        labelled(source, options, label)
    })
}

/// Reads what an earlier labelling stored in datasets, in output folders, or in tables like
/// `labeled.csv`. Only a dataset that was never labelled is labelled now, by the default method.
pub fn read_labelled(inputs: &[PathBuf]) -> Result<Vec<TestedDrive>> {
    read_stored(inputs, |dataset| {
        TestedDrive::new(dataset, Method::default())
    })
}

/// Reads the same as [`read_labelled`], but finds no wall: samples that have no stored label get none.
pub fn read_samples(inputs: &[PathBuf]) -> Result<Vec<TestedDrive>> {
    let unlabelled = |dataset: Dataset| {
        let workloads = dataset.points.iter().map(|point| point.workload).unique();
        let unknown = |workload| Wall {
            workload,
            status: Status::Unstable,
            ..Wall::default()
        };
        let walls = workloads.map(unknown).collect();
        TestedDrive::with_walls(dataset, walls)
    };
    read_stored(inputs, unlabelled)
}

fn read_stored(inputs: &[PathBuf], label: fn(Dataset) -> TestedDrive) -> Result<Vec<TestedDrive>> {
    read_each(inputs, &[MANIFEST_FILE, LABELED_FILE], |source| {
        match source.is_dir() && !source.join(LABELED_FILE).exists() {
            true => labelled(source, &TableOptions::default(), label),
            false => stored::read(source, label),
        }
    })
}

/// The drives of each table among `inputs`, and of each folder that holds one of the files `marks`.
fn read_each(
    inputs: &[PathBuf],
    marks: &[&str],
    read: impl Fn(&Path) -> Result<Vec<TestedDrive>> + Sync,
) -> Result<Vec<TestedDrive>> {
    let sources = inputs.iter().map(|input| sources(input, marks));
    let sources: Vec<_> = sources.flatten_ok().try_collect()?;
    let real_path = |path: &&PathBuf| path.canonicalize().unwrap_or(path.into());
    let sources = sources.iter().unique_by(real_path).collect_vec();
    // Collected in order first, so that the same input always gives the same error.
    let results: Vec<_> = sources.par_iter().map(|source| read(source)).collect();
    let mut found = Vec::new();
    for (source, drives) in sources.into_iter().zip(results) {
        found.extend(drives?.into_iter().map(|drive| (source.as_path(), drive)));
    }
    Ok(told_apart(found))
}

fn sources(input: &Path, marks: &[&str]) -> Result<Vec<PathBuf>> {
    let is_marked = |dir: &Path| marks.iter().any(|mark| dir.join(mark).is_file());
    if !input.is_dir() {
        // A file of a dataset stands for its folder.
        let folder = input.parent().unwrap_or(input).join(".");
        let is_part = input.ends_with(POINTS_FILE) || marks.iter().any(|m| input.ends_with(m));
        let is_whole = is_part && is_marked(&folder);
        return Ok(vec![if is_whole { folder } else { input.into() }]);
    }
    let walk = WalkDir::new(input).follow_links(true).max_depth(MAX_DEPTH);
    let walk = walk.sort_by_file_name().into_iter();
    let mut folders = walk.filter_entry(|entry| entry.file_type().is_dir());
    let mut found = Vec::new();
    while let Some(folder) = folders.next() {
        let Ok(folder) = folder else { continue };
        // Labels beside the datasets under a folder are theirs, and would count twice.
        let is_top = folder.depth() == 0 && is_marked(input);
        if is_top || folder.path().join(MANIFEST_FILE).is_file() {
            found.push(folder.into_path());
            folders.skip_current_dir();
        }
    }
    ensure!(
        !found.is_empty(),
        "{} holds no dataset (no {}). Name a table itself; turn fio results into a dataset with \
         `ssd-harness import`",
        input.display(),
        marks.join(" or ")
    );
    Ok(found)
}

fn labelled(
    source: &Path,
    options: &TableOptions,
    label: impl Fn(Dataset) -> TestedDrive + Sync,
) -> Result<Vec<TestedDrive>> {
    let (datasets, how_read) = match source.is_dir() {
        true => (vec![Dataset::read(source)?], None),
        false => table::read(source, options).map(|(datasets, how)| (datasets, Some(how)))?,
    };
    let checked = datasets.iter().try_for_each(check_size);
    checked.with_context(|| source.display().to_string())?;
    let mut drives: Vec<_> = datasets.into_par_iter().map(&label).collect();
    drives[0].how_read = how_read;
    Ok(drives)
}

fn check_size(dataset: &Dataset) -> Result<()> {
    let loads = dataset.points.iter().map(|p| (p.workload, p.load)).unique();
    let counts = loads.counts_by(|(workload, _)| workload);
    let longest = counts.iter().map(|(&workload, &n)| (n, workload)).max();
    let (count, workload) = longest.context("it has no points")?;
    ensure!(
        count <= MAX_LOADS,
        "the curve of {workload} has {count} different loads, and the limit is {MAX_LOADS}"
    );
    Ok(())
}

/// Two drives of one model often share a name. Each gets the first thing that sets it apart.
fn told_apart(mut found: Vec<(&Path, TestedDrive)>) -> Vec<TestedDrive> {
    let mut marks = Vec::new();
    for (number, (source, drive)) in (1_usize..).zip(&mut found) {
        if drive.name.is_empty() {
            drive.name = short_name(source, 1);
        }
        drive.name = drive.name.replace(char::is_control, " ");
        let identity = drive.dataset.manifest.drive.clone();
        let [one, two, three] = [1, 2, 3].map(|parts| Some(short_name(source, parts)));
        let number = Some(number.to_string());
        marks.push([identity.serial, identity.firmware, one, two, three, number]);
    }
    let mut drives = found.into_iter().map(|(_, drive)| drive).collect_vec();
    let mut by_name = (0..drives.len()).into_group_map_by(|&index| drives[index].name.clone());
    let mut taken: HashSet<_> = by_name.keys().cloned().collect();
    by_name.retain(|_, twins| twins.len() > 1);
    for (name, twins) in by_name.into_iter().sorted() {
        let names = (0..marks[0].len()).find_map(|kind| {
            let marked = |&at: &usize| Some(format!("{name} ({})", marks[at][kind].as_ref()?));
            let names: Vec<_> = twins.iter().map(marked).collect::<Option<_>>()?;
            (names.iter().all_unique() && !names.iter().any(|n| taken.contains(n))).then_some(names)
        });
        for (&index, name) in twins.iter().zip(names.into_iter().flatten()) {
            taken.insert(name.clone());
            drives[index].name = name;
        }
    }
    drives
}

/// The last `parts` parts of a path, without a table's extension.
fn short_name(path: &Path, parts: usize) -> String {
    let mut path = std::path::absolute(path).unwrap_or(path.to_owned());
    if !path.is_dir() {
        path.set_file_name(ssdwall_input::stem(&path));
    }
    let last = path.iter().skip(1).tail(parts);
    last.map(|part| part.to_string_lossy()).join("/")
}
