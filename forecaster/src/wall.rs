//! Where a drive's measured wall lies on a series' scale.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_dataset::{Bound, LatencyStatus, LatencyWall, SATURATED_SHARE, Wall};
use ssdwall_kernel::Traffic;
use ssdwall_limits::{FioLimits, Gap, Limit, Limits};

use crate::selection::Directions;
use crate::series::Series;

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
    /// The drive called `name` in those tables, if it has any figure.
    pub(crate) fn new(name: &str, walls: &[Wall], latency_walls: &[LatencyWall]) -> Option<Self> {
        let walls = walls
            .iter()
            .filter(|wall| wall.drive == name)
            .cloned()
            .collect_vec();
        let answers = latency_walls
            .iter()
            .filter(|answer| answer.drive == name)
            .collect_vec();
        // A workload that no target applies to may run at its wall.
        let within_targets = |wall: &Wall| {
            let rate = |answer: &&LatencyWall| match answer.status {
                // Limits cannot be zero, and a thousandth of the wall is as good as none.
                LatencyStatus::NeverMet => Some(wall.bytes_per_s()? / 1e3),
                _ => answer.bytes_per_s,
            };
            let own = answers
                .iter()
                .filter(|answer| answer.workload == wall.workload);
            Wall {
                wall_bytes_per_s: own
                    .map(rate)
                    .fold(wall.bytes_per_s(), |a, b| Some(a?.min(b?))),
                at_least_bytes_per_s: None,
                ..wall.clone()
            }
        };
        Some(Self {
            name: name.to_owned(),
            latency_walls: BothCounts::new(&walls.iter().map(within_targets).collect_vec())
                .filter(|_| !answers.is_empty()),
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
            "reads and writes share the wall of {}, so --walls needs both; leave out --direction, or choose both \
             columns or series, also in training",
            self.name
        );
        Ok(())
    }

    /// The wall for the load in `series`.
    pub(crate) fn limit(&self, series: &Series) -> Result<SeriesWall> {
        self.check(series)?;
        let Series { profile, grid, .. } = series;
        let unit = profile.unit.context(
            "--walls needs to know what the values are; give --value-unit, such as bytes or MB/s, and --ignore-column \
             for any column that holds no load",
        )?;
        let (request_bytes, read_ratio) = (profile.request_bytes.zip(profile.read_ratio))
            .context("the wall depends on the load's mix, which the input does not tell; give --request-size and \
                --read-percent")?;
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
