//! Where a drive's measured wall lies on a series' scale.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use labeler::capacity::{Capacity, Gap};
use labeler::wall::SATURATED_SHARE;
use ssdwall_dataset::{WALLS_FILE, Wall};

use crate::selection::Directions;
use crate::series::{Measure, Series};

/// The drive whose wall the load may reach.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "The wall")]
pub struct WallOptions {
    /// A folder with walls.csv, or that file: adds the chance of reaching the wall, and when
    #[arg(long, value_name = "DIR")]
    walls: Option<PathBuf>,
    /// The drive to use, if the walls are of several
    #[arg(long, value_name = "NAME", requires = "walls")]
    drive: Option<String>,
}

impl WallOptions {
    /// Reads the walls, if any were asked for.
    pub fn read(&self) -> Result<Option<SweptDrive>> {
        let Some(path) = &self.walls else {
            return Ok(None);
        };
        let path = if path.is_dir() {
            path.join(WALLS_FILE)
        } else {
            path.clone()
        };
        let walls: Vec<Wall> = ssdwall_table::read(&path)
            .context("--walls needs the walls.csv that ssd-labeler writes")?;
        let names = walls.iter().map(|wall| &wall.drive).unique().collect_vec();
        let chosen = names
            .iter()
            .filter(|&&name| self.drive.as_ref().is_none_or(|drive| drive == name))
            .collect_vec();
        ensure!(
            chosen.len() == 1 || walls.is_empty(),
            "{}: choose one of its drives with --drive: {:.300}",
            path.display(),
            names.iter().join(", ")
        );
        let capacity = Capacity::from_walls(walls.iter().filter(|wall| &wall.drive == *chosen[0]))
            .with_context(|| format!("{}: no curve reached a wall, so there is none to compare with; sweep to higher loads", path.display()))?;
        Ok(Some(SweptDrive {
            name: chosen[0].to_string(),
            capacity,
        }))
    }
}

/// A measured drive.
#[derive(Clone, Debug)]
pub struct SweptDrive {
    name: String,
    capacity: Capacity,
}

/// A drive's wall for one load.
#[derive(Clone, Debug)]
pub struct Limit {
    /// The wall in the series' own unit.
    pub wall: f64,
    /// The drive, the wall's bandwidth and the mix that it holds for.
    pub description: String,
    /// Why the wall is only a guess at this mix, if it is.
    pub gap: Option<Gap>,
}

impl Limit {
    /// The value from which the wall counts as reached.
    pub fn threshold(&self) -> f64 {
        SATURATED_SHARE * self.wall
    }
}

impl SweptDrive {
    /// Fails if `series` is only a part of the load that shares a wall.
    pub fn check(&self, series: &Series) -> Result<()> {
        ensure!(
            series.selection.unwrap_or_default().direction == Directions::Both,
            "reads and writes share the wall of {}, so --walls needs both; leave out --direction, also in training",
            self.name
        );
        Ok(())
    }

    /// The wall for the load in `series`.
    pub fn limit(&self, series: &Series) -> Result<Limit> {
        self.check(series)?;
        let Series { profile, grid, .. } = series;
        let unit = profile.unit.context(
            "--walls needs to know what the values are; give --value-unit, such as bytes or MB/s",
        )?;
        let (request_bytes, read_ratio) = (profile.request_bytes.zip(profile.read_ratio))
            .context("the wall depends on the load's mix, which the input does not tell; give --request-size and --read-percent")?;
        ensure!(
            request_bytes > 0.0,
            "the requests move no data, so there is no wall for them; give --request-size"
        );
        let bytes_per_s = self.capacity.bytes_per_s(request_bytes, read_ratio);
        let rate = match unit.measure {
            Measure::Bytes => bytes_per_s,
            Measure::Requests => bytes_per_s / request_bytes,
        };
        let description = format!(
            "{}'s wall of {} ({} KiB requests, {:.0}% reads)",
            self.name,
            ssdwall_report::bandwidth(bytes_per_s),
            ssdwall_report::significant(request_bytes / 1024.0),
            100.0 * read_ratio
        );
        Ok(Limit {
            wall: rate / unit.rate(grid),
            description,
            gap: self.capacity.gap(request_bytes, read_ratio),
        })
    }
}
