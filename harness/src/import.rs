//! Turns fio results that a lab already has into a dataset.

mod job;
mod point;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use ssdwall_dataset::{Dataset, MANIFEST_FILE, Manifest, POINTS_FILE, Point, SAMPLES_FILE, Sample};
use ssdwall_output::{Folder, Results};
use walkdir::WalkDir;

use crate::fio::output;
use crate::store::derived_files;
use point::Imported;

/// The list of what was not imported, in the dataset's folder.
const LEFT_OUT_FILE: &str = "left-out.csv";
/// Far above fio's largest results (`json+` from thousands of jobs); keeps disk images unread.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// More than this are only in [`LEFT_OUT_FILE`].
const MAX_LISTED: usize = 50;

/// The flags of `import`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// fio's JSON results for one drive: files, or folders to search, whatever their names
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What reports call the drive
    #[arg(long, value_name = "NAME")]
    drive: String,
    /// The folder for the dataset; an earlier import there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// A file, or a group of jobs in it, that gave no point.
#[derive(Default, Serialize)]
struct LeftOut {
    file: String,
    reason: String,
}

/// Imports, and prints what was left out.
pub fn run(args: &Args) -> Result<()> {
    let out = claim(&args.out)?;
    let files = files(&args.paths, &args.out)?;
    let outcomes: Vec<_> = files.par_iter().map(|file| read(file)).collect();
    let (mut runs, mut left_out) = (Vec::new(), Vec::new());
    let mut first_seen = HashMap::new();
    for (file, outcomes) in files.iter().zip(outcomes) {
        let file = file.display().to_string();
        for outcome in outcomes {
            // A copy of a file is no second measurement, and would make the drive look steady.
            let new = outcome.and_then(|run| match first_seen.get(&run.identity()) {
                Some(original) => bail!("the same run as in {original}"),
                None => Ok(run),
            });
            match new {
                Ok(mut run) => {
                    first_seen.insert(run.identity(), file.clone());
                    run.point.source.clone_from(&file);
                    runs.push(run);
                }
                Err(cause) => left_out.push(LeftOut {
                    file: file.clone(),
                    reason: format!("{cause:#}"),
                }),
            }
        }
    }
    for LeftOut { file, reason } in left_out.iter().take(MAX_LISTED) {
        eprintln!("Left out {file}: {reason}");
    }
    ensure!(
        !runs.is_empty(),
        "found no usable fio result; fio writes one with --output-format=json"
    );
    let dataset = dataset(&args.drive, runs, left_out.len());
    remove_derived(&out)?;
    out.write_table::<LeftOut>(LEFT_OUT_FILE, &left_out)?;
    out.write_table::<Sample>(SAMPLES_FILE, &dataset.samples)?;
    out.write_table::<Point>(POINTS_FILE, &dataset.points)?;
    // Last, since it marks the folder as a dataset.
    out.write_json(MANIFEST_FILE, &dataset.manifest)?;
    let out = args.out.display();
    dataset
        .manifest
        .gaps
        .iter()
        .for_each(|gap| eprintln!("{gap}"));
    println!(
        "Points imported: {}. With kernel statistics: {}. For their walls: ssd-labeler {out}",
        dataset.points.len(),
        dataset.samples.len(),
    );
    Ok(())
}

/// What was made from the earlier import would pass for this one's.
fn remove_derived(out: &Folder) -> Result<()> {
    let mut names = derived_files();
    names.retain(|name| out.path(name).exists());
    if !names.is_empty() {
        eprintln!(
            "Replacing the earlier import, and removing its {}",
            names.join(", ")
        );
    }
    out.remove_figures()?;
    out.remove(&names)
}

/// Only an earlier import, which can be made again, may be replaced.
fn claim(dir: &Path) -> Result<Folder> {
    let is_dataset = dir.join(MANIFEST_FILE).exists();
    ensure!(
        !is_dataset || Manifest::read(dir)?.plan.is_null(),
        "{} holds a sweep: choose another --out",
        dir.display()
    );
    let own = [MANIFEST_FILE, POINTS_FILE, SAMPLES_FILE, LEFT_OUT_FILE];
    let names = [&own, &derived_files()[..]].concat();
    let out = Folder::claim(dir, Results::Lab, &names, &[dir.to_owned()])?;
    if !is_dataset {
        out.ensure_unused()?;
    }
    Ok(out)
}

/// Every file under `paths`, by name, but those in `out`.
fn files(paths: &[PathBuf], out: &Path) -> Result<Vec<PathBuf>> {
    let out = out.canonicalize().ok();
    let is_out = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && out.is_some()
            && entry.path().canonicalize().ok() == out
    };
    let mut files = Vec::new();
    for path in paths {
        std::fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_out(entry)) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => files.push(entry.into_path()),
                // Reading it fails again, and so it is listed with the rest.
                Err(error) => files.extend(error.path().map(Path::to_owned)),
            }
        }
    }
    Ok(files)
}

/// A point, or the reason for none, for each group of jobs in `file`.
fn read(file: &Path) -> Vec<Result<Imported>> {
    let outputs = || {
        let metadata = std::fs::metadata(file)?;
        ensure!(metadata.is_file(), "not a regular file");
        ensure!(
            metadata.len() <= MAX_FILE_BYTES,
            "larger than the limit of 256 MiB"
        );
        output::parse_all(&ssdwall_input::read_text(file)?)
    };
    match outputs() {
        Ok(outputs) => outputs.iter().flat_map(point::from_output).collect(),
        Err(cause) => vec![Err(cause)],
    }
}

fn dataset(drive: &str, mut runs: Vec<Imported>, left_out: usize) -> Dataset {
    runs.sort_by_key(|run| (run.point.workload, run.point.load, run.point.jobs));
    let distinct = |read: fn(&Imported) -> Option<&String>| -> BTreeSet<_> {
        runs.iter().filter_map(read).collect()
    };
    let mut dataset = Dataset::default();
    let manifest = &mut dataset.manifest;
    manifest.drive.name = drive.to_owned();
    manifest.fio_version = Some(distinct(|run| Some(&run.fio_version)).iter().join(", "));
    manifest.notes.push(
        "Imported from fio results. Each run gives at most one sample, from fio's disk_util. How \
         the drive was preconditioned, and whether it drifted, is not known."
            .to_owned(),
    );
    let (hosts, devices) = (
        distinct(|run| run.host.as_ref()),
        distinct(|run| run.device.as_ref()),
    );
    manifest.host = hosts.iter().exactly_one().ok().map(|&host| host.clone());
    manifest.drive.device = devices
        .iter()
        .exactly_one()
        .ok()
        .map(|&device| device.clone());
    for (places, names) in [("hosts", hosts), ("devices", devices)] {
        if names.len() > 1 {
            manifest.gaps.push(format!(
                "The runs come from {} {places} ({:.200}), and are taken as runs on one drive. To \
                 compare drives, import each on its own.",
                names.len(),
                names.iter().join(", ")
            ));
        }
    }
    if left_out > 0 {
        let gap = format!(
            "Files or runs left out: {left_out}. {LEFT_OUT_FILE}, in the dataset's folder, gives the reasons."
        );
        manifest.gaps.push(gap);
    }
    for (point, run) in (1..).zip(runs) {
        let sample = |interval: ssdwall_kernel::Interval| Sample {
            point,
            time_s: interval.seconds,
            interval,
        };
        dataset.samples.extend(run.interval.map(sample));
        dataset.points.push(Point { point, ..run.point });
    }
    dataset
}
