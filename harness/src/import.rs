//! Turns fio results that a lab already has into a dataset.

mod blocking;
mod job;
mod point;
mod unrecorded;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use ssdwall_dataset::{
    Dataset, Finding, MANIFEST_FILE, Manifest, POINTS_FILE, Point, SAMPLES_FILE, Sample,
};
use ssdwall_output::{Folder, Results};
use walkdir::WalkDir;

use crate::fio::output::Latency;
use crate::fio::output::{self, Format, Output};
use crate::store::derived_files;
use blocking::Submission;
use point::Imported;
use unrecorded::Stated;

/// The list of what was not imported, in the dataset's folder.
const LEFT_OUT_FILE: &str = "left-out.csv";
/// Far above fio's largest results (`json+` from thousands of jobs); keeps disk images unread.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// More than this are only in [`LEFT_OUT_FILE`].
const MAX_LISTED: usize = 50;

/// The flags of `import`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// fio's results for one drive, as text, terse output or JSON: files, or folders to search, whatever their names
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What reports call the drive
    #[arg(long, value_name = "NAME")]
    drive: String,
    /// The folder for the dataset; an earlier import there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    unrecorded: unrecorded::Flags,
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
    let lines_per_run = args.unrecorded.lines_per_run.map(usize::from);
    let outputs: Vec<_> = (files.par_iter().map(|file| read(file, lines_per_run))).collect();
    let groups = outputs.iter().flatten().flatten().flat_map(|o| &o.groups);
    let without_options = groups.filter(|group| group.options.is_empty()).count();
    let mut stated = Stated::new(&args.unrecorded, without_options)?;
    let (mut runs, mut left_out) = (Vec::new(), Vec::new());
    let mut first_seen = HashMap::new();
    for (file, outputs) in files.iter().zip(outputs) {
        let file = file.display().to_string();
        let outcomes = outputs.into_iter().flat_map(|output| match output {
            Ok(output) => point::from_output(output, &mut stated),
            Err(cause) => vec![Err(cause)],
        });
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
    ensure!(!runs.is_empty(), "found no usable fio result");
    describe_terse(&runs);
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

/// Each invocation of fio in `file`, or the reason why it cannot be read.
fn read(file: &Path, lines_per_run: Option<usize>) -> Vec<Result<Output>> {
    let outputs = || {
        let metadata = std::fs::metadata(file)?;
        ensure!(metadata.is_file(), "not a regular file");
        ensure!(
            metadata.len() <= MAX_FILE_BYTES,
            "larger than the limit of 256 MiB"
        );
        output::parse_saved(&ssdwall_input::read_text(file)?, lines_per_run)
    };
    outputs().unwrap_or_else(|cause| vec![Err(cause)])
}

/// Terse output states neither workload nor load, so the user is shown what was taken for them.
fn describe_terse(runs: &[Imported]) {
    let terse = runs.iter().filter(|run| run.format == Format::Terse);
    let loads = terse.map(|run| (run.point.workload, run.point.load));
    for (workload, loads) in loads.into_group_map().into_iter().sorted() {
        let loads = loads.iter().sorted().dedup().join(", ");
        eprintln!("Read terse output as {workload} at loads {loads}");
    }
}

/// Where no run of a workload got several requests a job to the drive, those that blocked had one.
/// Returns a sentence on each such workload.
fn correct_blocked_loads(runs: &mut [Imported]) -> Vec<String> {
    let mut gaps = Vec::new();
    runs.sort_by_key(|run| run.point.workload);
    for curve in runs.chunk_by_mut(|a, b| a.point.workload == b.point.workload) {
        let shows = |submission| curve.iter().any(|run| run.submission == submission);
        if shows(Submission::Blocked) && !shows(Submission::Queued) {
            gaps.push(format!(
                "{}: fio's jobs spent their time blocked in submission, so each had one request at \
                 the drive whatever its iodepth. Their load is taken as the number of jobs. Use \
                 direct I/O on a device or a filled file, or raise numjobs.",
                curve[0].point.workload
            ));
            for run in curve.iter_mut().filter(|run| !run.point.is_open_loop()) {
                // Their latencies are mostly the wait for fio's own earlier submissions.
                if run.point.load > run.point.jobs {
                    Latency::default().store_in(&mut run.point);
                }
                run.point.load = run.point.jobs;
            }
        }
    }
    gaps
}

fn dataset(drive: &str, mut runs: Vec<Imported>, left_out: usize) -> Dataset {
    let gaps = correct_blocked_loads(&mut runs);
    runs.sort_by_key(|run| (run.point.workload, run.point.load, run.point.jobs));
    let distinct = |read: fn(&Imported) -> Option<&String>| -> BTreeSet<_> {
        runs.iter().filter_map(read).collect()
    };
    let mut dataset = Dataset::default();
    let manifest = &mut dataset.manifest;
    manifest.drive.name = drive.to_owned();
    manifest.gaps = gaps;
    let versions = distinct(|run| Some(&run.fio_version).filter(|version| !version.is_empty()));
    manifest.fio_version = (!versions.is_empty()).then(|| versions.iter().join(", "));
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
    let is_cached =
        |run: &&Imported| run.format != Format::Json && run.point.has(Finding::BytesMissing);
    if let cached @ 1.. = runs.iter().filter(is_cached).count() {
        manifest.gaps.push(format!(
            "Runs excluded because the disk statistics show under half of their requests, as with \
             buffered I/O: {cached}. If they had direct=1, import them with --direct."
        ));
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
