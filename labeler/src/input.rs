//! From the paths on a command line to drives with distinct names.

mod columns;
mod description;
mod table;
mod words;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use ssdwall_dataset::{Dataset, MANIFEST_FILE, POINTS_FILE};
use walkdir::WalkDir;

use crate::Drive;
use crate::curve::workload_name;
use crate::wall::Method;

/// The most distinct loads on one curve. The finder's time and memory grow with them.
const MAX_LOADS: usize = 1024;
/// How deep under a folder datasets are looked for.
const MAX_DEPTH: usize = 4;

/// Reads datasets, folders of datasets and tables of curves, and finds their walls.
pub fn read(inputs: &[PathBuf], method: Method) -> Result<Vec<Drive>> {
    let sources: Vec<_> = inputs
        .iter()
        .map(|input| sources(input))
        .flatten_ok()
        .try_collect()?;
    let sources = sources
        .into_iter()
        .unique_by(|path| path.canonicalize().unwrap_or(path.clone()));
    let sources = sources.collect_vec();
    // Collected in order first, so that the same input always gives the same error.
    let datasets: Vec<_> = sources.par_iter().map(|source| datasets(source)).collect();
    let mut found = Vec::new();
    for (source, datasets) in sources.iter().zip(datasets) {
        found.extend(
            datasets?
                .into_iter()
                .map(|dataset| (source.as_path(), dataset)),
        );
    }
    let (paths, datasets): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let mut drives: Vec<_> = datasets
        .into_par_iter()
        .map(|d| Drive::new(d, method))
        .collect();
    tell_apart(&mut drives, &paths);
    Ok(drives)
}

/// `dir` if it is a dataset, or else the datasets under it, by name.
pub fn find_datasets(dir: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(dir).follow_links(true).max_depth(MAX_DEPTH);
    let mut folders = walk
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|e| e.file_type().is_dir());
    let mut found = Vec::new();
    while let Some(folder) = folders.next() {
        let folder = folder.map(walkdir::DirEntry::into_path);
        if let Some(dataset) = folder
            .ok()
            .filter(|path| path.join(MANIFEST_FILE).is_file())
        {
            found.push(dataset);
            folders.skip_current_dir();
        }
    }
    found
}

/// The dataset's folder if `input` names a file of one, and else `input`.
fn holder(input: &Path) -> PathBuf {
    let folder = input.parent().unwrap_or(input).join(".");
    let is_part = input.ends_with(POINTS_FILE) || input.ends_with(MANIFEST_FILE);
    if is_part && folder.join(MANIFEST_FILE).is_file() {
        folder
    } else {
        input.to_owned()
    }
}

/// The dataset folders and the tables that `input` stands for.
fn sources(input: &Path) -> Result<Vec<PathBuf>> {
    let input = &holder(input);
    if !input.is_dir() {
        return Ok(vec![input.to_owned()]);
    }
    let found = find_datasets(input);
    ensure!(
        !found.is_empty(),
        "{} holds no dataset (no {MANIFEST_FILE}). Name a table itself; turn fio results into a \
         dataset with `ssd-harness import`",
        input.display()
    );
    Ok(found)
}

fn datasets(source: &Path) -> Result<Vec<Dataset>> {
    let mut datasets = match source.is_dir() {
        true => vec![Dataset::read(source)?],
        false => table::read(source)?,
    };
    for dataset in &mut datasets {
        check(dataset).with_context(|| source.display().to_string())?;
        let name = &mut dataset.manifest.drive.name;
        if name.is_empty() {
            *name = short_name(source, 1);
        }
    }
    Ok(datasets)
}

fn check(dataset: &Dataset) -> Result<()> {
    if let Some(number) = dataset.points.iter().map(|p| p.point).duplicates().next() {
        anyhow::bail!("two rows of {POINTS_FILE} are point {number}");
    }
    if let Some(point) = dataset.points.iter().find(|point| point.bytes_per_s < 0.0) {
        anyhow::bail!(
            "point {} of {POINTS_FILE} has a negative bytes_per_s",
            point.point
        );
    }
    let loads = dataset.points.iter().map(|p| (p.workload, p.load)).unique();
    let counts = loads.counts_by(|(workload, _)| workload);
    let longest = counts
        .into_iter()
        .max_by_key(|&(workload, count)| (count, workload));
    let (workload, count) = longest.context("it has no points")?;
    ensure!(
        count <= MAX_LOADS,
        "the curve of {} has {count} different loads, and the limit is {MAX_LOADS}",
        workload_name(workload)
    );
    Ok(())
}

/// Two drives of one model often share a name. Each gets the first thing that sets it apart.
pub fn tell_apart(drives: &mut [Drive], sources: &[&Path]) {
    let marks = |(index, drive): (usize, &Drive)| {
        let identity = drive.dataset.manifest.drive.clone();
        let [folder, two, three] = [1, 2, 3].map(|parts| Some(short_name(sources[index], parts)));
        [
            identity.serial,
            identity.firmware,
            folder,
            two,
            three,
            Some((index + 1).to_string()),
        ]
    };
    let marks = drives.iter().enumerate().map(marks).collect_vec();
    let mut by_name = (0..drives.len()).into_group_map_by(|&index| drives[index].name.clone());
    let mut taken: std::collections::HashSet<_> = by_name.keys().cloned().collect();
    by_name.retain(|_, twins| twins.len() > 1);
    for (name, twins) in by_name.into_iter().sorted() {
        let names = (0..marks[0].len()).find_map(|kind| {
            let marked =
                |&index: &usize| Some(format!("{name} ({})", marks[index][kind].as_ref()?));
            let names: Vec<_> = twins.iter().map(marked).collect::<Option<_>>()?;
            (names.iter().all_unique() && !names.iter().any(|n| taken.contains(n))).then_some(names)
        });
        for (&index, name) in twins.iter().zip(names.into_iter().flatten()) {
            taken.insert(name.clone());
            drives[index].name = name;
        }
    }
}

/// The last `parts` parts of a path, without a table's extension.
fn short_name(path: &Path, parts: usize) -> String {
    let mut path = std::path::absolute(path).unwrap_or(path.to_owned());
    if !path.is_dir() {
        path.set_extension("");
    }
    path.iter()
        .skip(1)
        .tail(parts)
        .map(|part| part.to_string_lossy())
        .join("/")
}
