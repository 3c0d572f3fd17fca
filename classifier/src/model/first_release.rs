//! Models of format 1, which kept a drive's limits as tables of bandwidths by fio's workload.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use serde::Deserialize;
use serde_json::Value;
use ssdwall_dataset::Pattern;
use ssdwall_kernel::Traffic;
use ssdwall_limits::{Anchor, Limits, Queueing};

use super::profile::{BOUND_TO_WALL, USUAL_MARGIN};

#[derive(Deserialize)]
struct StoredDrive {
    /// The labeler's, in fio's bytes.
    walls: BTreeMap<Pattern, Vec<Bandwidth>>,
    /// Under `first` and `second`.
    profile: Option<BTreeMap<String, Option<Tables>>>,
}

/// From the kernel's samples.
#[derive(Deserialize)]
struct Tables {
    pattern: Pattern,
    reached: Vec<Bandwidth>,
    /// The walls that were reached, and raised lower bounds on the others.
    wall: Vec<Bandwidth>,
    /// Bandwidth for each request outstanding, at the lightest load.
    unloaded: Vec<Bandwidth>,
    /// Bandwidth for each request outstanding, at the critical queue.
    critical: Vec<Bandwidth>,
}

#[derive(Deserialize)]
struct Bandwidth {
    read_percent: u8,
    block_bytes: u64,
    bytes_per_s: f64,
}

/// Gives each drive of a model in format 1 its `limits`.
pub(super) fn upgrade(model: &mut Value) -> serde_json::Result<()> {
    let is_first = model["format_version"] == 1;
    let drives = model.get_mut("drives").and_then(Value::as_array_mut);
    for drive in drives.filter(|_| is_first).into_iter().flatten() {
        let StoredDrive { walls, profile } = StoredDrive::deserialize(&*drive)?;
        let patterns = profile.iter().flat_map(BTreeMap::values).flatten();
        let upgraded = |tables: &Tables| {
            let walls = walls.get(&tables.pattern).unwrap_or(&tables.reached);
            Some((tables.pattern.to_string(), tables.limits(walls)?))
        };
        let limits: BTreeMap<_, _> = patterns.filter_map(upgraded).collect();
        if let Some(drive) = drive.as_object_mut() {
            drive.insert("limits".into(), serde_json::to_value(limits)?);
        }
    }
    Ok(())
}

impl Tables {
    fn limits(&self, labelled: &[Bandwidth]) -> Option<Limits> {
        let mix = |percent: u8, bytes: u64| {
            Traffic::uniform(1.0, bytes as f64, f64::from(percent) / 100.0)
        };
        let anchor = |own: &Bandwidth| {
            let is_same = |other: &&Bandwidth| {
                (other.read_percent, other.block_bytes) == (own.read_percent, own.block_bytes)
            };
            let find = |table: &[Bandwidth]| Some(table.iter().find(is_same)?.bytes_per_s);
            let is_wall = find(&self.reached).is_some();
            // The labeler's wall is the better one, unless the kernel counted other bytes than fio.
            let agrees = |wall: &f64| (0.8..1.25).contains(&(wall / own.bytes_per_s));
            let bytes_per_s = match is_wall {
                true => find(labelled).filter(agrees).unwrap_or(own.bytes_per_s),
                false => own.bytes_per_s / BOUND_TO_WALL,
            };
            Some(Anchor {
                traffic: mix(own.read_percent, own.block_bytes) * bytes_per_s,
                bound: ssdwall_dataset::Bound::of(is_wall, false),
                margin: USUAL_MARGIN,
                queueing: Some(Queueing {
                    unloaded_ms: 1e3 * own.block_bytes as f64 / find(&self.unloaded)?,
                    critical_queue: own.bytes_per_s / find(&self.critical)?,
                }),
            })
        };
        // A sweep runs every size at every read share, and the format left out those without a figure.
        let shares = self.wall.iter().map(|wall| wall.read_percent).unique();
        let sizes = self.wall.iter().map(|wall| wall.block_bytes).unique();
        let swept = iproduct!(shares, sizes).map(|(percent, bytes)| mix(percent, bytes));
        Limits::with_unmeasured(self.wall.iter().filter_map(anchor).collect(), swept)
    }
}
