//! What an output folder holds. The programs share the names of their files, so each looks before it writes.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::{
    FORECASTS_FILE, LABELED_FILE, MANIFEST_FILE, MODEL_FILE, POINTS_FILE, TUNING_FILE, WALLS_FILE,
};

/// One program's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Results {
    /// The harness's.
    Dataset,
    /// The labeler's.
    Walls,
    /// The classifier's.
    Model,
    /// The forecaster's.
    Forecast,
}

impl Results {
    /// Whose model the file at `path` is, if there is such a file.
    pub fn of_model(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        // Opening a pipe again could wait for ever.
        path.is_file().then_some(())?;
        File::open(path)
            .ok()?
            .take(100)
            .read_to_end(&mut start)
            .ok()?;
        let is_forecasters = String::from_utf8_lossy(&start).contains("\"forecasters\"");
        Some(if is_forecasters {
            Self::Forecast
        } else {
            Self::Model
        })
    }

    fn all_in(dir: &Path) -> impl Iterator<Item = Self> {
        let marks = [
            (MANIFEST_FILE, Self::Dataset),
            (WALLS_FILE, Self::Walls),
            (FORECASTS_FILE, Self::Forecast),
            (TUNING_FILE, Self::Forecast),
        ];
        let found = marks
            .into_iter()
            .filter(|(name, _)| dir.join(name).exists());
        found
            .map(|(_, results)| results)
            .chain(Self::of_model(&dir.join(MODEL_FILE)))
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dataset => "another dataset",
            Self::Walls => "a drive's walls",
            Self::Model => "a saturation model",
            Self::Forecast => "a forecast",
        })
    }
}

/// Where a command is about to write.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// The folder.
    pub dir: &'a Path,
    /// The results that may be there already. A dataset must also be one of the inputs.
    pub may_hold: &'a [Results],
    /// The tables that it writes there.
    pub tables: &'a [&'a str],
}

impl Output<'_> {
    /// Fails if `dir` holds any program's results.
    pub fn check_unused(dir: &Path) -> Result<()> {
        let output = Output {
            dir,
            may_hold: &[],
            tables: &[],
        };
        output.check(&[])
    }

    /// Fails if the command would mix with other results, or replace one of its `inputs`.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let Ok(dir) = self.dir.canonicalize() else {
            return Ok(());
        };
        let is_one_of = |input: &Path, names: &[&str]| {
            let mut files = names.iter().flat_map(|name| dir.join(name).canonicalize());
            input
                .canonicalize()
                .is_ok_and(|input| files.any(|file| file == input))
        };
        if let Some(input) = inputs.iter().find(|input| is_one_of(input, self.tables)) {
            bail!(
                "{} would be replaced by the results: choose another --out",
                input.display()
            );
        }
        let is_input = inputs.iter().any(|input| {
            input
                .canonicalize()
                .is_ok_and(|input| dir.starts_with(input))
                || is_one_of(input, &[MANIFEST_FILE, POINTS_FILE, LABELED_FILE])
        });
        for results in Results::all_in(&dir) {
            ensure!(
                self.may_hold.contains(&results) && (results != Results::Dataset || is_input),
                "{} holds {results}, whose files this would replace: choose another --out",
                self.dir.display()
            );
        }
        Ok(())
    }
}
