//! Where a drive's measured wall lies on a series' scale.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use ssdwall_dataset::{
    Bound, LATENCY_WALLS_FILE, LatencyStatus, LatencyWall, SATURATED_SHARE, WALLS_FILE, Wall,
};
use ssdwall_kernel::Traffic;
use ssdwall_limits::{FioLimits, Gap, Limit, Limits};

use crate::input::InputOptions;
use crate::selection::Directions;
use crate::series::Series;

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

/// A measured drive.
#[derive(Clone, Debug)]
pub(crate) struct SweptDrive {
    /// Its name in `walls.csv`.
    pub name: String,
    walls: BothCounts,
    latency_walls: Option<BothCounts>,
}

/// Limits as a drive's disks count its requests, and as they were issued to it.
#[derive(Clone, Debug)]
struct BothCounts {
    as_counted: Limits,
    as_issued: FioLimits,
}

impl BothCounts {
    fn new(walls: &[Wall]) -> Option<Self> {
        Some(Self {
            as_counted: Limits::from_walls(walls)?,
            as_issued: FioLimits::from_walls(walls)?,
        })
    }
}

/// A drive's wall for one load.
#[derive(Clone, Debug)]
pub(crate) struct SeriesWall {
    /// The wall in the series' own unit.
    pub wall: f64,
    /// Whether that is the wall that lasts, or only a bound on it.
    pub bound: Bound,
    /// The drive, the wall's bandwidth and the mix that it holds for.
    pub description: String,
    /// Why the wall is only a guess at this mix, if it is.
    pub gap: Option<Gap>,
}

impl SeriesWall {
    /// The value from which the wall counts as reached.
    pub(crate) fn threshold(&self) -> f64 {
        SATURATED_SHARE * self.wall
    }
}

impl SweptDrive {
    fn new(name: &str, walls: &[Wall], latency_walls: &[LatencyWall]) -> Option<Self> {
        let walls = walls
            .iter()
            .filter(|wall| wall.drive == name)
            .cloned()
            .collect_vec();
        let within_target = |latency: &LatencyWall| {
            let wall = walls
                .iter()
                .find(|wall| (&wall.drive, wall.workload) == (&latency.drive, latency.workload))?;
            let rate = match latency.status {
                // Limits cannot be zero, and a thousandth of the wall is as good as none.
                LatencyStatus::NeverMet => {
                    wall.at_least_bytes_per_s.or(wall.wall_bytes_per_s)? / 1e3
                }
                _ => latency.bytes_per_s?,
            };
            Some(Wall {
                wall_bytes_per_s: Some(rate),
                ..wall.clone()
            })
        };
        Some(Self {
            name: name.to_owned(),
            latency_walls: BothCounts::new(
                &latency_walls.iter().filter_map(within_target).collect_vec(),
            ),
            walls: BothCounts::new(&walls)?,
        })
    }

    /// Its limits at the mix of `traffic`, in the requests and bytes that `series` counts.
    pub(crate) fn at(&self, series: &Series, traffic: &Traffic) -> Limit {
        match series.profile.is_from_disks {
            true => self.walls.as_counted.at(traffic),
            false => self.walls.as_issued.at_traffic(traffic),
        }
    }

    /// The same drive with the rates inside its latency targets for walls, if the sweep had a target.
    pub(crate) fn within_latency_target(&self) -> Option<Self> {
        Some(Self {
            name: self.name.clone(),
            walls: self.latency_walls.clone()?,
            latency_walls: None,
        })
    }

    /// Fails if `series` is only a part of the load that shares a wall.
    pub(crate) fn check(&self, series: &Series) -> Result<()> {
        ensure!(
            series.selection.unwrap_or_default().direction == Directions::Both,
            "reads and writes share the wall of {}, so --walls needs both; leave out --direction, or choose both columns, also in training",
            self.name
        );
        Ok(())
    }

    /// The wall for the load in `series`.
    pub(crate) fn limit(&self, series: &Series) -> Result<SeriesWall> {
        self.check(series)?;
        let Series { profile, grid, .. } = series;
        let unit = profile.unit.context(
            "--walls needs to know what the values are; give --value-unit, such as bytes or MB/s, and --ignore-column for any column that holds no load",
        )?;
        let (request_bytes, read_ratio) = (profile.request_bytes.zip(profile.read_ratio))
            .context("the wall depends on the load's mix, which the input does not tell; give --request-size and --read-percent")?;
        ensure!(
            request_bytes > 0.0,
            "the requests move no data, so there is no wall for them; give --request-size"
        );
        let limit = self.at(series, &Traffic::uniform(1.0, request_bytes, read_ratio));
        let description = format!(
            "{}'s wall of {} ({} KiB requests, {:.0}% reads)",
            self.name,
            limit
                .bound
                .qualify(ssdwall_report::bandwidth(limit.traffic.bytes_per_s())),
            ssdwall_report::significant(request_bytes / 1024.0),
            100.0 * read_ratio
        );
        Ok(SeriesWall {
            wall: unit.measure.of(&limit.traffic, Directions::Both) / unit.rate(grid),
            bound: limit.bound,
            description,
            gap: limit.gap,
        })
    }
}
