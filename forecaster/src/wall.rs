//! Where a drive's measured wall lies on a series' scale.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use ssdwall_dataset::{SATURATED_SHARE, WALLS_FILE, Wall};
use ssdwall_kernel::Traffic;
use ssdwall_limits::{FioLimits, FioMix, Gap, Limits};

use crate::selection::Directions;
use crate::series::Series;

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
        let mut walls: Vec<Wall> = ssdwall_table::read(&path)
            .context("--walls needs the walls.csv that ssd-labeler writes")?;
        let names = walls.iter().map(|wall| &wall.drive).unique().join(", ");
        walls.retain(|wall| self.drive.as_ref().is_none_or(|drive| *drive == wall.drive));
        let Ok(name) = walls
            .iter()
            .map(|wall| wall.drive.clone())
            .all_equal_value()
        else {
            bail!(
                "{}: choose one of its drives with --drive: {names:.300}",
                path.display()
            );
        };
        let (as_counted, as_issued) = Limits::from_walls(&walls).zip(FioLimits::from_walls(&walls))
            .with_context(|| format!("{}: no curve reached a wall, so there is none to compare with; sweep to higher loads", path.display()))?;
        Ok(Some(SweptDrive {
            name,
            as_counted,
            as_issued,
        }))
    }
}

/// A measured drive.
#[derive(Clone, Debug)]
pub struct SweptDrive {
    name: String,
    as_counted: Limits,
    as_issued: FioLimits,
}

/// A drive's wall for one load.
#[derive(Clone, Debug)]
pub struct SeriesWall {
    /// The wall in the series' own unit.
    pub wall: f64,
    /// Whether the sweep found no wall at this mix, so that `wall` is only a lower bound on it.
    pub is_lower_bound: bool,
    /// The drive, the wall's bandwidth and the mix that it holds for.
    pub description: String,
    /// Why the wall is only a guess at this mix, if it is.
    pub gap: Option<Gap>,
}

impl SeriesWall {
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
            "reads and writes share the wall of {}, so --walls needs both; leave out --direction, or choose both columns, also in training",
            self.name
        );
        Ok(())
    }

    /// The wall for the load in `series`.
    pub fn limit(&self, series: &Series) -> Result<SeriesWall> {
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
        let limit = match profile.is_from_disks {
            true => self
                .as_counted
                .at(&Traffic::uniform(1.0, request_bytes, read_ratio)),
            false => self.as_issued.at(FioMix {
                request_bytes,
                read_ratio,
            }),
        };
        let description = format!(
            "{}'s {} of {} ({} KiB requests, {:.0}% reads)",
            self.name,
            if limit.is_wall { "wall" } else { "lower bound" },
            ssdwall_report::bandwidth(limit.traffic.bytes_per_s()),
            ssdwall_report::significant(request_bytes / 1024.0),
            100.0 * read_ratio
        );
        Ok(SeriesWall {
            wall: unit.measure.of(&limit.traffic, Directions::Both) / unit.rate(grid),
            is_lower_bound: !limit.is_wall,
            description,
            gap: limit.gap,
        })
    }
}
