//! The table in which a folder lists the files that ssdwall wrote there.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(crate) const LEDGER_FILE: &str = ".ssdwall-files";

/// Results that belong together. Their files share names, so a folder holds one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Results {
    /// A dataset, its walls and its saturation model.
    #[default]
    Lab,
    /// Verdicts on a history, and the limits that were learned from it.
    History,
    /// The forecaster's.
    Forecast,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) file: String,
    pub(crate) results: Results,
    pub(crate) crc32: u32,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    dir: PathBuf,
    /// As they were before this command. After a crash, a file may have two.
    entries: Vec<Entry>,
    has_grown: Mutex<bool>,
}

impl Ledger {
    pub(crate) fn new(dir: &Path, entries: Vec<Entry>) -> Self {
        Self {
            dir: dir.to_owned(),
            entries,
            has_grown: Mutex::new(false),
        }
    }

    /// Whether the file `name` is as ssdwall wrote it.
    pub(crate) fn vouches_for(&self, name: &str) -> bool {
        let is_listed = |crc32| {
            self.entries
                .iter()
                .any(|entry| entry.file == name && entry.crc32 == crc32)
        };
        checksum_of(&self.dir.join(name)).is_some_and(is_listed)
    }

    /// The entries whose files are still there.
    pub(crate) fn present(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| self.dir.join(&entry.file).exists())
    }

    pub(crate) fn enter(&self, entry: Entry) -> Result<()> {
        let mut has_grown = self
            .has_grown
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let path = self.dir.join(LEDGER_FILE);
        if !path.exists() {
            ssdwall_table::write::<Entry>(&path, &self.entries)?;
        }
        *has_grown = true;
        ssdwall_table::append(&path, &[entry])
    }

    /// Keeps only the last entry of each file that is still there.
    fn tidy(&self) -> Result<()> {
        let path = self.dir.join(LEDGER_FILE);
        // Read again, since another command may be writing other files here.
        let entries: Vec<Entry> = ssdwall_table::read(&path)?;
        let present = entries
            .iter()
            .filter(|entry| self.dir.join(&entry.file).exists());
        let last: BTreeMap<_, _> = present.map(|entry| (&entry.file, entry)).collect();
        ssdwall_table::write::<Entry>(&path, last.into_values())
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if self.has_grown.get_mut().is_ok_and(|has_grown| *has_grown) {
            // An untidy ledger is still a true one.
            let _ = self.tidy();
        }
    }
}

/// Passes on to `out` what `fill` writes, and returns its checksum.
pub(crate) fn checksum(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<u32> {
    let mut counted = io::BufWriter::new(flate2::CrcWriter::new(out));
    fill(&mut counted)?;
    counted.flush()?;
    Ok(counted.get_ref().crc().sum())
}

/// The checksum of a regular file that can be read.
pub(crate) fn checksum_of(path: &Path) -> Option<u32> {
    let mut file = path.is_file().then(|| File::open(path))?.ok()?;
    checksum(io::sink(), |out| Ok(io::copy(&mut file, out).map(drop)?)).ok()
}
