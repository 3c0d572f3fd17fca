//! The flags that choose swept drives, and the reading of their walls.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use ssdwall_dataset::{LATENCY_WALLS_FILE, LatencyWall, WALLS_FILE, Wall};

use crate::input::InputOptions;
use crate::wall::SweptDrive;

/// The drive whose wall the load may reach.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "The wall")]
pub(crate) struct WallOptions {
    /// A folder with walls.csv, or that file: adds the chance of reaching the wall, and when; may be repeated
    #[arg(long, value_name = "DIR")]
    walls: Vec<PathBuf>,
    /// The drive to use, if the walls are of several
    #[arg(long, value_name = "NAME", requires = "walls")]
    drive: Option<String>,
}

impl WallOptions {
    /// `input`, set to keep each interval's mix if a wall needs it.
    pub(crate) fn input(&self, input: &InputOptions) -> InputOptions {
        let mut input = input.clone();
        input.trace.keeps_readings = !self.walls.is_empty() && !input.profile.sets_mix();
        input
    }

    /// Whether `--drive` was given.
    pub(crate) fn names_drive(&self) -> bool {
        self.drive.is_some()
    }

    /// Reads the one drive that was asked for, if any was.
    pub(crate) fn read(&self) -> Result<Option<SweptDrive>> {
        let drives = self.read_all()?;
        ensure!(drives.len() <= 1, choose_from(&drives));
        Ok(drives.into_iter().next())
    }

    /// Reads every drive, or that of `--drive`.
    pub(crate) fn read_all(&self) -> Result<Vec<SweptDrive>> {
        let mut drives = Vec::new();
        for path in &self.walls {
            let path = if path.is_dir() {
                path.join(WALLS_FILE)
            } else {
                path.clone()
            };
            let walls: Vec<Wall> = ssdwall_table::read(&path)
                .context("--walls needs the walls.csv that ssd-labeler writes")?;
            let beside = Some(path.with_file_name(LATENCY_WALLS_FILE)).filter(|path| path.exists());
            let latency_walls: Vec<LatencyWall> =
                beside.map_or(Ok(Vec::new()), |path| ssdwall_table::read(&path))?;
            let names = walls.iter().map(|wall| &wall.drive).unique();
            let before = drives.len();
            drives.extend(names.filter_map(|name| SweptDrive::new(name, &walls, &latency_walls)));
            ensure!(
                drives.len() > before,
                "{}: no curve reached a wall, so there is none to compare with; sweep to higher loads",
                path.display()
            );
        }
        if let Some(name) = drives.iter().map(|drive| &drive.name).duplicates().next() {
            bail!(
                "two of --walls have a drive called {name}; label them together (`ssd-labeler DIR... --out ALL`), \
                 which tells them apart, and give that folder"
            );
        }
        if let Some(name) = &self.drive {
            let advice = choose_from(&drives);
            drives.retain(|drive| drive.name == *name);
            ensure!(!drives.is_empty(), advice);
        }
        Ok(drives)
    }
}

/// What to tell someone who has not said which of `drives` is meant.
pub(crate) fn choose_from(drives: &[SweptDrive]) -> String {
    let names = drives.iter().map(|drive| &drive.name).join(", ");
    format!("choose one of the drives in --walls with --drive: {names:.300}")
}
