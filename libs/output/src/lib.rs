//! An `--out` folder, in which only what ssdwall wrote is replaced or removed.
//!
//! A command claims its files before it does any work, and then writes them through the [`Folder`].
//! The folder's ledger holds the checksum of each, so a file that someone has changed since is theirs.

mod first_release;
mod ledger;
mod page;

use std::borrow::Borrow;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use ssdwall_dataset::{LABELED_FILE, MANIFEST_FILE, POINTS_FILE};

pub use ledger::Results;
use ledger::{Entry, LEDGER_FILE, Ledger};
pub use page::REPORT_FILE;
use page::{FIGURES, figures_in};

/// A folder whose claimed files may be written.
#[derive(Debug)]
pub struct Folder {
    dir: PathBuf,
    results: Results,
    ledger: Ledger,
}

impl Folder {
    /// Claims the files `names` in `dir` for the results of `inputs`. It changes nothing.
    pub fn claim(dir: &Path, results: Results, names: &[&str], inputs: &[PathBuf]) -> Result<Self> {
        let nearest = dir.ancestors().find(|path| path.exists());
        if let Some(file) = nearest.filter(|path| !path.is_dir()) {
            anyhow::bail!("{} is not a folder: choose another --out", file.display());
        }
        let entries = match dir.join(LEDGER_FILE) {
            ledger if ledger.exists() => ssdwall_table::read(&ledger)?,
            _ => first_release::entries(dir, results),
        };
        let folder = Self {
            dir: dir.to_owned(),
            results,
            ledger: Ledger::new(dir, entries),
        };
        let inputs: Vec<_> = inputs.iter().flat_map(fs::canonicalize).collect();
        let is_input = |name: &str| {
            dir.join(name)
                .canonicalize()
                .is_ok_and(|path| inputs.contains(&path))
        };
        let is_in_input = dir
            .canonicalize()
            .is_ok_and(|dir| inputs.iter().any(|input| dir.starts_with(input)));
        let is_own_dataset = results == Results::Lab
            && (is_in_input
                || [MANIFEST_FILE, POINTS_FILE, LABELED_FILE]
                    .into_iter()
                    .any(is_input));
        ensure!(
            is_own_dataset || !dir.join(MANIFEST_FILE).exists(),
            "{} holds another dataset, whose files this would replace: choose another --out",
            dir.display()
        );
        let mut files: Vec<String> = names.iter().map(|&name| name.into()).collect();
        if names.contains(&REPORT_FILE) {
            files.extend(figures_in(dir));
        }
        for name in files
            .iter()
            .filter(|name| dir.join(name).symlink_metadata().is_ok())
        {
            let path = dir.join(name);
            ensure!(
                !is_input(name),
                "{} would be replaced by the results: choose another --out",
                path.display()
            );
            ensure!(
                folder.ledger.vouches_for(name),
                "{} is not as ssdwall wrote it, and would be replaced: move it away, or choose another --out",
                path.display()
            );
        }
        folder.refuse(|found| found != results)?;
        Ok(folder)
    }

    /// Fails if the folder holds earlier results, which would pass for those of a new dataset.
    pub fn ensure_unused(&self) -> Result<()> {
        self.refuse(|_| true)
    }

    fn refuse(&self, is_unwanted: impl Fn(Results) -> bool) -> Result<()> {
        match self
            .ledger
            .present()
            .find(|entry| is_unwanted(entry.results))
        {
            Some(entry) => anyhow::bail!(
                "{} belongs to other results, whose files this would replace: choose another --out",
                self.path(&entry.file).display()
            ),
            None => Ok(()),
        }
    }

    /// Where a file of the folder is.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// Replaces a claimed file with what `fill` writes, atomically.
    pub fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        ssdwall_table::write_atomically(&self.path(name), |out| {
            let crc32 = ledger::checksum(out, fill)?;
            // Entered before it takes the old file's place, so that a crash leaves neither one unknown.
            self.ledger.enter(Entry {
                file: name.to_owned(),
                results: self.results,
                crc32,
            })
        })
    }

    /// Replaces a claimed table.
    pub fn write_table<T: Serialize + Default>(
        &self,
        name: &str,
        rows: impl IntoIterator<Item = impl Borrow<T> + Serialize>,
    ) -> Result<()> {
        self.write(name, |out| {
            ssdwall_table::Writer::new(out).header::<T>()?.finish(rows)
        })
    }

    /// Replaces a claimed file with `value` as indented JSON.
    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, |out| {
            Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?)
        })
    }

    /// Saves a page's figure. They are numbered in the page's order.
    pub fn write_figure(&self, number: usize, title: &str, svg: &str) -> Result<()> {
        let words = title.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let slug = words.join("-").to_lowercase();
        let name = format!("{FIGURES}/figure-{number:02}-{slug:.60}.svg");
        self.write(&name, |out| Ok(out.write_all(svg.as_bytes())?))
    }

    /// Removes claimed files of an earlier run, if they are there, since they would pass for this one's.
    pub fn remove(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let paths = names.iter().map(|name| self.path(name.as_ref()));
        paths.filter(|path| path.exists()).try_for_each(|path| {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
        })
    }

    /// Removes the figures of the claimed page.
    pub fn remove_figures(&self) -> Result<()> {
        self.remove(&figures_in(&self.dir))
    }

    /// Keeps the page under the claimed `name`, so that another can take its place. A page that
    /// already has that name stays: the present one has come after it.
    pub fn set_page_aside(&self, name: &str) -> Result<()> {
        let (page, kept) = (self.path(REPORT_FILE), self.path(name));
        if page.exists() && !kept.exists() {
            self.write(name, |out| Ok(out.write_all(&fs::read(page)?)?))?;
            eprintln!(
                "The earlier report in this folder is now {}",
                kept.display()
            );
        }
        Ok(())
    }
}
