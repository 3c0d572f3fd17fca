//! A disk's reads and writes, which a table may hold as two series, but which share one wall.

use std::collections::{HashMap, HashSet};

use forecaster_models::stats;
use ssdwall_kernel::{Activity, Traffic};

use crate::selection::Directions;
use crate::series::{LoadProfile, Measure, Series, StoredReading};
use crate::time::Grid;

/// What tells the names of the two apart, in the headings of common tools.
#[rustfmt::skip]
const SPELLINGS: [(&str, &str); 13] = [
    ("read", "write"), ("read", "written"), ("read", "wrtn"), ("Read", "Write"), ("READ", "WRITE"), ("rd_", "wr_"),
    ("rkb", "wkb"), ("rmb", "wmb"), ("r/s", "w/s"), ("rbytes", "wbytes"), ("riops", "wiops"), ("read", "writ"), ("r_", "w_"),
];

/// `name` with its last `own` replaced by `other`.
fn respelt(name: &str, own: &str, other: &str) -> Option<String> {
    let (before, after) = name.rsplit_once(own)?;
    Some(format!("{before}{other}{after}"))
}

/// Whether `name` is the reads or the writes of a disk, going by its other half being among `names`.
pub(crate) fn half(name: &str, names: &HashSet<&str>) -> Option<Directions> {
    let has_other =
        |own, other| respelt(name, own, other).is_some_and(|name| names.contains(&*name));
    SPELLINGS.iter().find_map(|(read, write)| {
        (has_other(read, write).then_some(Directions::Read))
            .or(has_other(write, read).then_some(Directions::Write))
    })
}

/// The sum of each pair in `all`, with the positions of its two parts.
pub(crate) fn sums(all: &[Series]) -> Vec<(Series, [usize; 2])> {
    let positions: HashMap<&str, usize> = all
        .iter()
        .map(|series| series.name.as_str())
        .zip(0..)
        .collect();
    let sum_with = |(at, reads): (usize, &Series)| {
        SPELLINGS.iter().find_map(|(read, write)| {
            let other = *positions.get(&*respelt(&reads.name, read, write)?)?;
            let measure = |series: &Series| series.profile.unit.map(|unit| unit.measure);
            (measure(reads) == measure(&all[other])).then_some(())?;
            let name = respelt(&reads.name, read, &format!("{read}+{write}"))?;
            Some((sum(&name, reads, &all[other]), [at, other]))
        })
    };
    all.iter().enumerate().filter_map(sum_with).collect()
}

/// Puts each pair's sum in its place.
pub(crate) fn joined(all: Vec<Series>) -> Vec<Series> {
    let (mut sums, parts): (Vec<_>, Vec<_>) = sums(&all).into_iter().unzip();
    sums.retain(|sum| all.iter().all(|series| series.name != sum.name));
    let whole = (0..)
        .zip(all)
        .filter(|(at, _)| !parts.as_flattened().contains(at));
    whole.map(|(_, series)| series).chain(sums).collect()
}

/// On the times and in the unit of `reads`.
fn sum(name: &str, reads: &Series, writes: &Series) -> Series {
    let rate = |series: &Series| Some(series.profile.unit?.rate(&series.grid));
    let factor = rate(writes)
        .zip(rate(reads))
        .map_or(1.0, |(from, to)| from / to);
    let written = |grid: Grid, at| {
        let at = usize::try_from(writes.grid.nearest(grid.time(at))).ok()?;
        Some(factor * writes.values.get(at)?)
    };
    let values = (0..)
        .zip(&reads.values)
        .map(|(at, read)| read + written(reads.grid, at).unwrap_or(f64::NAN));
    let mean = |series: &Series| stats::mean(stats::observed(&series.values));
    let read_ratio = mean(reads) / (mean(reads) + factor * mean(writes)).max(f64::MIN_POSITIVE);
    // Each interval has its own share of reads, unless a flag sets one for all.
    let reading = |(at, &read): (usize, &f64)| {
        let LoadProfile {
            unit: Some(unit),
            request_bytes: Some(size),
            read_ratio: None,
            ..
        } = reads.profile
        else {
            return None;
        };
        let total = Some(read + written(reads.grid, at)?).filter(|total| !total.is_nan())?;
        let bytes_per_s = total
            * unit.rate(&reads.grid)
            * if unit.measure == Measure::Bytes {
                1.0
            } else {
                size
            };
        let traffic = Traffic::uniform(bytes_per_s, size, read / total.max(f64::MIN_POSITIVE));
        Some(StoredReading::new(
            reads.grid.time(at),
            &Activity {
                traffic,
                ..Activity::default()
            },
        ))
    };
    Series {
        label: reads.label.clone(),
        readings: reads
            .values
            .iter()
            .enumerate()
            .filter_map(reading)
            .collect(),
        profile: LoadProfile {
            read_ratio: reads.profile.read_ratio.or(Some(read_ratio)),
            ..reads.profile
        },
        ..Series::new(name, reads.grid, values.collect())
    }
}
