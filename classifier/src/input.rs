//! From the paths on a command line to each drive's labelled samples.

use std::path::PathBuf;

use anyhow::Result;
use labeler::TestedDrive;
use ssdwall_dataset::{Labeled, Manifest, Wall};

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
pub fn read(inputs: &[PathBuf]) -> Result<(Vec<Source>, Vec<TestedDrive>)> {
    let drives = labeler::read_labelled(inputs)?;
    let source = |drive: &TestedDrive| Source {
        name: drive.name.clone(),
        manifest: Some(drive.dataset.manifest.clone()),
        walls: drive.walls().collect(),
        samples: drive.labeled().collect(),
    };
    Ok((drives.iter().map(source).collect(), drives))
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
