//! Saved statistics of any kind, as one stream of readings.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_input::{MAX_TEXT_BYTES, Source};
use ssdwall_kernel::{Reading, iostat};

use crate::model::Identity;

/// Takes a reading, and what its device told of itself.
type Visit<'a> = &'a mut dyn FnMut(Reading, Option<&Identity>) -> Result<()>;

pub(super) enum History {
    /// A dataset, a folder of them, or a table like `labeled.csv`.
    Samples(PathBuf),
    /// Such a table in a pipe.
    PipedSamples(Source),
    Log(Source),
}

impl History {
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Samples(path.to_owned()));
        }
        let source = Source::open(path)?;
        let letters = source
            .head()
            .iter()
            .filter(|byte| byte.is_ascii_alphabetic());
        let letters: String = letters
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect();
        // No log has the column `bytes_per_s`, however that is spelt.
        Ok(match (letters.contains("bytespers"), source.stored_bytes) {
            (true, Some(_)) => Self::Samples(path.to_owned()),
            (true, None) => Self::PipedSamples(source),
            (false, _) => Self::Log(source),
        })
    }

    /// Whether it may still be growing.
    pub(super) fn is_live(&self) -> bool {
        matches!(self, Self::Log(source) if source.stored_bytes.is_none())
    }

    pub(super) fn read(self, visit: Visit) -> Result<()> {
        match self {
            Self::Samples(path) => read_samples(path, visit),
            Self::PipedSamples(mut source) => {
                let mut copy = tempfile::NamedTempFile::new()?;
                io::copy(
                    &mut io::Read::take(&mut source, MAX_TEXT_BYTES + 1),
                    &mut copy,
                )?;
                read_samples(copy.path().to_owned(), visit)
                    .with_context(|| format!("cannot use {}", source.name))
            }
            Self::Log(mut source) => iostat::read(&mut source, |reading| visit(reading, None))
                .with_context(|| format!("cannot use {} as an iostat log", source.name)),
        }
    }
}

fn read_samples(path: PathBuf, visit: Visit) -> Result<()> {
    let mut report = 0;
    for drive in labeler::read_samples(std::slice::from_ref(&path))? {
        let manifest = &drive.dataset.manifest;
        let identity = Identity::of(manifest);
        for (_, run) in &drive.labeled().chunk_by(|sample| sample.point.clone()) {
            // Each point is a run of its own, so a number is left out between two.
            report += 1;
            for sample in run {
                report += 1;
                let reading = Reading {
                    report,
                    time: Some(&sample.time_s.to_string()),
                    kernel: manifest.kernel_version.as_deref(),
                    device: &drive.name,
                    activity: sample.statistics.activity(),
                };
                visit(reading, identity.as_ref())?;
            }
        }
    }
    ensure!(report > 0, "{} holds no samples", path.display());
    Ok(())
}
