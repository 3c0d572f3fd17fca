//! Finds each workload's bandwidth wall and labels samples.
//!
//! [`read`] turns datasets and tables into [`TestedDrive`]s, whose [`LoadCurve`]s are read by [`wall::find`].
//! [`run`] does that and writes the results.

mod average;
mod compare;
mod curve;
mod drive;
pub mod export;
pub mod gate;
mod hold;
mod input;
mod latency_curve;
mod latency_rows;
mod latency_wall;
pub mod report;
mod summary;
pub mod wall;
mod wander;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use ssdwall_dataset::{
    LABELED_FILE, LATENCY_WALLS_FILE, Labeled, LatencyWall, MANIFEST_FILE, MODEL_FILE, WALLS_FILE,
    Wall,
};
use ssdwall_output::{Folder, REPORT_FILE, Results};
use ssdwall_report::Page;
use ssdwall_table::Writer;

pub use curve::LoadCurve;
pub use drive::TestedDrive;
pub use hold::Hold;
pub use input::{TableOptions, read, read_labelled, read_samples, read_with};
pub use latency_wall::LatencyEstimate;
pub use summary::Summary;
use wall::Method;

/// Where the report on a model goes when a page of walls takes its place.
pub const MODEL_REPORT_FILE: &str = "model-report.html";
/// What labelling may replace in its folder.
pub const FILES: [&str; 6] = [
    WALLS_FILE,
    LATENCY_WALLS_FILE,
    LABELED_FILE,
    compare::FILE,
    REPORT_FILE,
    MODEL_REPORT_FILE,
];

/// Where results go unless the user says: into a single dataset's own folder, or else `elsewhere`.
pub fn default_out(inputs: &[PathBuf], elsewhere: &str) -> PathBuf {
    match inputs {
        [dataset] if dataset.join(MANIFEST_FILE).exists() => dataset.clone(),
        _ => elsewhere.into(),
    }
}

/// Labels `inputs`, and writes the tables and the report to `out`.
pub fn run(inputs: &[PathBuf], out: &Path, method: Method) -> Result<Summary> {
    let out = &Folder::claim(out, Results::Lab, &FILES, inputs)?;
    write(read(inputs, method)?, out)
}

/// Writes the tables and the report on `drives` to a folder in which [`FILES`] are claimed.
pub fn write(drives: Vec<TestedDrive>, out: &Folder) -> Result<Summary> {
    write_tables(&drives, out)?;
    let mut page = Page::new(match &drives[..] {
        [drive] => format!("Bandwidth walls of {}", drive.name),
        all => format!("Bandwidth walls of {} drives", all.len()),
    });
    report::add_opening(&mut page, &drives);
    report::add_sections(&mut page, &drives);
    if out.path(MODEL_FILE).exists() {
        out.set_page_aside(MODEL_REPORT_FILE)?;
    }
    let report = page.write(out)?;
    Ok(Summary { drives, report })
}

/// Writes `walls.csv`, `labeled.csv` and, where they apply, `latency-walls.csv` and `comparison.csv` to `out`.
pub fn write_tables(drives: &[TestedDrive], out: &Folder) -> Result<()> {
    out.write_table::<Wall>(WALLS_FILE, drives.iter().flat_map(TestedDrive::walls))?;
    out.write(LABELED_FILE, |file| write_labeled(drives, file))?;
    if drives.iter().any(|drive| !drive.latency_targets.is_empty()) {
        let rows = drives.iter().flat_map(TestedDrive::latency_walls);
        out.write_table::<LatencyWall>(LATENCY_WALLS_FILE, rows)?;
    } else {
        out.remove(&[LATENCY_WALLS_FILE])?;
    }
    if drives.len() > 1 {
        let differences = compare::differences(drives);
        out.write_table::<compare::Difference>(compare::FILE, differences)
    } else {
        out.remove(&[compare::FILE])
    }
}

/// Formatting takes most of the time, so a few drives are formatted at once.
fn write_labeled(drives: &[TestedDrive], file: &mut dyn Write) -> Result<()> {
    Writer::new(&mut *file).header::<Labeled>()?.flush()?;
    for batch in drives.chunks(4 * rayon::current_num_threads()) {
        let rows = |drive: &TestedDrive| {
            let mut text = Vec::new();
            Writer::new(&mut text).finish(drive.labeled())?;
            Ok(text)
        };
        for text in batch.par_iter().map(rows).collect::<Result<Vec<_>>>()? {
            file.write_all(&text)?;
        }
    }
    Ok(())
}
